/* What the files of a tab share. */
#ifndef VIEWER_WEB_INSIDE_H
#define VIEWER_WEB_INSIDE_H

#include "web/pacing.h"
#include "web/parts.h"
#include "web/still.h"
#include "web/tab.h"

struct tab {
    int bell;             /* an eventfd; ringing takes no lock, since the session does it too */
    pthread_mutex_t lock; /* of all that follows */
    session *session;
    spim_scene *start;
    bool has_page, has_ended;
    pacing pacing;
    supply supply;
    json_t *told;     /* the state that the page has */
    json_int_t heard; /* the "n" of the last order that had one */
    json_t *command;  /* waits to be copied; or NULL */
    bool is_saving;
    bytes saved, report;
};

/* orders.c */

/* False if it is no order. */
bool orders_obey(tab *t, json_t *order);
/* Whether the page may give one of the session's commands. */
bool orders_allow(const command *c);

/* state.c: the caller releases each result. */

/* All that the page shows but pictures, by name. */
json_t *state_of(const tab *t);
/* The options, commands and colours that there are. */
json_t *state_tables(void);
/* Of any bytes, as a file's names may be. NULL gives null. */
json_t *state_text(const char *text);
/* As web/view.h writes it. The caller frees it. */
char *state_view(const tab *t);

#endif

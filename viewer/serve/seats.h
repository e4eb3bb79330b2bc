/* The tabs that are open, each on a WebSocket. One whose link breaks keeps its seat for a while,
 * with its voxels and its history. */
#ifndef VIEWER_SERVE_SEATS_H
#define VIEWER_SERVE_SEATS_H

#include <pthread.h>

#include "serve/incoming.h"

enum { MOST_TABS = 8, MOST_NAME_BYTES = 64 };

typedef struct seat seat;

typedef struct {
    spim_context *ctx;
    const spim_scene *scene;
    pthread_mutex_t lock;
    seat *list[MOST_TABS]; /* some are NULL */
    bool is_closing;
} seats;

/* Serves a WebSocket until it ends. The page names itself in the query, as "tab". */
void seats_serve(seats *all, struct mg_connection *connection);
/* Frees those that have waited for too long. */
void seats_expire(seats *all);
/* Breaks every link, and frees the seats that have none; each other one goes as its link ends. */
void seats_close(seats *all);
/* A spim_log_fn, whose user is the seats. */
void seats_listen(void *user, spim_log_level level, const char *text);

#endif

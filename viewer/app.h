/* The window, and what only it knows: which panels show, and the panes' textures. */
#ifndef VIEWER_APP_H
#define VIEWER_APP_H

#include "trace.h"
#include "ui/chooser.h"

typedef enum { TAB_DISPLAY, TAB_GEOMETRY, TAB_FILTERS, TAB_FIGURE, TAB_MOVIE, TAB_COUNT } tab;

typedef struct {
    session *session;
    window window;
    trace trace;
    texture textures[PANE_COUNT];
    long uploaded[PANE_COUNT]; /* each pane's count when its texture was filled */
    bool quitting, panels_hidden, slices_hidden, help_shown;
    tab tab;
    bool folded[20];
    int open_channel; /* whose settings show, where there are many */
    struct {
        int open_step;
        unsigned failures; /* of the session's, those that the tab has been opened for */
        bool all_keys, is_drafting;
        phrase search, refusal;
    } filters;
    chooser chooser;
    void (*on_chosen)(session *s, const char *path);
} app;

/* Runs until the user quits. */
void loop_run(app *a);

/* input.c */

void input_key(app *a, const SDL_Event *event);
/* Any of the session's commands, also one that is left to the window. */
void app_command(app *a, const char *name);
/* As chooser_ask. */
void app_choose(app *a, const char *title, const char *name,
                void (*then)(session *s, const char *path));
/* Takes over the text, which may be NULL after a failure. */
void clipboard_copy(session *s, char *text, const char *note);

#endif

/* The thread that opens, loads, casts and saves, so that the front end never waits. */
#ifndef VIEWER_SESSION_WORKER_WORKER_H
#define VIEWER_SESSION_WORKER_WORKER_H

#include "session/messages.h"
#include "session/worker/scheduler.h"

typedef struct worker worker;

enum { MOST_AHEAD = 3 };

/* What the panes should show. A newer request replaces one that has not begun. */
typedef struct {
    spim_scene *scenes[PANE_COUNT]; /* NULL for a pane that is hidden */
    uint64_t keys[PANE_COUNT];
    int64_t ahead[MOST_AHEAD]; /* the time points that will be wanted next */
    size_t ahead_count;
    unsigned reloads;   /* when it changes, the files are read anew */
    bool stops_loading; /* the pictures make do with the voxels that have loaded */
    double seconds;     /* that a picture may take; a draft comes first if it would take longer */
    bool moving;        /* more requests will follow at once, so refining can wait */
} request;

/* Small questions about the last request's scenes. Of each kind, only the newest is answered. */
typedef enum { ASK_CENTER, ASK_POINTED, ASK_HISTOGRAM, ASK_KINDS } question_kind;

typedef struct {
    uint64_t key; /* the asker's own */
    int pane;
    pane_place place;
    int channels; /* how many are shown, if the voxel of each is wanted; else 0 */
    spim_frame_channel_info channel;
    /* The answer, but for the histogram's channel. */
    spim_pick pick, each[MOST_PICKED];
    histogram histogram;
} question;

struct session;

/* Work that ends in a file, or in a result for the session. It may use the worker's renderer. */
typedef struct task {
    spim_status (*run)(struct task *t, spim_error *err);
    spim_scene *scene;
    bool outlasts_quit, overwrite, is_table;
    spim_movie_params movie;
    spim_keyframes *keys;
    void *user; /* of `run`; borrowed */
    /* Once it has succeeded, the session's thread calls this. */
    void (*finish)(struct session *s, struct task *t);
    void *data; /* its own, in one block; freed with it */
    /* The worker sets the rest. */
    struct task *next;
    char *path;
    spim_context *ctx;
    spim_renderer *renderer;
    spim_progress_fn progress;
    void *progress_user;
} task;

typedef struct {
    char task[32]; /* empty unless the work has lasted long enough to show */
    double fraction;
    double next_change; /* when it will have */
} progress;

/* Stop it even after a failure. */
spim_status worker_start(spim_context *ctx, messages *m, worker **out, spim_error *err);
void worker_stop(worker *w);
/* Its tasks then pause while the other draws, but keep a quarter of the time. Stop it first. */
void worker_give_way_to(worker *w, worker *other);

/* These two take over the scenes, the keyframes and the data. */
void worker_request(worker *w, request r);
void worker_add_task(worker *w, const char *path, task t);
void worker_ask(worker *w, question_kind kind, const question *q);
/* The request's moves have ended. */
void worker_rest(worker *w);
void worker_cancel(worker *w);

/* Each returns false if there is nothing new. The caller destroys the picture's frame. */
bool worker_take_picture(worker *w, int pane, picture *out);
bool worker_take_answer(worker *w, question_kind kind, question *out);
/* One that is to be finished, or NULL. The caller destroys it. */
task *worker_take_task(worker *w);
void task_destroy(task *t);
progress worker_progress(worker *w);
bool worker_is_idle(worker *w);
/* Whether the caller is its thread. */
bool worker_is_calling(const worker *w);

#endif

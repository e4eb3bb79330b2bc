/* What the session's side of the worker (worker.c) shares with its thread (thread.c). */
#ifndef VIEWER_SESSION_WORKER_STATE_H
#define VIEWER_SESSION_WORKER_STATE_H

#include "session/worker/worker.h"

/* What the thread is at, which decides what may interrupt it. */
typedef enum { AT_NOTHING, AT_QUICK, AT_PICTURE, AT_REFINING, AT_QUESTION, AT_TASK } activity;

struct worker {
    spim_context *ctx;
    messages *messages;
    pthread_t thread;
    bool has_thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;

    /* Under the lock. */
    request waiting;
    uint64_t waiting_voxels;
    bool has_request, moving, cancelled, stopping, has_work;
    task *tasks, *finished;
    question questions[ASK_KINDS], answers[ASK_KINDS];
    bool asked[ASK_KINDS], answered[ASK_KINDS];
    picture pictures[PANE_COUNT];
    bool pictured[PANE_COUNT];
    activity activity;
    worker *leader; /* that it gives way to, or NULL */
    double busy_since, last_wake;
    progress progress;

    /* The thread's own. */
    scheduler scheduler;
    request request;
    uint64_t voxels, done[PANE_COUNT]; /* the keys of the last pictures */
    double refine_at;                  /* infinite if the 3D view is final */
    double drafted; /* the seconds that the last picture was allowed, if it was a draft; else 0 */
    double turn_began; /* since it last could give way */
    bool outlasts_quit;
};

void *worker_thread(void *user);
/* A spim_progress_fn. */
bool worker_report(void *user, const char *what, double fraction);
void request_clear(request *r);
void task_append(task **list, task *t);

#endif

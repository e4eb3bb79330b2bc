/* Chores that run one after the other on a thread of their own, while their owner goes on. */
#ifndef SPIM_OS_BACKGROUND_H
#define SPIM_OS_BACKGROUND_H

#include <stdatomic.h>

#include "os/thread.h"

typedef struct spim_chore {
    spim_status (*run)(void *user, spim_progress progress, spim_error *err);
    void *user;

    struct spim_chore *next;
    enum { SPIM_CHORE_DONE, SPIM_CHORE_QUEUED, SPIM_CHORE_RUNNING } state;
    _Atomic double fraction;
    atomic_bool cancelled;
    spim_error outcome;
} spim_chore;

/* Its functions serve one thread. The other thread lives only while there are chores. */
typedef struct {
    spim_lock lock;
    pthread_cond_t finished;
    pthread_t thread;
    bool working, joinable; /* of the thread */
    bool runs_a_chore;
    spim_chore *queue;
} spim_background;

void spim_background_init(spim_background *background);
/* All chores must be done or cancelled. */
void spim_background_destroy(spim_background *background);

/* The chore must stay in place until it is done or cancelled. */
void spim_background_add(spim_background *background, spim_chore *chore);
/* Below 1 until the chore has ended, well or not. */
double spim_background_fraction(spim_background *background, const spim_chore *chore);
/* False once all chores are done or cancelled, even if the thread has yet to notice. */
bool spim_background_is_busy(spim_background *background);

/* Gives the chore's outcome. One that has not started runs here and now. If the caller cancels the
 * wait, a running chore goes on. */
spim_status spim_background_wait(spim_background *background, spim_chore *chore,
                                 spim_progress progress, spim_error *err);
/* Returns once the chore no longer runs. */
void spim_background_cancel(spim_background *background, spim_chore *chore);

#endif

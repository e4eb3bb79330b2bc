/* Locks, and loops that run on all cores. */
#ifndef SPIM_OS_THREAD_H
#define SPIM_OS_THREAD_H

#include <pthread.h>

#include "base/log.h"

typedef struct {
    pthread_mutex_t mutex;
} spim_lock;

void spim_lock_init(spim_lock *lock);
void spim_lock_destroy(spim_lock *lock);
void spim_lock_take(spim_lock *lock);
void spim_lock_give(spim_lock *lock);
/* Lets go of the lock until the condition is signalled, or for 20 ms at most. */
void spim_lock_nap(spim_lock *lock, pthread_cond_t *condition);

enum { SPIM_MOST_WORKERS = 32 };

typedef struct {
    int64_t items;
    /* Each worker gets this much memory for itself, aligned for any type. Fewer workers run when
     * that adds up to too much. */
    uint64_t scratch_bytes;
    spim_status (*run)(void *user, int64_t item, void *scratch, spim_error *err);
    void *user;
    int most_workers; /* 0: one for each core */
} spim_loop;

/* Runs every item once, in no fixed order, and stops at the first failure or system error. The
 * calling thread works too, and it alone reports progress. */
spim_status spim_loop_run(const spim_loop *loop, spim_progress progress, spim_error *err);

#endif

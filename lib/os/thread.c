#include "os/thread.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "base/error_scope.h"
#include "os/system.h"

enum { NAP_NS = 20000000, SECOND_NS = 1000000000 };
#define SCRATCH_BUDGET (160 * SPIM_MIB)

void spim_lock_init(spim_lock *lock)
{
    pthread_mutex_init(&lock->mutex, NULL);
}

void spim_lock_destroy(spim_lock *lock)
{
    pthread_mutex_destroy(&lock->mutex);
}

void spim_lock_take(spim_lock *lock)
{
    pthread_mutex_lock(&lock->mutex);
}

void spim_lock_give(spim_lock *lock)
{
    pthread_mutex_unlock(&lock->mutex);
}

void spim_lock_nap(spim_lock *lock, pthread_cond_t *condition)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + NAP_NS) / SECOND_NS;
    until.tv_nsec = (until.tv_nsec + NAP_NS) % SECOND_NS;
    pthread_cond_timedwait(condition, &lock->mutex, &until);
}

typedef struct {
    const spim_loop *loop;
    _Atomic int64_t next;
    atomic_bool failed;
    spim_error first_failure;
} workers;

static void work(workers *all, void *scratch, spim_progress progress)
{
    const spim_loop *loop = all->loop;
    spim_error err;
    spim_status status = SPIM_OK;
    while (!status && !all->failed) {
        int64_t item = all->next++;
        if (item >= loop->items) break;
        status = spim_progress_report(progress, (double)item / (double)loop->items, &err);
        if (!status) status = SPIM_IN_ERROR_SCOPE(loop->run(loop->user, item, scratch, &err), &err);
    }
    if (status && !atomic_exchange(&all->failed, true)) all->first_failure = err;
}

/* A helper that gets no memory leaves the items to the others. */
static void *help(void *user)
{
    workers *all = user;
    void *scratch = malloc(spim_size_add(all->loop->scratch_bytes, 1));
    if (scratch) work(all, scratch, (spim_progress){0});
    free(scratch);
    return NULL;
}

spim_status spim_loop_run(const spim_loop *loop, spim_progress progress, spim_error *err)
{
    uint64_t scratch_bytes = spim_size_add(loop->scratch_bytes, 1);
    void *scratch = malloc(scratch_bytes);
    if (!scratch) return spim_fail_memory(err, "a worker's buffer");
    int64_t wanted = loop->most_workers ? loop->most_workers : spim_os_cores();
    wanted = spim_min(spim_min(wanted, SPIM_MOST_WORKERS), loop->items);
    wanted = spim_min(wanted, (int64_t)(SCRATCH_BUDGET / scratch_bytes));

    workers all = {.loop = loop};
    pthread_t helpers[SPIM_MOST_WORKERS];
    int started = 0;
    while (started + 1 < wanted && !pthread_create(&helpers[started], NULL, help, &all)) started++;
    work(&all, scratch, progress);
    while (started) pthread_join(helpers[--started], NULL);
    free(scratch);
    if (!all.failed) return SPIM_OK;
    if (err) *err = all.first_failure;
    return all.first_failure.status;
}

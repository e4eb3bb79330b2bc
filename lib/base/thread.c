#include "base/thread.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "base/mishap.h"
#include "base/os.h"

enum { MOST_WORKERS = 32, NAP_NS = 20000000, SECOND_NS = 1000000000 };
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

struct spim_workers {
    uint64_t scratch_bytes;
    void *scratch; /* the caller's */
    pthread_t helpers[MOST_WORKERS];
    int started;

    spim_lock lock;
    pthread_cond_t begun, ended;
    uint64_t round;
    const spim_loop *loop; /* NULL between rounds */
    int busy;
    bool stopping;

    _Atomic int64_t next;
    atomic_bool failed;
    spim_error first_failure;
};

static void work(spim_workers *all, const spim_loop *loop, void *scratch, spim_progress progress)
{
    spim_error err;
    spim_status status = SPIM_OK;
    while (!status && !all->failed) {
        int64_t item = all->next++;
        if (item >= loop->items) break;
        status = spim_progress_report(progress, (double)item / (double)loop->items, &err);
        if (!status) status = SPIM_WATCHED(loop->run(loop->user, item, scratch, &err), &err);
    }
    if (status && !atomic_exchange(&all->failed, true)) all->first_failure = err;
}

/* A helper that gets no memory, or wakes too late for a round, leaves the items to the others. */
static void *help(void *user)
{
    spim_workers *all = user;
    void *scratch = malloc(spim_size_add(all->scratch_bytes, 1));
    spim_lock_take(&all->lock);
    for (uint64_t done = 0; scratch && !all->stopping;) {
        const spim_loop *loop = all->loop;
        if (!loop || done == all->round) {
            pthread_cond_wait(&all->begun, &all->lock.mutex);
            continue;
        }
        done = all->round;
        all->busy++;
        spim_lock_give(&all->lock);
        work(all, loop, scratch, (spim_progress){0});
        spim_lock_take(&all->lock);
        if (!--all->busy) pthread_cond_signal(&all->ended);
    }
    spim_lock_give(&all->lock);
    free(scratch);
    return NULL;
}

spim_status spim_workers_create(uint64_t scratch_bytes, spim_workers **out, spim_error *err)
{
    spim_workers *all = calloc(1, sizeof *all);
    void *scratch = malloc(spim_size_add(scratch_bytes, 1));
    *out = NULL;
    if (!all || !scratch) {
        free(all);
        free(scratch);
        return spim_fail_memory(err, "a worker's buffer");
    }
    all->scratch_bytes = scratch_bytes;
    all->scratch = scratch;
    spim_lock_init(&all->lock);
    pthread_cond_init(&all->begun, NULL);
    pthread_cond_init(&all->ended, NULL);
    *out = all;
    return SPIM_OK;
}

spim_status spim_workers_run(spim_workers *all, const spim_loop *loop, spim_progress progress,
                             spim_error *err)
{
    int64_t wanted = spim_min(spim_min(spim_os_cores(), MOST_WORKERS), loop->items);
    wanted = spim_min(wanted, (int64_t)(SCRATCH_BUDGET / spim_size_add(all->scratch_bytes, 1)));
    spim_lock_take(&all->lock);
    all->next = 0;
    all->failed = false;
    all->loop = loop;
    all->round++;
    spim_lock_give(&all->lock);
    pthread_cond_broadcast(&all->begun);
    while (all->started + 1 < wanted &&
           !pthread_create(&all->helpers[all->started], NULL, help, all))
        all->started++;
    work(all, loop, all->scratch, progress);

    spim_lock_take(&all->lock);
    all->loop = NULL;
    while (all->busy) pthread_cond_wait(&all->ended, &all->lock.mutex);
    spim_lock_give(&all->lock);
    if (!all->failed) return SPIM_OK;
    if (err) *err = all->first_failure;
    return all->first_failure.status;
}

void spim_workers_destroy(spim_workers *all)
{
    if (!all) return;
    spim_lock_take(&all->lock);
    all->stopping = true;
    spim_lock_give(&all->lock);
    pthread_cond_broadcast(&all->begun);
    while (all->started) pthread_join(all->helpers[--all->started], NULL);
    pthread_cond_destroy(&all->begun);
    pthread_cond_destroy(&all->ended);
    spim_lock_destroy(&all->lock);
    free(all->scratch);
    free(all);
}

spim_status spim_loop_run(const spim_loop *loop, spim_progress progress, spim_error *err)
{
    spim_workers *all;
    spim_status status = spim_workers_create(loop->scratch_bytes, &all, err);
    if (!status) status = spim_workers_run(all, loop, progress, err);
    spim_workers_destroy(all);
    return status;
}

#include "base/thread.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/os.h"

enum { MOST_WORKERS = 32 };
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

typedef struct {
    const spim_loop *loop;
    _Atomic int64_t next;
    atomic_bool failed;
    spim_error first_failure;
} loop_state;

static void work(loop_state *state, spim_progress progress)
{
    const spim_loop *loop = state->loop;
    spim_error err;
    void *scratch = malloc(spim_size_add(loop->scratch_bytes, 1));
    spim_status status = scratch ? SPIM_OK : spim_fail_memory(&err, "a worker's buffer");
    while (!status && !state->failed) {
        int64_t item = state->next++;
        if (item >= loop->items) break;
        status = spim_progress_report(progress, (double)item / (double)loop->items, &err);
        if (!status) status = loop->run(loop->user, item, scratch, &err);
    }
    if (status && !atomic_exchange(&state->failed, true)) state->first_failure = err;
    free(scratch);
}

static void *work_quietly(void *state)
{
    work(state, (spim_progress){0});
    return NULL;
}

spim_status spim_loop_run(const spim_loop *loop, spim_progress progress, spim_error *err)
{
    int64_t workers = spim_min(spim_min(spim_os_cores(), MOST_WORKERS), loop->items);
    workers = spim_min(workers, (int64_t)(SCRATCH_BUDGET / spim_size_add(loop->scratch_bytes, 1)));

    loop_state state = {.loop = loop};
    pthread_t helpers[MOST_WORKERS];
    int started = 0;
    while (started + 1 < workers && !pthread_create(&helpers[started], NULL, work_quietly, &state))
        started++;
    work(&state, progress);
    while (started) pthread_join(helpers[--started], NULL);

    if (!state.failed) return SPIM_OK;
    if (err) *err = state.first_failure;
    return state.first_failure.status;
}

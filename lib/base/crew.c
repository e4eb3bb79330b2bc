#include "base/crew.h"

#include <stdlib.h>

#include "base/thread.h"

enum { MOST_WORKERS = 16, MOST_WAITING = 16 };
#define ITEMS_BUDGET (128 * SPIM_MIB)

struct spim_crew {
    spim_crew_task task;
    pthread_t workers[MOST_WORKERS];
    int worker_count, most_held;

    spim_lock lock; /* guards the rest */
    pthread_cond_t changed;
    spim_crew_item queue[MOST_WORKERS + MOST_WAITING];
    int64_t given, begun, ended;
    bool closing;
    spim_error failure;
};

static void *work(void *argument)
{
    spim_crew *crew = argument;
    spim_lock_take(&crew->lock);
    while (!crew->closing || crew->begun < crew->given) {
        if (crew->begun == crew->given) {
            pthread_cond_wait(&crew->changed, &crew->lock.mutex);
            continue;
        }
        spim_crew_item item = crew->queue[crew->begun++ % SPIM_COUNT(crew->queue)];
        bool wanted = !crew->closing && !crew->failure.status;
        spim_lock_give(&crew->lock);
        spim_error err;
        bool failed = wanted && crew->task.run(crew->task.user, item, &err);
        item.release(item.owner);
        spim_lock_take(&crew->lock);
        if (failed && !crew->failure.status) crew->failure = err;
        crew->ended++;
        pthread_cond_broadcast(&crew->changed);
    }
    spim_lock_give(&crew->lock);
    return NULL;
}

spim_status spim_crew_start(spim_crew_task task, spim_crew **out, spim_error *err)
{
    spim_crew *crew = *out = calloc(1, sizeof *crew);
    if (!crew) return spim_fail_memory(err, "worker threads");
    crew->task = task;
    int64_t workers = spim_clamp(task.workers, 1, MOST_WORKERS);
    crew->most_held = (int)spim_clamp((int64_t)(ITEMS_BUDGET / spim_size_add(task.item_bytes, 1)),
                                      1, workers + MOST_WAITING);
    spim_lock_init(&crew->lock);
    pthread_cond_init(&crew->changed, NULL);
    while (crew->worker_count < spim_min(workers, crew->most_held) &&
           !pthread_create(&crew->workers[crew->worker_count], NULL, work, crew))
        crew->worker_count++;
    if (crew->worker_count) return SPIM_OK;
    spim_crew_destroy(crew);
    *out = NULL;
    return spim_fail_memory(err, "a worker thread");
}

static spim_status wait_for_at_most(spim_crew *crew, int held, spim_progress progress,
                                    spim_error *err)
{
    for (;;) {
        SPIM_TRY(spim_progress_report(progress, 0, err));
        spim_lock_take(&crew->lock);
        if (crew->given - crew->ended > held && !crew->failure.status)
            spim_lock_nap(&crew->lock, &crew->changed);
        bool is_done = crew->given - crew->ended <= held;
        spim_status status = crew->failure.status;
        if (status && err) *err = crew->failure;
        spim_lock_give(&crew->lock);
        if (is_done || status) return status;
    }
}

spim_status spim_crew_give(spim_crew *crew, spim_crew_item item, spim_progress progress,
                           spim_error *err)
{
    spim_status status = wait_for_at_most(crew, crew->most_held - 1, progress, err);
    if (status) {
        item.release(item.owner);
        return status;
    }
    spim_lock_take(&crew->lock);
    crew->queue[crew->given++ % SPIM_COUNT(crew->queue)] = item;
    pthread_cond_broadcast(&crew->changed);
    spim_lock_give(&crew->lock);
    return SPIM_OK;
}

spim_status spim_crew_finish(spim_crew *crew, spim_progress progress, spim_error *err)
{
    return wait_for_at_most(crew, 0, progress, err);
}

void spim_crew_destroy(spim_crew *crew)
{
    if (!crew) return;
    spim_lock_take(&crew->lock);
    crew->closing = true;
    pthread_cond_broadcast(&crew->changed);
    spim_lock_give(&crew->lock);
    for (int i = 0; i < crew->worker_count; i++) pthread_join(crew->workers[i], NULL);
    pthread_cond_destroy(&crew->changed);
    spim_lock_destroy(&crew->lock);
    free(crew);
}

#include "os/work_queue.h"

#include <stdlib.h>

#include "os/thread.h"

enum { MOST_WORKERS = 16, MOST_WAITING = 16 };
#define ITEMS_BUDGET (128 * SPIM_MIB)

struct spim_work_queue {
    spim_work_queue_task task;
    pthread_t workers[MOST_WORKERS];
    int worker_count, most_held;

    spim_lock lock; /* guards the rest */
    pthread_cond_t changed;
    spim_work_item items[MOST_WORKERS + MOST_WAITING];
    int64_t given, begun, ended;
    bool closing;
    spim_error failure;
};

static void *work(void *argument)
{
    spim_work_queue *self = argument;
    spim_lock_take(&self->lock);
    while (!self->closing || self->begun < self->given) {
        if (self->begun == self->given) {
            pthread_cond_wait(&self->changed, &self->lock.mutex);
            continue;
        }
        spim_work_item item = self->items[self->begun++ % SPIM_COUNT(self->items)];
        bool wanted = !self->closing && !self->failure.status;
        spim_lock_give(&self->lock);
        spim_error err;
        bool failed = wanted && self->task.run(self->task.user, item, &err);
        item.release(item.owner);
        spim_lock_take(&self->lock);
        if (failed && !self->failure.status) self->failure = err;
        self->ended++;
        pthread_cond_broadcast(&self->changed);
    }
    spim_lock_give(&self->lock);
    return NULL;
}

spim_status spim_work_queue_start(spim_work_queue_task task, spim_work_queue **out, spim_error *err)
{
    spim_work_queue *self = *out = calloc(1, sizeof *self);
    if (!self) return spim_fail_memory(err, "worker threads");
    self->task = task;
    int64_t workers = spim_clamp(task.workers, 1, MOST_WORKERS);
    self->most_held = (int)spim_clamp((int64_t)(ITEMS_BUDGET / spim_size_add(task.item_bytes, 1)),
                                      1, workers + MOST_WAITING);
    spim_lock_init(&self->lock);
    pthread_cond_init(&self->changed, NULL);
    while (self->worker_count < spim_min(workers, self->most_held) &&
           !pthread_create(&self->workers[self->worker_count], NULL, work, self))
        self->worker_count++;
    if (self->worker_count) return SPIM_OK;
    spim_work_queue_destroy(self);
    *out = NULL;
    return spim_fail_memory(err, "a worker thread");
}

static spim_status wait_for_at_most(spim_work_queue *self, int held, spim_progress progress,
                                    spim_error *err)
{
    for (;;) {
        SPIM_TRY(spim_progress_report(progress, 0, err));
        spim_lock_take(&self->lock);
        if (self->given - self->ended > held && !self->failure.status)
            spim_lock_nap(&self->lock, &self->changed);
        bool is_done = self->given - self->ended <= held;
        spim_status status = self->failure.status;
        if (status && err) *err = self->failure;
        spim_lock_give(&self->lock);
        if (is_done || status) return status;
    }
}

spim_status spim_work_queue_give(spim_work_queue *self, spim_work_item item, spim_progress progress,
                                 spim_error *err)
{
    spim_status status = wait_for_at_most(self, self->most_held - 1, progress, err);
    if (status) {
        item.release(item.owner);
        return status;
    }
    spim_lock_take(&self->lock);
    self->items[self->given++ % SPIM_COUNT(self->items)] = item;
    pthread_cond_broadcast(&self->changed);
    spim_lock_give(&self->lock);
    return SPIM_OK;
}

spim_status spim_work_queue_finish(spim_work_queue *self, spim_progress progress, spim_error *err)
{
    return wait_for_at_most(self, 0, progress, err);
}

void spim_work_queue_destroy(spim_work_queue *self)
{
    if (!self) return;
    spim_lock_take(&self->lock);
    self->closing = true;
    pthread_cond_broadcast(&self->changed);
    spim_lock_give(&self->lock);
    for (int i = 0; i < self->worker_count; i++) pthread_join(self->workers[i], NULL);
    pthread_cond_destroy(&self->changed);
    spim_lock_destroy(&self->lock);
    free(self);
}

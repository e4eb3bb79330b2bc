/* Threads that work off a short queue while their caller makes the next items. */
#ifndef SPIM_OS_WORK_QUEUE_H
#define SPIM_OS_WORK_QUEUE_H

#include "base/log.h"

typedef struct spim_work_queue spim_work_queue;

typedef struct {
    int64_t number;
    const void *data;
    void *owner;
    void (*release)(void *owner); /* called once, whether or not the item was run */
} spim_work_item;

typedef struct {
    int workers;         /* a single one keeps the items' order */
    uint64_t item_bytes; /* fewer items wait or run when they are large */
    spim_status (*run)(void *user, spim_work_item item, spim_error *err);
    void *user;
} spim_work_queue_task;

spim_status spim_work_queue_start(spim_work_queue_task task, spim_work_queue **out,
                                  spim_error *err);
/* These two wait, for room or for the last item, and meanwhile report `progress` at its start.
 * They return the first failure of a worker. The item is taken in any case. */
spim_status spim_work_queue_give(spim_work_queue *self, spim_work_item item, spim_progress progress,
                                 spim_error *err);
spim_status spim_work_queue_finish(spim_work_queue *self, spim_progress progress, spim_error *err);
/* Drops the items that have not begun, and waits for those that have. */
void spim_work_queue_destroy(spim_work_queue *self);

#endif

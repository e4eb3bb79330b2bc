/* Arrays that grow as items are added. */
#ifndef SPIM_BASE_GROWING_H
#define SPIM_BASE_GROWING_H

#include "base/error.h"

/* Makes room for the item at `count`. On failure the array stays as it was. */
spim_status spim_array_reserve(void *items_pointer, int64_t *capacity, int64_t count,
                               size_t item_bytes, spim_error *err);
#define SPIM_RESERVE(items, capacity, count, err) \
    spim_array_reserve(&(items), &(capacity), count, sizeof *(items), err)

#endif

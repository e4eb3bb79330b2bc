#include "base/growing.h"

#include <stdlib.h>

spim_status spim_array_reserve(void *items_pointer, int64_t *capacity, int64_t count,
                               size_t item_bytes, spim_error *err)
{
    if (count < *capacity) return SPIM_OK;
    void *items;
    memcpy(&items, items_pointer, sizeof items);
    int64_t wanted = 2 * count + 1;
    items = reallocarray(items, (size_t)wanted, item_bytes);
    if (!items) return spim_fail_memory(err, "a list");
    memcpy(items_pointer, &items, sizeof items);
    *capacity = wanted;
    return SPIM_OK;
}

/* Memory in the tile cache is destroyed under the device's lock. Otherwise another thread would
 * count it as neither cached nor free, for as long as the driver takes to release it. */
#include "compute/tile_cache.h"

void spim_tile_cache_put(spim_memory *memory, spim_tile_tag tag)
{
    spim_device *device = memory->device;
    memory->tag = tag;
    memory->next_cached = NULL;
    spim_lock_take(&device->lock);
    spim_memory **link = &device->tile_cache;
    while (*link) link = &(*link)->next_cached;
    *link = memory;
    device->cached_bytes += memory->bytes;
    spim_lock_give(&device->lock);
}

uint64_t spim_tile_cache_bytes(spim_device *device)
{
    spim_lock_take(&device->lock);
    uint64_t bytes = device->cached_bytes;
    spim_lock_give(&device->lock);
    return bytes;
}

/* A NULL owner and a negative place match any. Needs the device's lock. */
static spim_memory *take_first(spim_device *device, const void *owner, int64_t place)
{
    spim_memory **link = &device->tile_cache;
    while (*link &&
           ((owner && (*link)->tag.owner != owner) || (place >= 0 && (*link)->tag.place != place)))
        link = &(*link)->next_cached;
    spim_memory *memory = *link;
    if (!memory) return NULL;
    *link = memory->next_cached;
    device->cached_bytes -= memory->bytes;
    return memory;
}

spim_memory *spim_tile_cache_take(spim_device *device, spim_tile_tag tag, uint64_t least,
                                  uint64_t most)
{
    spim_lock_take(&device->lock);
    spim_memory *memory = take_first(device, tag.owner, tag.place);
    if (memory &&
        (memory->tag.stamp != tag.stamp || memory->bytes < least || memory->bytes > most)) {
        spim_memory_destroy_locked(memory);
        memory = NULL;
    }
    spim_lock_give(&device->lock);
    return memory;
}

void spim_tile_cache_clear(spim_device *device, const void *owner)
{
    spim_lock_take(&device->lock);
    for (spim_memory *memory; (memory = take_first(device, owner, -1));)
        spim_memory_destroy_locked(memory);
    spim_lock_give(&device->lock);
}

void spim_tile_cache_make_room(spim_device *device, uint64_t bytes)
{
    while (bytes > device->budget - device->used &&
           bytes <= device->budget - device->used + device->cached_bytes)
        spim_memory_destroy_locked(take_first(device, NULL, -1));
}

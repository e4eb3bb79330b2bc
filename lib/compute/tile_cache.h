/* The tile cache holds device memory that may be of use again, until an allocation needs its room.
 */
#ifndef SPIM_COMPUTE_TILE_CACHE_H
#define SPIM_COMPUTE_TILE_CACHE_H

#include "compute/memory.h"

void spim_tile_cache_put(spim_memory *memory, spim_tile_tag tag);
uint64_t spim_tile_cache_bytes(spim_device *device);
/* NULL if it is gone. Memory in the same place with another stamp, or with bytes outside the
 * limits, is destroyed. */
spim_memory *spim_tile_cache_take(spim_device *device, spim_tile_tag tag, uint64_t least,
                                  uint64_t most);
/* Destroys an owner's memory, or with NULL all. An owner must do so before it ends. */
void spim_tile_cache_clear(spim_device *device, const void *owner);
/* Destroys the oldest until `bytes` fit, if that helps. Needs the device's lock. */
void spim_tile_cache_make_room(spim_device *device, uint64_t bytes);

#endif

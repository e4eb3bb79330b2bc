/* Device memory. Every allocation is entered in the device's ledger, and refused past its budget.
 * Copies have finished when they return. */
#ifndef SPIM_COMPUTE_MEMORY_H
#define SPIM_COMPUTE_MEMORY_H

#include "compute/device.h"

/* Names memory in the tile cache. `stamp` says what it holds. */
typedef struct {
    const void *owner;
    int64_t place;
    uint64_t stamp;
} spim_tile_tag;

typedef struct spim_memory {
    spim_device *device;
    cl_mem handle;
    uint64_t bytes;
    void *pages; /* the host memory behind a CPU's buffer */
    bool is_image, is_of_reserve;
    spim_tile_tag tag;
    struct spim_memory *next_cached;
} spim_memory;

/* Bytes left in the budget, with those in the tile cache and without those left in the reserve. */
uint64_t spim_memory_room(spim_device *device);
/* The most that was ever in use. */
uint64_t spim_memory_peak(spim_device *device);
/* Keeps a part of the budget for spim_reserved_buffer_create, since work on another thread may take
 * all the room that it finds. The last call holds. */
void spim_memory_reserve(spim_device *device, uint64_t bytes);

/* The buffer starts zeroed. */
spim_status spim_buffer_create(spim_device *device, uint64_t bytes, spim_memory **out,
                               spim_error *err);
spim_status spim_reserved_buffer_create(spim_device *device, uint64_t bytes, spim_memory **out,
                                        spim_error *err);
/* A one-component 3D image: normalised integers for 1 or 2 bytes a voxel, floats for 4. */
spim_status spim_image_create(spim_device *device, const int64_t size[3], int voxel_bytes,
                              spim_memory **out, spim_error *err);
void spim_memory_destroy(spim_memory *memory);
/* The same, for a caller that holds the device and has taken its lock. */
void spim_memory_destroy_locked(spim_memory *memory);

/* Whether the device offers all the image formats that spim_image_create uses. */
bool spim_image_formats_supported(const spim_device *device);

spim_status spim_buffer_write(spim_memory *buffer, uint64_t offset, const void *data, size_t bytes,
                              spim_error *err);

spim_status spim_buffer_read_rows(spim_memory *buffer, spim_rows rows, void *host, spim_error *err);

/* Lets the host use a buffer in place. That copies nothing if the buffer has `pages`. */
spim_status spim_buffer_map(spim_memory *buffer, char **data, spim_error *err);
spim_status spim_buffer_unmap(spim_memory *buffer, char *data, spim_error *err);

/* Blocks that are given back are kept for the next taker: pinning memory, or touching fresh
 * pages, takes longer than casting a frame on a GPU. */
spim_status spim_host_block_take(spim_device *device, uint64_t bytes, spim_host_block *block,
                                 spim_error *err);
void spim_host_block_give(spim_device *device, spim_host_block *block);
void spim_host_blocks_drop(spim_device *device);

#endif

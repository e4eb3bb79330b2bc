/* Host memory for copies: pinned where that helps, and kept for the next taker. */
#include <stdlib.h>

#include "base/text.h"
#include "compute/memory.h"

#define LARGEST_SPARE_BLOCK (128 * SPIM_MIB)

static void drop_block(spim_device *device, spim_host_block *block)
{
    if (!block->pinned)
        free(block->data);
    else if (block->data)
        clEnqueueUnmapMemObject(device->queue, block->pinned, block->data, 0, NULL, NULL);
    if (block->pinned) clReleaseMemObject(block->pinned);
    *block = (spim_host_block){0};
}

/* Leaves the block empty if the driver refuses. */
static void pin_block(spim_device *device, uint64_t bytes, spim_host_block *block)
{
    cl_int code;
    block->pinned = clCreateBuffer(device->context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR,
                                   bytes, NULL, &code);
    if (!code)
        block->data =
            clEnqueueMapBuffer(device->queue, block->pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                               bytes, 0, NULL, NULL, &code);
    if (code) drop_block(device, block);
}

spim_status spim_host_block_take(spim_device *device, uint64_t bytes, spim_host_block *block,
                                 spim_error *err)
{
    *block = (spim_host_block){0};
    spim_lock_take(&device->lock);
    for (int i = 0; i < SPIM_COUNT(device->spare_blocks) && !block->data; i++) {
        spim_host_block *spare = &device->spare_blocks[i];
        if (spare->bytes < bytes || spare->bytes / 4 > bytes) continue;
        *block = *spare;
        *spare = (spim_host_block){0};
    }
    spim_lock_give(&device->lock);
    if (block->data) return SPIM_OK;

    if (!device->facts.shares_host_memory && bytes <= LARGEST_SPARE_BLOCK)
        pin_block(device, bytes, block);
    if (!block->data) block->data = malloc(bytes);
    if (!block->data) return spim_fail_memory(err, spim_bytes_phrase(bytes).text);
    block->bytes = bytes;
    return SPIM_OK;
}

void spim_host_block_give(spim_device *device, spim_host_block *block)
{
    if (!block->data) return;
    spim_lock_take(&device->lock);
    /* It goes first in line, and the others move back until a gap takes them. */
    for (int i = 0; i < SPIM_COUNT(device->spare_blocks); i++) {
        if (!block->data || block->bytes > LARGEST_SPARE_BLOCK) break;
        spim_host_block older = device->spare_blocks[i];
        device->spare_blocks[i] = *block;
        *block = older;
    }
    spim_lock_give(&device->lock);
    drop_block(device, block);
}

void spim_host_blocks_drop(spim_device *device)
{
    for (int i = 0; i < SPIM_COUNT(device->spare_blocks); i++)
        drop_block(device, &device->spare_blocks[i]);
}

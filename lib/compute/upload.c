#include "compute/upload.h"

#include "os/system.h"

#define ALL_STAGES_BYTES (128 * SPIM_MIB)

static spim_device *device_of(const spim_upload *upload)
{
    return upload->voxels->memory->device;
}

spim_status spim_upload_begin(spim_upload *upload, const spim_voxels *voxels, int64_t slabs,
                              uint64_t slab_bytes, spim_error *err)
{
    int cores = spim_os_cores();
    *upload = (spim_upload){.voxels = voxels, .most_threads = cores};
    spim_lock_init(&upload->lock);
    if (voxels->memory->pages) return spim_buffer_map(voxels->memory, &upload->in_place, err);

    /* The driver has a thread too, and the link stands idle while that waits for a core. */
    int64_t threads = spim_min(cores - (cores >= 8), SPIM_MOST_WORKERS);
    int64_t most_stages = spim_clamp((int64_t)(ALL_STAGES_BYTES / slab_bytes), 1, slabs);
    upload->most_threads = (int)spim_min(threads, most_stages);
    upload->stages_each = most_stages < 2 * threads ? 1 : 2;
    int stages = upload->most_threads * upload->stages_each;
    SPIM_TRY(spim_host_block_take(device_of(upload), (uint64_t)stages * slab_bytes, &upload->block,
                                  err));
    for (int i = 0; i < stages; i++)
        upload->senders[i / upload->stages_each].stages[i % upload->stages_each].data =
            (char *)upload->block.data + (uint64_t)i * slab_bytes;
    return SPIM_OK;
}

static spim_upload_stage *next_stage(spim_upload *upload, const void *thread)
{
    spim_sender *sender = upload->senders;
    spim_lock_take(&upload->lock);
    while (sender->thread && sender->thread != thread) sender++;
    sender->thread = thread;
    spim_lock_give(&upload->lock);
    sender->turn = (sender->turn + 1) % upload->stages_each;
    return &sender->stages[sender->turn];
}

static spim_status wait_for(const spim_upload *upload, spim_upload_stage *stage, spim_error *err)
{
    if (!stage->copied) return SPIM_OK;
    cl_int code = clWaitForEvents(1, &stage->copied);
    clReleaseEvent(stage->copied);
    stage->copied = NULL;
    return spim_device_result(device_of(upload), code, "receive the volume", err);
}

static cl_int start_copy(const spim_voxels *voxels, const spim_slab *slab, cl_event *copied)
{
    const spim_memory *memory = voxels->memory;
    cl_command_queue queue = memory->device->queue;
    const size_t origin[3] = {0, (size_t)slab->y, (size_t)slab->z}, zero[3] = {0};
    size_t region[3] = {(size_t)voxels->size[0], (size_t)slab->rows, (size_t)slab->planes};
    if (!memory->is_image) {
        region[0] = slab->row_bytes;
        return clEnqueueWriteBufferRect(
            queue, memory->handle, CL_FALSE, origin, zero, region, slab->row_bytes,
            (size_t)(voxels->plane * voxels->voxel_bytes), 0, 0, slab->data, 0, NULL, copied);
    }
    cl_int code = CL_SUCCESS;
    if (voxels->size[2] < spim_image_depth(voxels->size))
        code = clEnqueueWriteImage(queue, memory->handle, CL_TRUE, (size_t[]){0, origin[1], 1},
                                   region, 0, 0, slab->data, 0, NULL, NULL);
    if (code) return code;
    return clEnqueueWriteImage(queue, memory->handle, CL_FALSE, origin, region, 0, 0, slab->data, 0,
                               NULL, copied);
}

spim_status spim_upload_slab(spim_upload *upload, const void *thread, spim_slab slab,
                             spim_slab_filler filler, void *user, spim_error *err)
{
    const spim_voxels *voxels = upload->voxels;
    slab.row_bytes = (size_t)(voxels->row * voxels->voxel_bytes);
    if (upload->in_place) {
        slab.plane_bytes = (size_t)(voxels->plane * voxels->voxel_bytes);
        slab.data =
            upload->in_place + (size_t)slab.z * slab.plane_bytes + (size_t)slab.y * slab.row_bytes;
        return filler(user, &slab, err);
    }

    spim_upload_stage *stage = next_stage(upload, thread);
    SPIM_TRY(wait_for(upload, stage, err));
    slab.plane_bytes = (size_t)slab.rows * slab.row_bytes;
    slab.data = stage->data;
    SPIM_TRY(filler(user, &slab, err));
    cl_int code = start_copy(voxels, &slab, &stage->copied);
    if (!code) code = clFlush(device_of(upload)->queue);
    return spim_device_result(device_of(upload), code, "receive the volume", err);
}

spim_status spim_upload_end(spim_upload *upload, spim_status so_far, spim_error *err)
{
    if (upload->in_place) {
        spim_status status =
            spim_buffer_unmap(upload->voxels->memory, upload->in_place, so_far ? NULL : err);
        if (!so_far) so_far = status;
    }
    for (int i = 0; i < 2 * SPIM_MOST_WORKERS; i++) {
        spim_status status =
            wait_for(upload, &upload->senders[i / 2].stages[i % 2], so_far ? NULL : err);
        if (!so_far) so_far = status;
    }
    spim_host_block_give(device_of(upload), &upload->block);
    spim_lock_destroy(&upload->lock);
    return so_far;
}

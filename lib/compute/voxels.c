#include "compute/voxels.h"

#define SLAB_BYTES (64 * SPIM_MIB)

enum {
    CACHE_LINE = 64,
    SPARE_BYTES = 256,    /* for the widest load that a kernel starts on the last voxel */
    LONGEST_SIDE = 65536, /* floats hold a position to 1/128 voxel up to here */
};

/* A pitch that is a multiple of a large power of two sends all the rows or planes that a ray
 * visits to the same few cache sets. An odd number of cache lines spreads them over all. */
static int64_t spread_pitch(int64_t voxels, int voxel_bytes, int64_t from_bytes)
{
    int64_t bytes = voxels * voxel_bytes;
    return bytes < from_bytes ? voxels
                              : (spim_ceil_div(bytes, CACHE_LINE) | 1) * CACHE_LINE / voxel_bytes;
}

static spim_voxels lay_out(const spim_device *device, const int64_t size[3], int voxel_bytes)
{
    spim_voxels voxels = {.size = {size[0], size[1], size[2]},
                          .voxel_bytes = voxel_bytes,
                          .row = size[0],
                          .plane = size[0] * size[1]};
    if (device->form == SPIM_FORM_BUFFER && device->facts.type == SPIM_DEVICE_CPU) {
        if (size[0] * voxel_bytes % 512 == 0) voxels.row = spread_pitch(size[0], voxel_bytes, 1024);
        voxels.plane = spread_pitch(voxels.row * size[1], voxel_bytes, 16384);
    }
    return voxels;
}

/* Some drivers refuse a 3D image of one plane, so it gets a copy as its second. */
static int64_t image_depth(const int64_t size[3])
{
    return spim_max(size[2], 2);
}

uint64_t spim_voxels_bytes(const spim_device *device, const int64_t size[3], int voxel_bytes)
{
    spim_voxels voxels = lay_out(device, size, voxel_bytes);
    uint64_t plane_bytes = (uint64_t)(voxels.plane * voxel_bytes);
    if (device->form == SPIM_FORM_IMAGE)
        return spim_size_mul(plane_bytes, (uint64_t)image_depth(size));
    return spim_size_add(spim_size_mul(plane_bytes, (uint64_t)(size[2] + (size[2] > 1))),
                         (uint64_t)(voxels.row * voxel_bytes + SPARE_BYTES));
}

int64_t spim_voxels_longest_side(const spim_device *device, int axis)
{
    bool is_image = device->form == SPIM_FORM_IMAGE;
    return spim_min(LONGEST_SIDE, is_image ? device->facts.max_image_size[axis] : INT64_MAX);
}

spim_status spim_voxels_create(spim_device *device, const int64_t size[3], int voxel_bytes,
                               spim_voxels *voxels, spim_error *err)
{
    *voxels = lay_out(device, size, voxel_bytes);
    if (device->form == SPIM_FORM_BUFFER)
        return spim_buffer_create(device, spim_voxels_bytes(device, size, voxel_bytes),
                                  &voxels->memory, err);
    const int64_t stored[3] = {size[0], size[1], image_depth(size)};
    return spim_image_create(device, stored, voxel_bytes, &voxels->memory, err);
}

void spim_voxels_clear(spim_voxels *voxels)
{
    spim_memory_destroy(voxels->memory);
    *voxels = (spim_voxels){0};
}

static spim_status fill_in_place(spim_memory *buffer, spim_slab slab, spim_slab_filler filler,
                                 void *user, spim_error *err)
{
    SPIM_TRY(spim_buffer_map(buffer, &slab.data, err));
    spim_status status = filler(user, &slab, err);
    spim_status unmapped = spim_buffer_unmap(buffer, slab.data, status ? NULL : err);
    return status ? status : unmapped;
}

/* Pinned memory, and the copy from it that may still be under way. */
typedef struct {
    spim_host_block block;
    cl_event copied;
} stage;

static spim_status wait_for(spim_device *device, stage *self, spim_error *err)
{
    if (!self->copied) return SPIM_OK;
    cl_int code = clWaitForEvents(1, &self->copied);
    clReleaseEvent(self->copied);
    self->copied = NULL;
    return spim_device_result(device, code, "receive the volume", err);
}

static spim_status start_upload(const spim_voxels *voxels, const spim_slab *slab, stage *from,
                                spim_error *err)
{
    const spim_memory *memory = voxels->memory;
    cl_command_queue queue = memory->device->queue;
    size_t origin[3] = {0, (size_t)slab->y, (size_t)slab->z};
    const size_t region[3] = {(size_t)voxels->size[0], (size_t)slab->rows, (size_t)slab->planes};
    cl_int code = CL_SUCCESS;
    if (memory->is_image && voxels->size[2] < image_depth(voxels->size))
        code = clEnqueueWriteImage(queue, memory->handle, CL_TRUE, (size_t[]){0, origin[1], 1},
                                   region, 0, 0, slab->data, 0, NULL, NULL);
    if (memory->is_image && !code)
        code = clEnqueueWriteImage(queue, memory->handle, CL_FALSE, origin, region, 0, 0,
                                   slab->data, 0, NULL, &from->copied);
    if (!memory->is_image)
        code = clEnqueueWriteBuffer(
            queue, memory->handle, CL_FALSE,
            (size_t)((slab->z * voxels->plane + slab->y * voxels->row) * voxels->voxel_bytes),
            region[2] * slab->plane_bytes, slab->data, 0, NULL, &from->copied);
    if (!code) code = clFlush(queue);
    return spim_device_result(memory->device, code, "receive the volume", err);
}

/* One stage is filled while the other is copied. */
static spim_status fill_through(spim_voxels *voxels, spim_slab slab, stage stages[2],
                                spim_slab_filler filler, void *user, spim_error *err)
{
    const int64_t *size = voxels->size;
    int64_t rows = spim_clamp((int64_t)(SLAB_BYTES / slab.row_bytes), 1, size[1]);
    int64_t planes = spim_clamp((int64_t)(SLAB_BYTES / slab.plane_bytes), 1, size[2]);
    spim_device *device = voxels->memory->device;
    int turn = 0;
    for (slab.z = 0; slab.z < size[2]; slab.z += planes)
        for (slab.y = 0; slab.y < size[1]; slab.y += rows, turn = !turn) {
            stage *next = &stages[turn];
            if (!next->block.data)
                SPIM_TRY(spim_host_block_take(device, (uint64_t)(rows * planes) * slab.row_bytes,
                                              &next->block, err));
            SPIM_TRY(wait_for(device, next, err));
            slab.data = next->block.data;
            slab.rows = spim_min(rows, size[1] - slab.y);
            slab.planes = spim_min(planes, size[2] - slab.z);
            slab.plane_bytes = (size_t)slab.rows * slab.row_bytes;
            SPIM_TRY(filler(user, &slab, err));
            SPIM_TRY(start_upload(voxels, &slab, next, err));
        }
    return SPIM_OK;
}

spim_status spim_voxels_fill(spim_voxels *voxels, spim_slab_filler filler, void *user,
                             spim_error *err)
{
    const int64_t *size = voxels->size;
    spim_slab slab = {.rows = size[1],
                      .planes = size[2],
                      .row_bytes = (size_t)(voxels->row * voxels->voxel_bytes),
                      .plane_bytes = (size_t)(voxels->plane * voxels->voxel_bytes)};
    if (voxels->memory->pages) return fill_in_place(voxels->memory, slab, filler, user, err);

    stage stages[2] = {0};
    spim_status status = fill_through(voxels, slab, stages, filler, user, err);
    for (int i = 0; i < 2; i++) {
        spim_status waited = wait_for(voxels->memory->device, &stages[i], status ? NULL : err);
        if (!status) status = waited;
        spim_host_block_give(voxels->memory->device, &stages[i].block);
    }
    return status;
}

spim_status spim_voxels_copy_in(spim_voxels *voxels, const spim_memory *buffer, uint64_t offset,
                                const int64_t start[3], const int64_t stop[3], spim_error *err)
{
    spim_memory *image = voxels->memory;
    size_t origin[3], region[3];
    for (int axis = 0; axis < 3; axis++) {
        origin[axis] = (size_t)start[axis];
        region[axis] = (size_t)(stop[axis] - start[axis]);
    }
    cl_int code = CL_SUCCESS;
    for (int64_t copy = voxels->size[2]; copy <= image_depth(voxels->size) && !code; copy++) {
        code = clEnqueueCopyBufferToImage(image->device->queue, buffer->handle, image->handle,
                                          offset, origin, region, 0, NULL, NULL);
        origin[2]++;
    }
    return spim_device_result(image->device, code, "receive the volume", err);
}

voxel_layout spim_voxels_layout(const spim_voxels *voxels, const int64_t origin[3])
{
    int64_t plane = voxels->size[2] > 1 ? voxels->plane : 0; /* a lone plane is its own spare */
    voxel_layout layout = {.row = (cl_ulong)voxels->row,
                           .plane = (cl_ulong)plane,
                           .skipped =
                               (cl_ulong)(origin[0] + origin[1] * voxels->row + origin[2] * plane)};
    for (int axis = 0; axis < 3; axis++) {
        layout.origin.s[axis] = layout.first.s[axis] = (float)origin[axis];
        layout.last.s[axis] = (float)(origin[axis] + voxels->size[axis] - 1);
    }
    return layout;
}

int spim_voxels_lanes(const spim_voxels *voxels)
{
    return voxels->memory->is_image ? 1 : spim_device_lanes(voxels->memory->device);
}

spim_phrase spim_voxels_defines(const spim_voxels *voxels, bool nearest)
{
    const spim_memory *memory = voxels->memory;
    bool filtered = memory->is_image && !nearest && !voxels->has_gaps && !voxels->fine_steps;
    bool long_indices =
        !memory->is_image && memory->bytes / (uint64_t)voxels->voxel_bytes > UINT32_MAX;
    spim_phrase defines;
    spim_format(defines.text, sizeof defines.text,
                "-DLANES=%d -DIMAGE_FORM=%d -DVOXEL_BYTES=%d -DBIAS=%d.0f -DGAPS=%d -DFILTERED=%d "
                "-DNEAREST=%d -DLONG_INDICES=%d",
                spim_voxels_lanes(voxels), memory->is_image, voxels->voxel_bytes, voxels->bias,
                voxels->has_gaps, filtered, nearest, long_indices);
    return defines;
}

spim_range spim_voxels_packets(const spim_voxels *voxels, int64_t width, int64_t height)
{
    if (spim_voxels_lanes(voxels) == 1) return (spim_range){{width, height}, {8, 16}, NULL};
    return (spim_range){{spim_ceil_div(width, 4), spim_ceil_div(height, 2)}, {8, 4}, NULL};
}

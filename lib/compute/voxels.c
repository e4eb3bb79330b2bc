#include "compute/voxels.h"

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

uint64_t spim_voxels_bytes(const spim_device *device, const int64_t size[3], int voxel_bytes)
{
    spim_voxels voxels = lay_out(device, size, voxel_bytes);
    uint64_t plane_bytes = (uint64_t)(voxels.plane * voxel_bytes);
    if (device->form == SPIM_FORM_IMAGE)
        return spim_size_mul(plane_bytes, (uint64_t)spim_image_depth(size));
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
    const int64_t stored[3] = {size[0], size[1], spim_image_depth(size)};
    return spim_image_create(device, stored, voxel_bytes, &voxels->memory, err);
}

void spim_voxels_clear(spim_voxels *voxels)
{
    spim_memory_destroy(voxels->memory);
    *voxels = (spim_voxels){0};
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
    for (int64_t copy = voxels->size[2]; copy <= spim_image_depth(voxels->size) && !code; copy++) {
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

int spim_voxels_lanes(const spim_device *device)
{
    return device->form == SPIM_FORM_IMAGE ? 1 : spim_device_lanes(device);
}

bool spim_voxels_are_filtered(const spim_voxels *voxels, bool nearest)
{
    return voxels->memory->is_image && !nearest && !voxels->has_gaps && !voxels->fine_steps;
}

spim_phrase spim_voxels_defines(const spim_voxels *voxels, bool nearest)
{
    const spim_memory *memory = voxels->memory;
    bool long_indices =
        !memory->is_image && memory->bytes / (uint64_t)voxels->voxel_bytes > UINT32_MAX;
    spim_phrase defines;
    spim_format(defines.text, sizeof defines.text,
                "-DLANES=%d -DIMAGE_FORM=%d -DVOXEL_BYTES=%d -DBIAS=%d.0f -DGAPS=%d -DFILTERED=%d "
                "-DNEAREST=%d -DLONG_INDICES=%d",
                spim_voxels_lanes(memory->device), memory->is_image, voxels->voxel_bytes,
                voxels->bias, voxels->has_gaps, spim_voxels_are_filtered(voxels, nearest), nearest,
                long_indices);
    return defines;
}

spim_range spim_voxels_packets(const spim_voxels *voxels, int64_t width, int64_t height)
{
    if (spim_voxels_lanes(voxels->memory->device) == 1)
        return (spim_range){{width, height}, {8, 16}, NULL};
    return (spim_range){{spim_ceil_div(width, 4), spim_ceil_div(height, 2)}, {8, 4}, NULL};
}

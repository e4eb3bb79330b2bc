#include "compute/memory.h"

#include <stdlib.h>

#include "compute/tile_cache.h"
#include "os/system.h"

uint64_t spim_memory_room(spim_device *device)
{
    spim_lock_take(&device->lock);
    uint64_t room = device->budget - device->used + device->cached_bytes;
    uint64_t kept = device->reserve - spim_size_min(device->used_of_reserve, device->reserve);
    spim_lock_give(&device->lock);
    return room - spim_size_min(kept, room);
}

uint64_t spim_memory_peak(spim_device *device)
{
    spim_lock_take(&device->lock);
    uint64_t peak = device->peak;
    spim_lock_give(&device->lock);
    return peak;
}

void spim_memory_reserve(spim_device *device, uint64_t bytes)
{
    spim_lock_take(&device->lock);
    device->reserve = bytes;
    spim_lock_give(&device->lock);
}

static spim_status enter_in_ledger(spim_device *device, uint64_t bytes, bool of_reserve,
                                   spim_memory **out, spim_error *err)
{
    *out = NULL;
    spim_memory *memory = calloc(1, sizeof *memory);
    if (!memory) return spim_fail_memory(err, "a buffer");

    spim_lock_take(&device->lock);
    spim_tile_cache_make_room(device, bytes);
    uint64_t room = spim_size_min(device->budget - device->used, device->facts.max_alloc_bytes);
    if (bytes <= room) device->used += bytes;
    if (bytes <= room && of_reserve) device->used_of_reserve += bytes;
    if (device->used > device->peak) device->peak = device->used;
    spim_lock_give(&device->lock);

    if (bytes > room) {
        free(memory);
        device->refusals++;
        return spim_fail(err, SPIM_ERR_MEMORY,
                         "device '%s' has room for %s, but %s are needed; raise --device-memory",
                         device->facts.name, spim_bytes_phrase(room).text,
                         spim_bytes_phrase(bytes).text);
    }
    *memory = (spim_memory){
        .device = spim_device_hold(device), .bytes = bytes, .is_of_reserve = of_reserve};
    *out = memory;
    return SPIM_OK;
}

static spim_status keep_if_allocated(spim_memory **memory, cl_int code, spim_error *err)
{
    spim_status status = spim_device_result((*memory)->device, code, "allocate memory", err);
    if (status) {
        spim_tile_cache_clear((*memory)->device,
                              NULL); /* the device has less than the ledger says */
        spim_memory_destroy(*memory);
        *memory = NULL;
    }
    return status;
}

/* By doubling, since copies run at the memory's speed on every driver, and fills need not. */
static cl_int fill_with_zeros(const spim_memory *buffer)
{
    static const char zeros[4096];
    cl_command_queue queue = buffer->device->queue;
    size_t done = spim_size_min(sizeof zeros, buffer->bytes);
    cl_int code =
        clEnqueueWriteBuffer(queue, buffer->handle, CL_FALSE, 0, done, zeros, 0, NULL, NULL);
    for (; done < buffer->bytes && !code; done *= 2)
        code = clEnqueueCopyBuffer(queue, buffer->handle, buffer->handle, 0, done,
                                   spim_size_min(done, buffer->bytes - done), 0, NULL, NULL);
    return code;
}

static spim_status create_buffer(spim_device *device, uint64_t bytes, bool of_reserve,
                                 spim_memory **out, spim_error *err)
{
    SPIM_TRY(enter_in_ledger(device, bytes, of_reserve, out, err));
    spim_memory *buffer = *out;
    cl_int code = CL_OUT_OF_HOST_MEMORY;
    if (device->facts.type == SPIM_DEVICE_CPU) {
        buffer->pages = spim_pages_create(bytes);
        if (buffer->pages)
            buffer->handle =
                clCreateBuffer(device->context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, bytes,
                               buffer->pages, &code);
    } else {
        buffer->handle = clCreateBuffer(device->context, CL_MEM_READ_WRITE, bytes, NULL, &code);
        if (!code) code = fill_with_zeros(buffer);
    }
    return keep_if_allocated(out, code, err);
}

spim_status spim_buffer_create(spim_device *device, uint64_t bytes, spim_memory **out,
                               spim_error *err)
{
    return create_buffer(device, bytes, false, out, err);
}

spim_status spim_reserved_buffer_create(spim_device *device, uint64_t bytes, spim_memory **out,
                                        spim_error *err)
{
    return create_buffer(device, bytes, true, out, err);
}

static cl_image_format image_format(int voxel_bytes)
{
    if (voxel_bytes == 4) return (cl_image_format){CL_R, CL_FLOAT};
    return (cl_image_format){CL_R, voxel_bytes == 2 ? CL_UNORM_INT16 : CL_UNORM_INT8};
}

bool spim_image_formats_supported(const spim_device *device)
{
    cl_image_format offered[512];
    cl_uint count = 0;
    if (!device->facts.max_image_size[0] ||
        clGetSupportedImageFormats(device->context, CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE3D,
                                   SPIM_COUNT(offered), offered, &count))
        return false;
    int found = 0;
    for (int i = 0; i < spim_min(count, SPIM_COUNT(offered)); i++)
        for (int bytes = 1; bytes <= 4; bytes *= 2)
            if (offered[i].image_channel_order == CL_R &&
                offered[i].image_channel_data_type == image_format(bytes).image_channel_data_type)
                found |= bytes;
    return found == (1 | 2 | 4);
}

spim_status spim_image_create(spim_device *device, const int64_t size[3], int voxel_bytes,
                              spim_memory **out, spim_error *err)
{
    uint64_t bytes = spim_size_mul(spim_size_product(size), (uint64_t)voxel_bytes);
    SPIM_TRY(enter_in_ledger(device, bytes, false, out, err));
    cl_image_format format = image_format(voxel_bytes);
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE3D,
                           .image_width = (size_t)size[0],
                           .image_height = (size_t)size[1],
                           .image_depth = (size_t)size[2]};
    cl_int code;
    (*out)->is_image = true;
    (*out)->handle = clCreateImage(device->context, CL_MEM_READ_ONLY, &format, &shape, NULL, &code);
    return keep_if_allocated(out, code, err);
}

static void release_storage(const spim_memory *memory)
{
    if (memory->handle) {
        clFinish(memory->device->queue); /* a kernel may still be using the pages */
        clReleaseMemObject(memory->handle);
    }
    spim_pages_destroy(memory->pages, memory->bytes);
}

static void strike_from_ledger(const spim_memory *memory)
{
    memory->device->used -= memory->bytes;
    if (memory->is_of_reserve) memory->device->used_of_reserve -= memory->bytes;
}

void spim_memory_destroy(spim_memory *memory)
{
    if (!memory) return;
    release_storage(memory);
    spim_lock_take(&memory->device->lock);
    strike_from_ledger(memory);
    spim_lock_give(&memory->device->lock);
    spim_device_release(memory->device);
    free(memory);
}

void spim_memory_destroy_locked(spim_memory *memory)
{
    release_storage(memory);
    strike_from_ledger(memory);
    spim_device_release(memory->device);
    free(memory);
}

spim_status spim_buffer_write(spim_memory *buffer, uint64_t offset, const void *data, size_t bytes,
                              spim_error *err)
{
    cl_int code = clEnqueueWriteBuffer(buffer->device->queue, buffer->handle, CL_TRUE, offset,
                                       bytes, data, 0, NULL, NULL);
    return spim_device_result(buffer->device, code, "receive data", err);
}

spim_status spim_buffer_read_rows(spim_memory *buffer, spim_rows rows, void *host, spim_error *err)
{
    cl_command_queue queue = buffer->device->queue;
    cl_int code;
    if (rows.length == rows.pitch && rows.length == rows.host_pitch) {
        code = clEnqueueReadBuffer(queue, buffer->handle, CL_TRUE, rows.offset,
                                   rows.length * rows.count, host, 0, NULL, NULL);
    } else {
        const size_t from[3] = {rows.offset % rows.pitch, rows.offset / rows.pitch, 0};
        const size_t to[3] = {0}, region[3] = {rows.length, rows.count, 1};
        code = clEnqueueReadBufferRect(queue, buffer->handle, CL_TRUE, from, to, region, rows.pitch,
                                       0, rows.host_pitch, 0, host, 0, NULL, NULL);
    }
    return spim_device_result(buffer->device, code, "return its result", err);
}

spim_status spim_buffer_map(spim_memory *buffer, char **data, spim_error *err)
{
    cl_int code;
    *data = clEnqueueMapBuffer(buffer->device->queue, buffer->handle, CL_TRUE,
                               CL_MAP_READ | CL_MAP_WRITE, 0, buffer->bytes, 0, NULL, NULL, &code);
    return spim_device_result(buffer->device, code, "map its memory", err);
}

spim_status spim_buffer_unmap(spim_memory *buffer, char *data, spim_error *err)
{
    cl_int code =
        clEnqueueUnmapMemObject(buffer->device->queue, buffer->handle, data, 0, NULL, NULL);
    return spim_device_result(buffer->device, code, "unmap its memory", err);
}

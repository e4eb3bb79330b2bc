/* A caller's read callback as a source. */
#include <stdlib.h>

#include "base/abi.h"
#include "os/thread.h"
#include "source/boxes.h"
#include "source/given.h"
#include "spimray/embed.h"

typedef struct {
    spim_reader reader;
    spim_lock turn;
} callback;

static spim_status ask(const spim_source *source, spim_region region, void *voxels, spim_error *err)
{
    callback *self = source->state;
    const spim_reader *reader = &self->reader;
    spim_error cause = {0};
    if (!reader->is_thread_safe) spim_lock_take(&self->turn);
    spim_status status =
        reader->read(reader->user, region.time, region.channel, &region.box, voxels, &cause);
    if (!reader->is_thread_safe) spim_lock_give(&self->turn);
    if (!status) return SPIM_OK;
    return spim_fail(err, status, "cannot read '%s': %.*s", source->name, (int)sizeof cause.message,
                     *cause.message ? cause.message : "its read callback failed");
}

static spim_status read_box(const spim_source *source, spim_region region, spim_block into,
                            spim_error *err)
{
    int64_t rows = spim_box_side(region.box, 1), planes = spim_box_side(region.box, 2);
    spim_block dense = spim_block_dense(NULL, region.box, spim_dtype_size(source->info.dtype));
    if ((rows == 1 || into.row_bytes == dense.row_bytes) &&
        (planes == 1 || into.plane_bytes == dense.plane_bytes))
        return ask(source, region, into.data, err);

    dense.data = malloc(dense.plane_bytes * (size_t)planes);
    if (!dense.data) return spim_fail_memory(err, "a box of voxels");
    spim_status status = ask(source, region, dense.data, err);
    for (int64_t z = 0; z < planes && !status; z++)
        for (int64_t y = 0; y < rows; y++)
            memcpy(spim_block_row(into, y, z), spim_block_row(dense, y, z), dense.row_bytes);
    free(dense.data);
    return status;
}

static void close_reader(void *state)
{
    callback *self = state;
    if (self->reader.close) self->reader.close(self->reader.user);
    spim_lock_destroy(&self->turn);
    free(self);
}

spim_status spim_source_from_reader(const spim_reader *reader, spim_source **out, spim_error *err)
{
    static const spim_source_ops ops = {read_box, close_reader};
    SPIM_REQUIRE(out, err);
    *out = NULL;
    spim_reader own;
    SPIM_TRY(spim_params_read(&own, sizeof own, reader, err));
    if (!own.read)
        return spim_fail(err, SPIM_ERR_ARGUMENT, "the reader has no callback; set 'read'");
    if (own.chunk[0] < 0 || own.chunk[1] < 0 || own.chunk[2] < 0)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "a side of the reader's chunk is negative; give 0 if any box will do");

    callback *self = calloc(1, sizeof *self);
    if (!self) return spim_fail_memory(err, "a source");
    spim_lock_init(&self->turn);
    spim_array about = {.dtype = own.dtype,
                        .shape = own.shape,
                        .name = own.name,
                        .channel_names = own.channel_names,
                        .channel_colors = own.channel_colors,
                        .times_s = own.times_s,
                        .origin_um = own.origin_um,
                        .world_from_voxel = own.world_from_voxel};
    memcpy(about.voxel_size_um, own.voxel_size_um, sizeof about.voxel_size_um);
    SPIM_TRY(spim_source_create_given(&about, "reader", &ops, self, out, err));

    self->reader = own; /* only now, so that a failure does not close it */
    for (int axis = 0; axis < 3; axis++)
        (*out)->chunk[axis] = spim_clamp(own.chunk[axis], 1, spim_source_box(*out).stop[axis]);
    return SPIM_OK;
}

/* One batch is in memory at a time: all cores read it, and then all cores hand it on. */
#include "source/stream.h"

#include <stdlib.h>

#include "os/thread.h"
#include "source/tiling.h"

#define USUAL_BATCH (32 * SPIM_MIB)
#define LARGEST_BATCH (256 * SPIM_MIB)

typedef struct {
    const spim_source *source;
    spim_region region;
    spim_block voxels;
    spim_tiling parts;
    const spim_sink *sink;
} batch;

static spim_region part_of(const batch *self, int64_t index, spim_block *voxels)
{
    spim_region part = self->region;
    part.box = spim_tiling_at(&self->parts, index);
    *voxels = spim_block_within(self->voxels, self->region.box, part.box.start,
                                spim_dtype_size(self->source->info.dtype));
    return part;
}

static spim_status read_part(void *user, int64_t index, void *scratch, spim_error *err)
{
    (void)scratch;
    const batch *self = user;
    spim_block voxels;
    spim_region part = part_of(self, index, &voxels);
    return self->source->ops->read(self->source, part, voxels, err);
}

static spim_status give_part(void *user, int64_t index, void *scratch, spim_error *err)
{
    const batch *self = user;
    spim_block voxels;
    spim_region part = part_of(self, index, &voxels);
    return self->sink->take(self->sink->user, part, voxels, scratch, err);
}

spim_status spim_source_fill(const spim_source *source, spim_region region, spim_block into,
                             spim_progress progress, spim_error *err)
{
    if (source->ops->read_large)
        return source->ops->read_large(source, region, into, progress, err);
    int64_t sides[3];
    spim_source_tile_in_place(source, region.box, sides);
    batch self = {source, region, into, spim_tiling_of(region.box, sides)};
    return spim_loop_run(&(spim_loop){self.parts.count, 0, read_part, &self}, progress, err);
}

static spim_status pass_on(batch *self, spim_progress progress, spim_error *err)
{
    const spim_sink *sink = self->sink;
    int64_t sides[3];
    for (int axis = 0; axis < 3; axis++)
        sides[axis] = sink->grid[axis] ? sink->grid[axis] : self->region.box.stop[axis];
    self->parts = spim_tiling_of(self->region.box, sides);
    return spim_loop_run(&(spim_loop){self->parts.count, sink->scratch_bytes, give_part, self},
                         progress, err);
}

/* One core fuses a chunk, so a batch should hold several. Their number must not depend on the
 * machine, since ranks and later runs cut a volume alike. */
static uint64_t wanted_bytes(const spim_source *source, uint64_t voxel_bytes)
{
    enum { FUSED_CHUNKS = 16 };
    if (source->ops->read_large) return LARGEST_BATCH;
    if (!source->parts) return USUAL_BATCH;
    const uint64_t chunks =
        spim_size_mul(spim_size_product(source->chunk), FUSED_CHUNKS * voxel_bytes);
    return chunks < USUAL_BATCH ? USUAL_BATCH : spim_size_min(chunks, LARGEST_BATCH / 2);
}

spim_tiling spim_stream_batches(const spim_source *source, spim_box box, const int64_t grid[3])
{
    const uint64_t voxel_bytes = spim_dtype_size(source->info.dtype);
    const uint64_t wanted = wanted_bytes(source, voxel_bytes) / voxel_bytes;
    int64_t cell[3], sides[3];
    for (int axis = 0; axis < 3; axis++) {
        cell[axis] = spim_max(grid[axis], 1);
        sides[axis] = spim_round_up(spim_min(source->chunk[axis], box.stop[axis]), cell[axis]);
    }
    for (int axis = 2; axis >= 0; axis--)
        while (spim_size_product(sides) > LARGEST_BATCH / voxel_bytes && sides[axis] > cell[axis])
            sides[axis] = cell[axis] * spim_ceil_div(sides[axis] / cell[axis], 2);
    for (int axis = 0; axis < 3; axis++)
        sides[axis] *= spim_clamp((int64_t)(wanted / spim_size_product(sides)), 1,
                                  spim_ceil_div(box.stop[axis], sides[axis]));
    return spim_tiling_of(box, sides);
}

spim_status spim_stream(const spim_source *source, spim_region region, const spim_sink *sink,
                        spim_progress progress, spim_error *err)
{
    const spim_tiling batches = spim_stream_batches(source, region.box, sink->grid);
    const size_t voxel_bytes = spim_dtype_size(source->info.dtype);
    void *memory = malloc(spim_tiling_largest(&batches) * voxel_bytes);
    spim_status status = memory ? SPIM_OK : spim_fail_memory(err, "a batch of voxels");
    for (int64_t i = 0; i < batches.count && !status; i++) {
        region.box = spim_tiling_at(&batches, i);
        batch self = {source, region, spim_block_dense(memory, region.box, voxel_bytes),
                      .sink = sink};
        spim_progress share = spim_progress_share(progress, i, batches.count);
        status =
            spim_source_fill(source, region, self.voxels, spim_progress_share(share, 0, 2), err);
        if (!status) status = pass_on(&self, spim_progress_share(share, 1, 2), err);
    }
    free(memory);
    return status;
}

spim_status spim_stream_all(const spim_source *source, const spim_sink *sink,
                            spim_progress progress, spim_error *err)
{
    const int64_t channels = source->info.shape.c, volumes = source->info.shape.t * channels;
    for (int64_t i = 0; i < volumes; i++)
        SPIM_TRY(spim_stream(source,
                             (spim_region){i / channels, i % channels, spim_source_box(source)},
                             sink, spim_progress_share(progress, i, volumes), err));
    return SPIM_OK;
}

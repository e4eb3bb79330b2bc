/* Reading a box of a fused source: the parts that meet it, blended row by row. */
#include <stdlib.h>

#include "base/growing.h"
#include "source/dtype.h"
#include "source/fusion/state.h"

enum { MOST_VOXELS_AT_ONCE = 1 << 23, FEW_VOXELS = 1 << 17 };
enum { MOST_DOUBLES = 1 << 25 }; /* on all cores together */

typedef struct {
    const spim_source *source;
    spim_region region;
    spim_patch *patches;
    int64_t count, capacity;
    uint64_t under, covered; /* the voxels of the patches, in the parts and on the grid */
    uint64_t doubles;        /* the former, of patches that are held as doubles */
} reading;

static spim_status find_patches(reading *self, spim_error *err)
{
    const spim_fused *fused = self->source->state;
    const spim_region region = self->region;
    for (int64_t i = 0; i < fused->fusion.count; i++) {
        if (!fused->fusion.parts[i].placements &&
            spim_box_is_empty(spim_box_meet(fused->covers[i].reach, region.box)))
            continue;
        spim_patch patch = {spim_fused_cover(fused, i, region.time, region.channel)};
        patch.box = spim_box_meet(patch.cover.reach, region.box);
        if (spim_box_is_empty(patch.box)) continue;
        patch.under = spim_cover_under(&patch.cover, patch.box);
        if (spim_box_is_empty(patch.under)) continue;
        patch.picks = fused->fusion.picks || self->source->channels[region.channel].is_labels ||
                      self->source->info.dtype == SPIM_DTYPE_BOOL;
        SPIM_TRY(SPIM_RESERVE(self->patches, self->capacity, self->count, err));
        self->patches[self->count++] = patch;
        self->under += spim_box_voxels(patch.under);
        if (!spim_cover_is_aligned(&patch.cover)) self->doubles += spim_box_voxels(patch.under);
        self->covered += spim_box_voxels(patch.box);
    }
    return SPIM_OK;
}

/* The mean so far stays exact while it is that of one part. NaN counts only where nothing else
 * does. No branch leaves a voxel as it was, since that makes masked stores, which are slow. */
SPIM_WIDE_LOOP static void blend(const double *restrict values, const double *restrict weights,
                                 double *restrict means, double *restrict totals, int64_t count)
{
    for (int64_t x = 0; x < count; x++) {
        const double value = values[x], weight = weights[x], total = totals[x];
        const bool counts = weight > 0 && !isnan(value);
        const double sum = means[x] * total, more = counts ? value * weight : 0;
        totals[x] = total + (counts ? weight : 0);
        means[x] = total > 0 ? (sum + more) / totals[x] : (weight > 0 ? value : sum);
    }
}

static void pick(const double *values, const double *weights, double *picked, double *heaviest,
                 int64_t count)
{
    for (int64_t x = 0; x < count; x++) {
        if (weights[x] <= heaviest[x]) continue;
        picked[x] = values[x];
        heaviest[x] = weights[x];
    }
}

/* `rows` has room for four. The result is the first. */
static void fuse_row(const reading *self, int64_t y, int64_t z, double *rows)
{
    const int64_t left = self->region.box.start[0], width = spim_box_side(self->region.box, 0);
    double *totals = rows + width, *values = totals + width, *weights = values + width;
    memset(rows, 0, 2 * (size_t)width * sizeof *rows);
    for (const spim_patch *patch = self->patches; patch < self->patches + self->count; patch++) {
        const spim_box *box = &patch->box;
        int64_t span[2] = {box->start[0], box->stop[0]};
        if (y < box->start[1] || y >= box->stop[1] || z < box->start[2] || z >= box->stop[2] ||
            !spim_pad_span(&patch->cover.inside, y, z, span))
            continue;
        const int64_t count = span[1] - span[0], at = span[0] - left;
        spim_patch_sample(patch, (const int64_t[]){span[0], y, z}, count, values, weights);
        if (patch->picks)
            pick(values, weights, rows + at, totals + at, count);
        else
            blend(values, weights, rows + at, totals + at, count);
    }
}

static spim_status load(const reading *self, spim_patch *patch, spim_error *err)
{
    spim_fused *fused = self->source->state;
    const bool computes = patch->cover.source->ops->read_large;
    if (computes) spim_lock_take(&fused->computing);
    const spim_status status = spim_patch_load(patch, self->region, err);
    if (computes) spim_lock_give(&fused->computing);
    return status;
}

static spim_status fuse_box(const reading *self, spim_block into, spim_error *err)
{
    const spim_box box = self->region.box;
    const int64_t width = spim_box_side(box, 0);
    double *rows = malloc(4 * (size_t)width * sizeof *rows);
    spim_status status = rows ? SPIM_OK : spim_fail_memory(err, "a row of voxels");
    for (int64_t i = 0; i < self->count && !status; i++)
        status = load(self, &self->patches[i], err);
    for (int64_t z = 0; z < spim_box_side(box, 2) && !status; z++)
        for (int64_t y = 0; y < spim_box_side(box, 1); y++) {
            fuse_row(self, box.start[1] + y, box.start[2] + z, rows);
            spim_row_from_double(self->source->info.dtype, rows, spim_block_row(into, y, z), width);
        }
    for (int64_t i = 0; i < self->count; i++) spim_patch_clear(&self->patches[i]);
    free(rows);
    return status;
}

/* The axis across which the box is better cut in two, or -1. A long box that lies aslant in a part
 * would read far more than it needs. */
static int axis_to_halve(const reading *self)
{
    const spim_box box = self->region.box;
    const int64_t *chunk = self->source->chunk;
    const bool is_wasteful = self->under > FEW_VOXELS && self->under > 4 * self->covered;
    const spim_fused *fused = self->source->state;
    const bool is_large = self->under > MOST_VOXELS_AT_ONCE ||
                          self->doubles > (uint64_t)(MOST_DOUBLES / fused->cores);
    if (!is_large && !is_wasteful) return -1;
    int best = -1;
    double most = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double side = (double)spim_box_side(box, axis),
                     length = is_wasteful ? side : side / (double)chunk[axis];
        if (side == 1 || length <= most) continue;
        most = length;
        best = axis;
    }
    return best;
}

/* NOLINTNEXTLINE(misc-no-recursion): each call halves the box */
spim_status spim_fused_read(const spim_source *source, spim_region region, spim_block into,
                            spim_error *err)
{
    const size_t voxel_bytes = spim_dtype_size(source->info.dtype);
    reading self = {source, region};
    spim_status status = find_patches(&self, err);
    const int axis = axis_to_halve(&self);
    if (!status && !self.count) spim_block_clear(into, region.box, voxel_bytes);
    if (!status && self.count && axis < 0) status = fuse_box(&self, into, err);
    free(self.patches);
    if (status || axis < 0) return status;

    spim_region half = region, rest = region;
    rest.box.start[axis] = half.box.stop[axis] -= spim_box_side(region.box, axis) / 2;
    SPIM_TRY(spim_fused_read(source, half, into, err));
    return spim_fused_read(source, rest,
                           spim_block_within(into, region.box, rest.box.start, voxel_bytes), err);
}

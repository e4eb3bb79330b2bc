/* The values and weights of one part at the centres of the grid's voxels. From its outermost
 * centres to its faces, a part's values are held. */
#include <stdlib.h>

#include "source/dtype.h"
#include "source/fusion/state.h"

static const spim_vec half_voxel = {{0.5, 0.5, 0.5}};

/* sin²(π place / side), within 1e-5, and never quite 0, or an outer face would have no value. */
static inline double ramp_at(double place, double side)
{
    const double share = place / side, t = share * (1 - share),
                 sine = t * (SPIM_PI + t * (SPIM_PI + t * (1.11547 + t * 0.21034)));
    return sine * sine + 1e-12;
}

spim_box spim_cover_under(const spim_cover *cover, spim_box box)
{
    spim_bounds centres = spim_box_bounds(box);
    centres.low = spim_vec_move(centres.low, 1, half_voxel);
    centres.high = spim_vec_sub(centres.high, half_voxel);
    const spim_box whole = spim_source_box(cover->source);
    const spim_box under = spim_box_around(
        spim_bounds_join_mapped(spim_bounds_empty(), &cover->own_from_grid, centres), 0.5 - 1e-9,
        whole);
    const int64_t more[3] = {spim_slant_reach(cover->slant.at[0]),
                             spim_slant_reach(cover->slant.at[1])};
    return spim_box_is_empty(under) ? under : spim_box_grown(under, more, whole);
}

static spim_status prepare_rows(spim_patch *self, spim_error *err)
{
    const spim_affine *map = &self->cover.own_from_grid;
    const int64_t width = spim_box_side(self->box, 0);
    self->ramp = malloc((size_t)(width + 2 * spim_box_side(self->under, 0) + 4) * sizeof(double));
    if (!self->ramp) return spim_fail_memory(err, "a row of voxels");
    self->line = self->ramp + width;
    for (int64_t x = 0; x < width; x++)
        self->ramp[x] = ramp_at(((double)(self->box.start[0] + x) + 0.5) * map->column[0].at[0] +
                                    map->shift.at[0],
                                (double)self->cover.source->info.shape.x);
    return SPIM_OK;
}

/* Each row was read to the start of its room. */
static spim_status widen(spim_patch *self, spim_region region, spim_error *err)
{
    const spim_source *source = self->cover.source;
    const int64_t *start = self->under.start, width = spim_box_side(self->under, 0);
    void *own = malloc(self->voxels.row_bytes);
    if (!own) return spim_fail_memory(err, "a row of voxels");
    for (int64_t z = 0; z < spim_box_side(self->under, 2); z++)
        for (int64_t y = 0; y < spim_box_side(self->under, 1); y++) {
            double *row = (double *)spim_block_row(self->voxels, y, z);
            memcpy(own, row, (size_t)width * spim_dtype_size(source->info.dtype));
            spim_row_to_double(source->info.dtype, own, row, width);
            spim_padding_blank(&self->hidden, region.time, region.channel,
                               (const int64_t[]){start[0], start[1] + y, start[2] + z}, row, width);
        }
    free(own);
    for (spim_pad *pad = self->hidden.pads; pad < self->hidden.pads + self->hidden.count; pad++)
        *pad = spim_cover_pad(&self->cover, *pad);
    return SPIM_OK;
}

spim_status spim_patch_load(spim_patch *patch, spim_region region, spim_error *err)
{
    const spim_source *source = patch->cover.source;
    const spim_vec along = patch->cover.own_from_grid.column[0];
    region.box = patch->under;
    SPIM_TRY(spim_padding_select(&source->padding, region.time, region.channel, region.box,
                                 &patch->hidden, err));
    patch->by_rows = !patch->hidden.count && along.at[1] == 0 && along.at[2] == 0 &&
                     patch->cover.own_from_grid.column[1].at[0] == 0 &&
                     patch->cover.own_from_grid.column[2].at[0] == 0 &&
                     spim_vec_length(patch->cover.slant) == 0;
    const size_t voxel_bytes =
        patch->by_rows ? spim_dtype_size(source->info.dtype) : sizeof(double);
    patch->voxels = spim_block_dense(
        malloc(spim_size_mul(spim_box_voxels(region.box), voxel_bytes)), region.box, voxel_bytes);
    if (!patch->voxels.data) return spim_fail_memory(err, "a box of voxels");
    SPIM_TRY(source->ops->read(source, region, patch->voxels, err));
    return patch->by_rows ? prepare_rows(patch, err) : widen(patch, region, err);
}

void spim_patch_clear(spim_patch *patch)
{
    free(patch->voxels.data);
    free(patch->ramp);
    free(patch->hidden.pads);
}

/* The two voxels about a place along one axis, counted within the patch, and the later's share. */
typedef struct {
    int64_t index[2];
    double share;
} taps;

static inline taps taps_at(const spim_patch *self, int axis, double place)
{
    const int64_t last = spim_box_side(self->under, axis) - 1;
    place -= (double)self->under.start[axis] + 0.5;
    if (self->picks) place = floor(place + 0.5 + 1e-6);
    place = place > 0 ? (place < (double)last ? place : (double)last) : 0;
    const int64_t first = (int64_t)place;
    return (taps){{first, first + (place > (double)first)}, place - (double)first};
}

SPIM_WIDE_LOOP static void add_row(double *restrict sum, const double *restrict row, double share,
                                   bool is_first, int64_t count)
{
    for (int64_t x = 0; x < count; x++) sum[x] = share * row[x] + (is_first ? 0 : sum[x]);
}

/* The part's row at that y and z. It is held for one voxel beyond each end. */
static const double *line_at(const spim_patch *self, spim_vec place)
{
    const taps y = taps_at(self, 1, place.at[1]), z = taps_at(self, 2, place.at[2]);
    const int64_t width = spim_box_side(self->under, 0);
    double *line = self->line + 1, *row = line + width + 1;
    for (int tap = 0; tap < 4; tap++) {
        const double share = (tap % 2 ? y.share : 1 - y.share) * (tap / 2 ? z.share : 1 - z.share);
        if (share == 0) continue;
        spim_row_to_double(self->cover.source->info.dtype,
                           spim_block_row(self->voxels, y.index[tap % 2], z.index[tap / 2]),
                           share == 1 ? line : row, width);
        if (share < 1) add_row(line, row, share, !tap, width);
    }
    line[-1] = line[0];
    line[width] = line[width - 1];
    return line;
}

static void sample_line(const spim_patch *self, const double *line, double first, int64_t count,
                        double *values)
{
    const double step = self->cover.own_from_grid.column[0].at[0];
    if (step == 1 && !self->picks) {
        const double place = first - (double)self->under.start[0] - 0.5,
                     share = place - floor(place);
        line += (int64_t)floor(place);
        add_row(values, line, 1 - share, true, count);
        if (share > 1e-9) add_row(values, line + 1, share, false, count);
        return;
    }
    for (int64_t i = 0; i < count; i++) {
        const taps x = taps_at(self, 0, first + (double)i * step);
        values[i] = line[x.index[0]];
        if (x.share > 0) values[i] = (1 - x.share) * values[i] + x.share * line[x.index[1]];
    }
}

/* NaN and padding are left out, and NaN is the result if nothing else is there. */
static inline double value_at(const spim_patch *self, spim_vec place)
{
    const taps z = taps_at(self, 2, place.at[2]);
    const double *slant = self->cover.slant.at;
    double sum = 0, total = 0;
    for (int k = 0; k <= (z.share > 0); k++) {
        const double beyond = place.at[2] - (double)(self->under.start[2] + z.index[k]) - 0.5;
        const taps x = taps_at(self, 0, place.at[0] + beyond * slant[0]),
                   y = taps_at(self, 1, place.at[1] + beyond * slant[1]);
        for (int tap = 0; tap < 4; tap++) {
            const double *row =
                (double *)spim_block_row(self->voxels, y.index[tap / 2], z.index[k]);
            const double value = row[x.index[tap % 2]], share = (k ? z.share : 1 - z.share) *
                                                                (tap / 2 ? y.share : 1 - y.share) *
                                                                (tap % 2 ? x.share : 1 - x.share);
            if (isnan(value) || share == 0) continue;
            sum += share * value;
            total += share;
        }
    }
    return sum / total;
}

static void sample_aslant(const spim_patch *self, spim_vec first, int64_t count, double *values,
                          double *weights)
{
    const spim_source *source = self->cover.source;
    const spim_vec size = spim_box_bounds(spim_source_box(source)).high;
    for (int64_t i = 0; i < count; i++) {
        const spim_vec place = spim_vec_move(first, (double)i, self->cover.own_from_grid.column[0]);
        values[i] = value_at(self, place);
        weights[i] = !isnan(values[i]) || source->info.dtype >= SPIM_DTYPE_FLOAT32;
        for (int axis = 0; axis < 3; axis++) weights[i] *= ramp_at(place.at[axis], size.at[axis]);
    }
}

void spim_patch_sample(const spim_patch *patch, const int64_t start[3], int64_t count,
                       double *values, double *weights)
{
    const spim_axes shape = patch->cover.source->info.shape;
    const spim_vec corner = {{(double)start[0], (double)start[1], (double)start[2]}},
                   first = spim_affine_point(&patch->cover.own_from_grid,
                                             spim_vec_move(corner, 1, half_voxel));
    if (patch->by_rows) {
        sample_line(patch, line_at(patch, first), first.at[0], count, values);
        add_row(weights, patch->ramp + (start[0] - patch->box.start[0]),
                ramp_at(first.at[1], (double)shape.y) * ramp_at(first.at[2], (double)shape.z), true,
                count);
        return;
    }
    sample_aslant(patch, first, count, values, weights);
    for (int64_t i = 0; i < patch->hidden.count; i++) {
        int64_t span[2] = {start[0], start[0] + count};
        if (spim_pad_span(&patch->hidden.pads[i], start[1], start[2], span))
            memset(weights + (span[0] - start[0]), 0, (size_t)(span[1] - span[0]) * sizeof(double));
    }
}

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

bool spim_cover_is_aligned(const spim_cover *cover)
{
    const spim_vec *steps = cover->own_from_grid.column;
    return steps[0].at[1] == 0 && steps[0].at[2] == 0 && steps[1].at[0] == 0 &&
           steps[2].at[0] == 0 && spim_vec_length(cover->slant) == 0;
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
    self->ramp = malloc((size_t)(width + spim_box_side(self->under, 0) + 2) * sizeof(double));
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
    region.box = patch->under;
    SPIM_TRY(spim_padding_select(&source->padding, region.time, region.channel, region.box,
                                 &patch->hidden, err));
    patch->by_rows = !patch->hidden.count && spim_cover_is_aligned(&patch->cover);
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

SPIM_WIDE_LOOP static void scale_row(const double *restrict row, double factor,
                                     double *restrict scaled, int64_t count)
{
    for (int64_t x = 0; x < count; x++) scaled[x] = factor * row[x];
}

SPIM_WIDE_LOOP static void shift_row(const double *restrict row, double share,
                                     double *restrict shifted, int64_t count)
{
    for (int64_t x = 0; x < count; x++) shifted[x] = (1 - share) * row[x] + share * row[x + 1];
}

/* Two taps on one voxel take half each, since a share of 0 would make NaN of infinity. */
static double share_of(taps both, int which)
{
    return both.share == 0 ? 0.5 : (which ? both.share : 1 - both.share);
}

/* The part's row at that y and z. It is held for one voxel beyond each end. */
static const double *line_at(const spim_patch *self, spim_vec place)
{
    const taps y = taps_at(self, 1, place.at[1]), z = taps_at(self, 2, place.at[2]);
    const spim_dtype dtype = self->cover.source->info.dtype;
    const int64_t width = spim_box_side(self->under, 0);
    const void *rows[4];
    double shares[4], *line = self->line + 1;
    for (int tap = 0; tap < 4; tap++) {
        rows[tap] = spim_block_row(self->voxels, y.index[tap % 2], z.index[tap / 2]);
        shares[tap] = share_of(y, tap % 2) * share_of(z, tap / 2);
    }
    if (y.share == 0 && z.share == 0)
        spim_row_to_double(dtype, rows[0], line, width);
    else
        spim_rows_mix(dtype, rows, shares, line, width);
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
        if (share > 1e-9)
            shift_row(line, share, values, count);
        else
            memcpy(values, line, (size_t)count * sizeof *values);
        return;
    }
    for (int64_t i = 0; i < count; i++) {
        const taps x = taps_at(self, 0, first + (double)i * step);
        values[i] = line[x.index[0]];
        if (x.share > 0) values[i] = (1 - x.share) * values[i] + x.share * line[x.index[1]];
    }
}

/* Where the planes are slanted, each has taps of its own. */
static inline void taps_in_plane(const spim_patch *self, spim_vec place, int64_t z, taps *x,
                                 taps *y)
{
    const double *slant = self->cover.slant.at,
                 beyond = place.at[2] - (double)(self->under.start[2] + z) - 0.5;
    *x = taps_at(self, 0, place.at[0] + beyond * slant[0]);
    *y = taps_at(self, 1, place.at[1] + beyond * slant[1]);
}

/* NaN and padding are left out, and NaN is the result if nothing else is there. */
static double value_among_gaps(const spim_patch *self, spim_vec place)
{
    const taps z = taps_at(self, 2, place.at[2]);
    double sum = 0, total = 0;
    for (int k = 0; k <= (z.share > 0); k++) {
        taps x, y;
        taps_in_plane(self, place, z.index[k], &x, &y);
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

static inline double between(double first, double second, double share)
{
    return first + share * (second - first);
}

static inline double value_in_plane(const spim_patch *self, taps x, taps y, int64_t z)
{
    const double *upper = (double *)spim_block_row(self->voxels, y.index[0], z),
                 *lower = (double *)spim_block_row(self->voxels, y.index[1], z);
    return between(between(upper[x.index[0]], upper[x.index[1]], x.share),
                   between(lower[x.index[0]], lower[x.index[1]], x.share), y.share);
}

/* Those beside a gap come out as NaN. */
SPIM_WIDE_LOOP static void interpolate_aslant(const spim_patch *restrict self, spim_vec first,
                                              int count, double *restrict values)
{
    const bool is_slanted = spim_vec_length(self->cover.slant) > 0;
    for (int i = 0; i < count; i++) {
        const spim_vec place = spim_vec_move(first, i, self->cover.own_from_grid.column[0]);
        const taps z = taps_at(self, 2, place.at[2]);
        taps x = taps_at(self, 0, place.at[0]), y = taps_at(self, 1, place.at[1]);
        if (is_slanted) taps_in_plane(self, place, z.index[0], &x, &y);
        const double earlier = value_in_plane(self, x, y, z.index[0]);
        if (is_slanted) taps_in_plane(self, place, z.index[1], &x, &y);
        values[i] = between(earlier, value_in_plane(self, x, y, z.index[1]), z.share);
    }
}

SPIM_WIDE_LOOP static void weigh_aslant(spim_vec first, spim_vec step, spim_vec size, int count,
                                        double *restrict weights)
{
    for (int i = 0; i < count; i++)
        weights[i] = ramp_at(first.at[0] + i * step.at[0], size.at[0]) *
                     ramp_at(first.at[1] + i * step.at[1], size.at[1]) *
                     ramp_at(first.at[2] + i * step.at[2], size.at[2]);
}

static void sample_aslant(const spim_patch *self, spim_vec first, int count, double *values,
                          double *weights)
{
    const spim_source *source = self->cover.source;
    const spim_vec step = self->cover.own_from_grid.column[0];
    interpolate_aslant(self, first, count, values);
    weigh_aslant(first, step, spim_box_bounds(spim_source_box(source)).high, count, weights);
    for (int i = 0; i < count; i++) {
        if (isfinite(values[i])) continue;
        values[i] = value_among_gaps(self, spim_vec_move(first, i, step));
        if (isnan(values[i]) && source->info.dtype < SPIM_DTYPE_FLOAT32) weights[i] = 0;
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
        scale_row(patch->ramp + (start[0] - patch->box.start[0]),
                  ramp_at(first.at[1], (double)shape.y) * ramp_at(first.at[2], (double)shape.z),
                  weights, count);
        return;
    }
    sample_aslant(patch, first, (int)count, values, weights);
    for (int64_t i = 0; i < patch->hidden.count; i++) {
        int64_t span[2] = {start[0], start[0] + count};
        if (spim_pad_span(&patch->hidden.pads[i], start[1], start[2], span))
            memset(weights + (span[0] - start[0]), 0, (size_t)(span[1] - span[0]) * sizeof(double));
    }
}

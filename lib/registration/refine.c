/* Following a peak of the correlation from coarse bins down to a fraction of a voxel.
 *
 * Nothing is interpolated, since that smooths the noise most at half voxels, and would draw the
 * peak there. A Gaussian is fitted to the correlations at whole offsets instead. */
#include <stdlib.h>

#include "registration/peaks.h"

enum { MOST_STEPS = 4, BLOCK = 8, LANES = 16 };

/* The same place in both volumes. Values are 0 where there are none. */
typedef struct {
    spim_binned fixed, moving;
    float *mask;         /* 1 where `fixed` has a value, and `moving` has all those around it */
    int64_t strides[3];  /* 0 for an axis that is held */
    int64_t first, stop; /* indices that have those neighbours */
    int64_t across[3];   /* the bins that count */
    double count;        /* of the mask */
} patch;

/* The peak, as one patch shows it. Lengths are in bins. */
typedef struct {
    spim_vec way; /* to it, or towards it */
    bool is_near;
    spim_vec errors;
    double correlation, significance, features;
} fit;

/* False if nothing overlaps. */
static bool lay_out(const spim_overlap_part *part, const spim_peak *peak, const int64_t offset[3],
                    patch *self, spim_band *band)
{
    const spim_shift_query *query = part->query;
    const spim_box overlap =
        spim_box_meet(spim_box_meet(part->around, spim_source_box(query->fixed.source)),
                      spim_box_moved(spim_source_box(query->moving.source), offset));
    int64_t *across = self->across, whole[3];
    for (int axis = 0; axis < 3; axis++)
        across[axis] = whole[axis] = spim_max(spim_box_side(overlap, axis), 0) / peak->bin[axis];
    if (!spim_size_product(across)) return false;
    *band = spim_band_for(whole, 2);
    while (spim_size_product(across) > SPIM_PATCH_VOXELS) {
        int64_t *longest = &across[spim_longest_axis(across)];
        *longest -= spim_ceil_div(*longest, 8);
    }
    for (int axis = 0; axis < 3; axis++) {
        const int64_t bin = peak->bin[axis], side = across[axis] * bin,
                      moves = part->reach[axis] > 0;
        const int64_t start = spim_clamp(peak->focus[axis] - side / 2, overlap.start[axis],
                                         overlap.stop[axis] - side);
        /* Beyond the overlap, only the bins that a step brings in are of use. */
        self->fixed.start[axis] = start - moves * bin;
        self->moving.start[axis] = self->fixed.start[axis] - offset[axis];
        self->fixed.bin[axis] = self->moving.bin[axis] = bin;
        self->fixed.size[axis] = self->moving.size[axis] = across[axis] + 2 * moves;
        across[axis] -= 2 * (int64_t)spim_band_reach(band, axis);
    }
    for (int axis = 0; axis < 3; axis++)
        if (part->reach[axis])
            self->strides[axis] = spim_binned_index(&self->fixed, axis == 0, axis == 1, axis == 2);
    self->first = self->strides[0] + self->strides[1] + self->strides[2];
    self->stop = spim_binned_count(&self->fixed) - self->first;
    return true;
}

/* Gives the values a mean of 0 and a mean square of 1 under the mask. False if they are even. */
static bool standardise(const patch *self, float *values)
{
    double sum = 0, squares = 0;
    for (int64_t i = self->first; i < self->stop; i++) {
        const double value = self->mask[i] > 0 ? values[i] : 0;
        sum += value;
        squares += value * value;
    }
    const double mean = sum / self->count, variance = squares / self->count - mean * mean;
    const float centre = (float)mean, scale = (float)(1 / sqrt(variance));
    for (int64_t i = 0, count = spim_binned_count(&self->fixed); i < count; i++)
        values[i] = isnan(values[i]) ? 0 : (values[i] - centre) * scale;
    return variance > 1e-12 * mean * mean && isnormal(scale);
}

static spim_status find_mask(patch *self, spim_error *err)
{
    const int64_t count = spim_binned_count(&self->fixed);
    float *spare = malloc((size_t)count * sizeof *spare);
    self->mask = malloc((size_t)count * sizeof *self->mask);
    const spim_status status = spare && self->mask ? SPIM_OK : spim_fail_memory(err, "an overlap");
    if (!status) {
        spim_binned_sum_along(&self->moving, self->moving.at, 0, self->strides[0] > 0, self->mask);
        spim_binned_sum_along(&self->moving, self->mask, 1, self->strides[1] > 0, spare);
        spim_binned_sum_along(&self->moving, spare, 2, self->strides[2] > 0, self->mask);
        int64_t known = 0;
        for (int64_t i = 0; i < count; i++) {
            const bool has_both = !isnan(self->mask[i] + self->fixed.at[i]);
            self->mask[i] = has_both;
            self->fixed.at[i] = has_both ? self->fixed.at[i] : NAN;
            known += has_both;
        }
        self->count = (double)known;
    }
    free(spare);
    return status;
}

/* Adds a·b, and b and b² under the mask. */
SPIM_WIDE_LOOP static void add_products(const float *a, const float *b, const float *mask,
                                        int64_t count, double sums[3])
{
    float products[LANES] = {0}, values[LANES] = {0}, squares[LANES] = {0};
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES)
#pragma GCC unroll 1
        for (int lane = 0; lane < LANES; lane++) {
            const float value = mask[i + lane] * b[i + lane];
            products[lane] += a[i + lane] * value;
            values[lane] += value;
            squares[lane] += value * value;
        }
    for (int lane = 0; lane < LANES; lane++, i++) {
        const float value = i < count ? mask[i] * b[i] : 0;
        sums[0] += products[lane] + (i < count ? a[i] * value : 0);
        sums[1] += values[lane] + value;
        sums[2] += squares[lane] + value * value;
    }
}

/* With the offset greater by `steps`. */
static double correlation_at(const patch *self, const int steps[3])
{
    enum { STRETCH = 4096 };
    int64_t way = 0;
    for (int axis = 0; axis < 3; axis++) way += steps[axis] * self->strides[axis];
    double sums[3] = {0};
    for (int64_t i = self->first; i < self->stop; i += STRETCH)
        add_products(self->fixed.at + i, self->moving.at + i - way, self->mask + i,
                     spim_min(STRETCH, self->stop - i), sums);
    const double energy = sums[2] - sums[1] * sums[1] / self->count;
    return energy > 0 ? sums[0] / sqrt(self->count * energy) : 0;
}

/* The correlations around an offset, by z, y and x. The corners are left out. */
typedef struct {
    double at[27];
} neighbours;

enum { MIDDLE = 13 };
static const int apart[3] = {1, 3, 9};

static neighbours correlate(const patch *self, spim_vec *uphill)
{
    neighbours all = {{0}};
    double best = -1;
    for (int i = 0; i < 27; i++) {
        const int steps[3] = {i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1};
        bool counts = !(steps[0] && steps[1] && steps[2]);
        for (int axis = 0; axis < 3; axis++) counts &= !steps[axis] || self->strides[axis];
        all.at[i] = counts ? correlation_at(self, steps) : NAN;
        if (!(all.at[i] > best)) continue;
        best = all.at[i];
        *uphill = (spim_vec){{steps[0], steps[1], steps[2]}};
    }
    return all;
}

/* Those of the logarithm, relative to the middle; or of a parabola, where that cannot be taken. */
static spim_affine slope_and_bend(const patch *self, neighbours near)
{
    const double middle = near.at[MIDDLE];
    bool is_positive = true;
    for (int i = 0; i < 27; i++) is_positive &= !(near.at[i] < 0.02 * middle);
    for (int i = 0; i < 27; i++)
        near.at[i] = is_positive ? log(near.at[i] / middle) : near.at[i] / middle - 1;
    const double *at = near.at + MIDDLE;
    spim_affine fitted = spim_affine_identity();
    for (int u = 0; u < 3; u++)
        for (int v = 0; v < 3; v++) {
            if (!self->strides[u] || !self->strides[v]) continue;
            const int sum = apart[u] + apart[v], difference = apart[u] - apart[v];
            fitted.shift.at[u] = (at[apart[u]] - at[-apart[u]]) / 2;
            fitted.column[u].at[v] =
                u == v ? -at[apart[u]] - at[-apart[u]]
                       : (at[difference] + at[-difference] - at[sum] - at[-sum]) / 4;
        }
    return fitted;
}

static bool bends_down(const spim_affine *bend)
{
    const spim_vec *column = bend->column, normal = spim_vec_cross(column[0], column[1]);
    return column[0].at[0] > 0 && normal.at[2] > 0 && spim_vec_dot(normal, column[2]) > 0;
}

/* What a block adds to the product of the two, and to the slope that is left at the peak. */
static double weigh_block(const patch *self, spim_box block, const fit *peak, spim_vec *slope)
{
    const int64_t *strides = self->strides;
    const float way[3] = {(float)peak->way.at[0], (float)peak->way.at[1], (float)peak->way.at[2]},
                gain = (float)peak->correlation;
    float product = 0, sums[3] = {0};
    for (int64_t z = block.start[2]; z < block.stop[2]; z++)
        for (int64_t y = block.start[1]; y < block.stop[1]; y++)
            for (int64_t i = spim_binned_index(&self->fixed, block.start[0], y, z),
                         stop = i + spim_box_side(block, 0);
                 i < stop; i++) {
                if (self->mask[i] == 0) continue;
                const float a = self->fixed.at[i], *b = self->moving.at + i;
                float rises[3], moved = *b;
                for (int axis = 0; axis < 3; axis++) {
                    rises[axis] = (b[-strides[axis]] - b[strides[axis]]) / 2;
                    moved += way[axis] * rises[axis];
                }
                product += a * *b;
                for (int axis = 0; axis < 3; axis++) sums[axis] += (a - gain * moved) * rises[axis];
            }
    *slope = (spim_vec){{sums[0], sums[1], sums[2]}};
    return product;
}

/* Blocks are taken as independent witnesses, whose scatter tells the error. */
static void weigh(const patch *self, const spim_affine *way_from_slope, fit *peak)
{
    const int64_t *size = self->fixed.size;
    const spim_tiling blocks = spim_tiling_of((spim_box){.stop = {size[0], size[1], size[2]}},
                                              (const int64_t[]){BLOCK, BLOCK, BLOCK});
    double sum = 0, squares = 0;
    spim_vec scatter = {{0}};
    for (int64_t i = 0; i < blocks.count; i++) {
        spim_vec slope;
        const double product = weigh_block(self, spim_tiling_at(&blocks, i), peak, &slope);
        const spim_vec way = spim_affine_direction(way_from_slope, slope);
        sum += product;
        squares += product * product;
        for (int axis = 0; axis < 3; axis++) scatter.at[axis] += way.at[axis] * way.at[axis];
    }
    peak->features = sum * sum / squares;
    for (int axis = 0; axis < 3; axis++) peak->errors.at[axis] = sqrt(scatter.at[axis]) / sum;
}

static fit fit_peak(const patch *self)
{
    fit peak = {{{0}}};
    const neighbours near = correlate(self, &peak.way);
    if (!(near.at[MIDDLE] > 0)) return peak;
    const spim_affine bend = slope_and_bend(self, near);
    spim_affine way_from_slope = spim_affine_identity();
    peak.correlation = near.at[MIDDLE];
    if (bends_down(&bend) && spim_affine_invert(&bend, &way_from_slope)) {
        const spim_vec way = spim_affine_direction(&way_from_slope, bend.shift);
        const double far = fmax(fmax(fabs(way.at[0]), fabs(way.at[1])), fabs(way.at[2]));
        peak.is_near = far <= 0.7;
        peak.way = spim_vec_scale(way, fmin(1, 1.5 / far));
        if (peak.is_near) peak.correlation *= exp(spim_vec_dot(way, bend.shift) / 2);
    }
    peak.correlation = fmin(peak.correlation, 1);
    /* The bins within a peak's width are as one. */
    double independent = self->count;
    for (int axis = 0; axis < 3; axis++)
        if (self->across[axis] > 1)
            independent /= fmax(1, fmin(sqrt(SPIM_PI / fabs(bend.column[axis].at[axis])),
                                        (double)self->across[axis]));
    peak.significance = atanh(fmin(peak.correlation, 0.99)) * sqrt(independent);
    weigh(self, &way_from_slope, &peak);
    return peak;
}

static spim_status look_at(const spim_overlap_part *part, const spim_peak *peak,
                           const int64_t offset[3], fit *out, spim_error *err)
{
    patch self = {0};
    spim_band band;
    *out = (fit){{{0}}};
    if (!lay_out(part, peak, offset, &self, &band)) return SPIM_OK;
    spim_status status = spim_binned_read(&self.fixed, part->query->fixed, err);
    if (!status) status = spim_binned_read(&self.moving, part->query->moving, err);
    if (!status) status = spim_binned_filter(&self.fixed, &band, err);
    if (!status) status = spim_binned_filter(&self.moving, &band, err);
    if (!status) status = find_mask(&self, err);
    if (!status && self.count > 0 && standardise(&self, self.fixed.at) &&
        standardise(&self, self.moving.at))
        *out = fit_peak(&self);
    free(self.fixed.at);
    free(self.moving.at);
    free(self.mask);
    return status;
}

/* Moves the offset up to the peak that its bins show. */
static spim_status climb(const spim_overlap_part *part, spim_peak *peak, fit *found,
                         spim_error *err)
{
    for (int step = 0; step < MOST_STEPS; step++) {
        int64_t offset[3];
        for (int axis = 0; axis < 3; axis++) offset[axis] = llround(peak->offset.at[axis]);
        SPIM_TRY(look_at(part, peak, offset, found, err));
        for (int axis = 0; axis < 3; axis++)
            peak->offset.at[axis] =
                (double)offset[axis] + found->way.at[axis] * (double)peak->bin[axis];
        if (found->is_near || spim_vec_length(found->way) == 0) break;
    }
    return SPIM_OK;
}

static bool halve_bins(const spim_overlap_part *part, int64_t bin[3])
{
    bool is_finer = false;
    for (int axis = 0; axis < 3 - part->is_projected; axis++) {
        is_finer |= bin[axis] > 1;
        bin[axis] = spim_ceil_div(bin[axis], 2);
    }
    return is_finer;
}

/* Smooth and noisy data tell more in bins than in voxels, so the level with the least error wins.
 * The fit itself is good to a small part of a bin. */
spim_status spim_peak_refine(const spim_overlap_part *part, spim_peak *peak, spim_error *err)
{
    spim_peak level = *peak;
    peak->error = INFINITY;
    do {
        fit found;
        SPIM_TRY(climb(part, &level, &found, err));
        if (found.correlation > 0)
            peak->correlation =
                fmax(peak->significance > 0 ? peak->correlation : 0, found.correlation);
        peak->significance = fmax(peak->significance, found.significance);
        peak->features = fmax(peak->features, found.features);
        double error = found.is_near ? 0 : INFINITY;
        for (int axis = 0; axis < 3; axis++)
            if (part->reach[axis])
                error = fmax(error, hypot(found.errors.at[axis], 0.03) * (double)level.bin[axis]);
        if (error < peak->error) {
            peak->error = error;
            peak->offset = level.offset;
        }
        level.offset = peak->offset;
    } while (halve_bins(part, level.bin));
    return SPIM_OK;
}

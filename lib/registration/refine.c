/* Following a peak of the correlation from coarse bins down to a fraction of a voxel.
 *
 * Each volume moves half the way along its own slopes, by least squares (Lucas and Kanade). That is
 * exact for equal volumes, however the overlap cuts their features. The slopes of one are only ever
 * multiplied by those of the other, so noise does not shorten the way. */
#include <stdlib.h>

#include "registration/peaks.h"

enum { MOST_STEPS = 4, BLOCK = 8 };

/* A cell lies between eight bins. Its terms are their slopes along x, y and z and their mean, in
 * the fixed volume and then in the moving one. */
enum { MEAN = 3, MOVING = 4, TERMS = 8 };

/* Sums over some cells. */
typedef struct {
    float products[TERMS][TERMS], terms[TERMS], count;
} moments;

/* A weighted sum of a cell's terms. */
typedef struct {
    double at[TERMS];
} mixture;

/* The same place in both volumes. */
typedef struct {
    spim_binned fixed, moving;
    int64_t strides[3]; /* 0 for an axis that is held */
    spim_box cells;     /* that the filter leaves */
    /* Once they are centred: */
    moments all, *blocks;
    int64_t block_count;
} patch;

/* The peak, as one patch shows it. Lengths are in bins. */
typedef struct {
    spim_vec way; /* to it, or towards it */
    bool is_near;
    spim_vec errors;
    double correlation, significance, features;
} fit;

/* False if too little overlaps. */
static bool lay_out(const spim_overlap_part *part, const spim_peak *peak, const int64_t offset[3],
                    patch *self, spim_band *band)
{
    const spim_shift_query *query = part->query;
    const spim_box overlap =
        spim_box_meet(spim_box_meet(part->around, spim_source_box(query->fixed.source)),
                      spim_box_moved(spim_source_box(query->moving.source), offset));
    spim_binned *fixed = &self->fixed;
    int64_t searched[3];
    for (int axis = 0; axis < 3; axis++) {
        fixed->size[axis] = spim_max(spim_box_side(overlap, axis), 0) / peak->bin[axis];
        searched[axis] =
            spim_min(fixed->size[axis], spim_box_side(part->overlap, axis) / peak->bin[axis]);
    }
    if (!spim_size_product(fixed->size)) return false;
    /* A mean along fewer axes hides stripes. Those that the search could not see have had no
     * rivals. */
    *band = spim_band_for(searched, 2);
    memcpy(band->smoothings, spim_band_for(fixed->size, 2).smoothings, sizeof band->smoothings);
    while (spim_size_product(fixed->size) > SPIM_PATCH_VOXELS) {
        int64_t *longest = &fixed->size[spim_longest_axis(fixed->size)];
        *longest -= spim_ceil_div(*longest, 8);
    }
    self->moving = *fixed;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t side = fixed->size[axis] * peak->bin[axis], moves = part->reach[axis] > 0;
        fixed->start[axis] = spim_clamp(peak->focus[axis] - side / 2, overlap.start[axis],
                                        overlap.stop[axis] - side);
        self->moving.start[axis] = fixed->start[axis] - offset[axis];
        fixed->bin[axis] = self->moving.bin[axis] = peak->bin[axis];
        self->strides[axis] = moves * spim_binned_index(fixed, axis == 0, axis == 1, axis == 2);
        self->cells.start[axis] = spim_band_reach(band, axis);
        self->cells.stop[axis] = fixed->size[axis] - spim_band_reach(band, axis) - moves;
    }
    return !spim_box_is_empty(self->cells);
}

/* ---- Summing ---- */

static inline void find_terms(const float *at, const int64_t strides[3], float terms[MOVING])
{
    const int64_t x = strides[0], y = strides[1], z = strides[2];
    const float sums[] = {at[x] + at[0], at[y + x] + at[y], at[z + x] + at[z],
                          at[z + y + x] + at[z + y]},
                near = sums[0] + sums[1], far = sums[2] + sums[3];
    terms[0] = (near + far) / 4 - (at[0] + at[y] + (at[z] + at[z + y])) / 2;
    terms[1] = (sums[1] - sums[0] + sums[3] - sums[2]) / 4;
    terms[2] = (far - near) / 4;
    terms[MEAN] = (near + far) / 8;
}

SPIM_WIDE_LOOP static moments sum_cells(const patch *self, spim_box cells)
{
    moments sums = {{{0}}};
    for (int64_t z = cells.start[2]; z < cells.stop[2]; z++)
        for (int64_t y = cells.start[1]; y < cells.stop[1]; y++)
            for (int64_t x = cells.start[0]; x < cells.stop[0]; x++) {
                const int64_t index = spim_binned_index(&self->fixed, x, y, z);
                float terms[TERMS];
                find_terms(self->fixed.at + index, self->strides, terms);
                find_terms(self->moving.at + index, self->strides, terms + MOVING);
                if (isnan(terms[MEAN] + terms[MOVING + MEAN])) continue;
                sums.count++;
                for (int u = 0; u < TERMS; u++) sums.terms[u] += terms[u];
                for (int u = 0; u < TERMS; u++)
                    for (int v = 0; v < TERMS; v++) sums.products[u][v] += terms[u] * terms[v];
            }
    return sums;
}

/* Makes the products those of the terms less their means over the patch. */
static void centre(moments *block, moments *all)
{
    for (int u = 0; u < TERMS; u++)
        for (int v = 0; v < TERMS; v++) {
            const float mean_u = all->terms[u] / all->count, mean_v = all->terms[v] / all->count;
            block->products[u][v] +=
                (block->count * mean_u - block->terms[u]) * mean_v - mean_u * block->terms[v];
            all->products[u][v] += block->products[u][v];
        }
}

static spim_status sum_blocks(patch *self, spim_error *err)
{
    const spim_tiling blocks =
        spim_tiling_from_corner(self->cells, (const int64_t[]){BLOCK, BLOCK, BLOCK});
    self->blocks = malloc((size_t)blocks.count * sizeof *self->blocks);
    if (!self->blocks) return spim_fail_memory(err, "an overlap");
    self->block_count = blocks.count;
    for (int64_t i = 0; i < blocks.count; i++) {
        self->blocks[i] = sum_cells(self, spim_tiling_at(&blocks, i));
        self->all.count += self->blocks[i].count;
        for (int u = 0; u < TERMS; u++) self->all.terms[u] += self->blocks[i].terms[u];
    }
    for (int64_t i = 0; i < blocks.count; i++) centre(&self->blocks[i], &self->all);
    return SPIM_OK;
}

/* ---- Fitting ---- */

static mixture mixed(mixture sum, double share, mixture more)
{
    for (int u = 0; u < TERMS; u++) sum.at[u] += share * more.at[u];
    return sum;
}

static double product_of(const moments *sums, mixture a, mixture b)
{
    double product = 0;
    for (int u = 0; u < TERMS; u++)
        for (int v = 0; v < TERMS; v++) product += a.at[u] * b.at[v] * sums->products[u][v];
    return product;
}

/* One of the two volumes, scaled so that the squares of its values sum to 1. */
typedef struct {
    mixture value, slopes[3];
} volume;

static volume volume_at(const patch *self, int first_term)
{
    const double scale = 1 / sqrt((double)self->all.products[first_term + MEAN][first_term + MEAN]);
    volume own = {{{0}}};
    own.value.at[first_term + MEAN] = scale;
    for (int axis = 0; axis < 3; axis++)
        if (self->strides[axis]) own.slopes[axis].at[first_term + axis] = scale;
    return own;
}

/* The part of a slope that looks like the value itself cannot be told from a change of gain. */
static void allow_for_gain(const moments *all, double correlation, volume *a, volume *b)
{
    for (int axis = 0; axis < 3; axis++) {
        const double share = (product_of(all, a->slopes[axis], b->value) +
                              product_of(all, a->value, b->slopes[axis])) /
                             (2 * correlation);
        a->slopes[axis] = mixed(a->slopes[axis], -share, a->value);
        b->slopes[axis] = mixed(b->slopes[axis], -share, b->value);
    }
}

/* How the correlation falls away from its peak, relative to its height. */
static spim_affine bend_of(const patch *self, double correlation, const volume *a, const volume *b)
{
    spim_affine bend = spim_affine_identity();
    for (int u = 0; u < 3; u++)
        for (int v = 0; v < 3; v++)
            if (self->strides[u] && self->strides[v])
                bend.column[u].at[v] = (product_of(&self->all, a->slopes[u], b->slopes[v]) +
                                        product_of(&self->all, a->slopes[v], b->slopes[u])) /
                                       (2 * correlation);
    return bend;
}

static bool bends_down(const spim_affine *bend)
{
    const spim_vec *column = bend->column, normal = spim_vec_cross(column[0], column[1]);
    return column[0].at[0] > 0 && normal.at[2] > 0 && spim_vec_dot(normal, column[2]) > 0;
}

/* What some cells add to the correlation's slope. */
static spim_vec pull_of(const moments *sums, const volume *a, const volume *b)
{
    const mixture difference = mixed(b->value, -1, a->value);
    spim_vec pull;
    for (int axis = 0; axis < 3; axis++)
        pull.at[axis] =
            product_of(sums, difference, mixed(a->slopes[axis], 1, b->slopes[axis])) / 2;
    return pull;
}

/* Blocks are taken as independent witnesses, whose scatter tells the error. */
static void weigh(const patch *self, const volume *a, const volume *b,
                  const spim_affine *way_from_pull, fit *peak)
{
    double sum = 0, squares = 0;
    spim_vec scatter = {{0}};
    for (const moments *block = self->blocks; block < self->blocks + self->block_count; block++) {
        const double product = product_of(block, a->value, b->value);
        const spim_vec way = spim_affine_direction(way_from_pull, pull_of(block, a, b));
        sum += product;
        squares += product * product;
        for (int axis = 0; axis < 3; axis++) scatter.at[axis] += way.at[axis] * way.at[axis];
    }
    peak->features = sum * sum / squares;
    for (int axis = 0; axis < 3; axis++) peak->errors.at[axis] = sqrt(scatter.at[axis]) / sum;
}

/* The cells within a peak's width are as one. */
static double independent_cells(const patch *self, const spim_affine *bend)
{
    double count = self->all.count;
    for (int axis = 0; axis < 3; axis++)
        count /= fmax(1, fmin(sqrt(SPIM_PI / fabs(bend->column[axis].at[axis])),
                              (double)spim_box_side(self->cells, axis)));
    return count;
}

static fit fit_peak(const patch *self)
{
    const moments *all = &self->all;
    volume a = volume_at(self, 0), b = volume_at(self, MOVING);
    const double correlation = product_of(all, a.value, b.value);
    fit peak = {{{0}}};
    if (!(correlation > 0 && isfinite(correlation))) return peak;
    allow_for_gain(all, correlation, &a, &b);
    const spim_affine bend = bend_of(self, correlation, &a, &b);
    spim_affine way_from_pull = spim_affine_identity();
    if (bends_down(&bend) && spim_affine_invert(&bend, &way_from_pull)) {
        const spim_vec way = spim_affine_direction(
            &way_from_pull, spim_vec_scale(pull_of(all, &a, &b), 1 / correlation));
        const double far = fmax(fmax(fabs(way.at[0]), fabs(way.at[1])), fabs(way.at[2]));
        peak.is_near = far <= 0.7;
        peak.way = spim_vec_scale(way, fmin(1, 1.5 / far));
    }
    for (int axis = 0; axis < 3 && peak.is_near; axis++) {
        a.value = mixed(a.value, peak.way.at[axis] / 2, a.slopes[axis]);
        b.value = mixed(b.value, -peak.way.at[axis] / 2, b.slopes[axis]);
    }
    peak.correlation =
        fmin(1, product_of(all, a.value, b.value) /
                    sqrt(product_of(all, a.value, a.value) * product_of(all, b.value, b.value)));
    peak.significance = atanh(fmin(peak.correlation, 0.99)) * sqrt(independent_cells(self, &bend));
    weigh(self, &a, &b, &way_from_pull, &peak);
    return peak;
}

/* ---- From coarse to fine ---- */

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
    if (!status) status = sum_blocks(&self, err);
    if (!status) *out = fit_peak(&self);
    free(self.fixed.at);
    free(self.moving.at);
    free(self.blocks);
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
        /* Finer bins see less of the field, and may follow a cell that moves by itself. */
        const bool strays = part->query->is_later &&
                            spim_vec_length(spim_vec_sub(level.offset, peak->offset)) > peak->error;
        if (error < peak->error && !strays) {
            peak->error = error;
            peak->offset = level.offset;
        }
        level.offset = peak->offset;
    } while (halve_bins(part, level.bin));
    return SPIM_OK;
}

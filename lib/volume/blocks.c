#include "volume/blocks.h"

#include <string.h>

spim_box spim_blocks_covering(spim_box voxels, const int64_t factors[3])
{
    for (int axis = 0; axis < 3; axis++) {
        voxels.start[axis] /= factors[axis];
        voxels.stop[axis] = spim_ceil_div(voxels.stop[axis], factors[axis]);
    }
    return voxels;
}

spim_box spim_voxels_within(spim_box blocks, const int64_t factors[3], spim_box crop)
{
    for (int axis = 0; axis < 3; axis++) {
        crop.start[axis] = spim_max(crop.start[axis], blocks.start[axis] * factors[axis]);
        crop.stop[axis] = spim_min(crop.stop[axis], blocks.stop[axis] * factors[axis]);
    }
    return crop;
}

/* A mean keeps a row of sums and a row of counts, as doubles. An extreme keeps one row of floats,
 * negated for a minimum. */
uint64_t spim_block_fold_bytes(spim_keep keep, int64_t columns)
{
    return (uint64_t)columns * (spim_keep_is_extreme(keep) ? sizeof(float) : 2 * sizeof(double));
}

static float sign_of(spim_keep keep)
{
    return keep == SPIM_KEEP_MIN ? -1.0F : 1.0F;
}

void spim_block_fold_begin(spim_block_fold fold)
{
    if (!spim_keep_is_extreme(fold.keep))
        memset(fold.memory, 0, spim_block_fold_bytes(fold.keep, fold.columns));
    else
        for (int64_t x = 0; x < fold.columns; x++) ((float *)fold.memory)[x] = -INFINITY;
}

SPIM_WIDE_LOOP static void add_to_sums(double *restrict sums, double *restrict counts,
                                       const float *restrict row, int64_t columns)
{
    for (int64_t x = 0; x < columns; x++) {
        float present = isnan(row[x]) ? 0.0F : 1.0F, value = isnan(row[x]) ? 0.0F : row[x];
        sums[x] += value;
        counts[x] += present;
    }
}

SPIM_WIDE_LOOP static void add_to_peaks(float *restrict peaks, const float *restrict row,
                                        float sign, int64_t columns)
{
    for (int64_t x = 0; x < columns; x++)
        peaks[x] = sign * row[x] > peaks[x] ? sign * row[x] : peaks[x];
}

void spim_block_fold_add(spim_block_fold fold, const float *row)
{
    if (!spim_keep_is_extreme(fold.keep))
        add_to_sums(fold.memory, (double *)fold.memory + fold.columns, row, fold.columns);
    else
        add_to_peaks(fold.memory, row, sign_of(fold.keep), fold.columns);
}

static float mean_of(spim_block_fold fold, int64_t from, int64_t to)
{
    const double *sums = fold.memory, *counts = sums + fold.columns;
    double sum = 0, count = 0;
    for (int64_t x = from; x < to; x++) {
        sum += sums[x];
        count += counts[x];
    }
    if (count == 0) return NAN;
    return (float)(sum /
                   (fold.keep == SPIM_KEEP_TOTAL ? (double)(fold.rows * (to - from)) : count));
}

static float extreme_of(spim_block_fold fold, int64_t from, int64_t to)
{
    const float *peaks = fold.memory;
    float peak = -INFINITY;
    for (int64_t x = from; x < to; x++) peak = peaks[x] > peak ? peaks[x] : peak;
    return peak > -INFINITY ? sign_of(fold.keep) * peak : NAN;
}

void spim_block_fold_end(spim_block_fold fold, int64_t factor, float *blocks)
{
    for (int64_t start = -(fold.first_x % factor); start < fold.columns; start += factor) {
        int64_t from = spim_max(start, 0), to = spim_min(start + factor, fold.columns);
        *blocks++ = (spim_keep_is_extreme(fold.keep) ? extreme_of : mean_of)(fold, from, to);
    }
}

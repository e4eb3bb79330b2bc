#include "volume/statistics.h"

#include <stdlib.h>

static void fill(float *values, int64_t count, float value)
{
    for (int64_t i = 0; i < count; i++) values[i] = value;
}

spim_status spim_statistics_init(spim_statistics *statistics, spim_box box, spim_error *err)
{
    *statistics = (spim_statistics){.min = INFINITY, .max = -INFINITY, .box = box};
    do {
        statistics->stride++;
        statistics->width = spim_ceil_div(spim_box_side(box, 0), statistics->stride);
        statistics->height = spim_ceil_div(spim_box_side(box, 1), statistics->stride);
    } while (statistics->width * statistics->height > SPIM_MOST_PEAKS);
    statistics->peaks = malloc((size_t)(statistics->width * statistics->height) * sizeof(float));
    if (!statistics->peaks) return spim_fail_memory(err, "a projection");
    fill(statistics->peaks, statistics->width * statistics->height, -INFINITY);
    return SPIM_OK;
}

void spim_statistics_clear(spim_statistics *statistics)
{
    free(statistics->peaks);
    *statistics = (spim_statistics){0};
}

uint64_t spim_statistics_band_floats(const spim_statistics *statistics, int64_t source_rows)
{
    return (uint64_t)(2 * spim_box_side(statistics->box, 0) +
                      spim_ceil_div(source_rows, statistics->stride) * statistics->width);
}

spim_statistics_band spim_statistics_band_begin(const spim_statistics *statistics,
                                                spim_box source_box, float *memory)
{
    int64_t columns = spim_box_side(statistics->box, 0), top = statistics->box.start[1];
    spim_statistics_band band = {.statistics = statistics};
    band.first_row = spim_ceil_div(source_box.start[1] - top, statistics->stride);
    band.rows = spim_ceil_div(source_box.stop[1] - top, statistics->stride) - band.first_row;
    band.lows = memory;
    band.highs = band.lows + columns;
    band.peaks = band.highs + columns;
    fill(band.lows, columns, INFINITY);
    fill(band.highs, columns + band.rows * statistics->width, -INFINITY);
    return band;
}

/* Extremes are kept column by column, because that vectorises and a running one does not. */
SPIM_WIDE_LOOP static bool widen(float *restrict lows, float *restrict highs,
                                 const float *restrict row, int64_t count)
{
    int gaps = 0;
    for (int64_t x = 0; x < count; x++) {
        lows[x] = row[x] < lows[x] ? row[x] : lows[x];
        highs[x] = row[x] > highs[x] ? row[x] : highs[x];
        gaps |= isnan(row[x]);
    }
    return gaps;
}

bool spim_statistics_band_add(spim_statistics_band *band, int64_t y, const float *row)
{
    const spim_statistics *statistics = band->statistics;
    int64_t columns = spim_box_side(statistics->box, 0), stride = statistics->stride;
    y -= statistics->box.start[1];
    float *peaks =
        band->peaks + (y / stride - band->first_row) * statistics->width * (y % stride == 0);
    const bool has_gaps = widen(band->lows, stride == 1 ? peaks : band->highs, row, columns);
    band->has_gaps |= has_gaps;
    if (stride == 1 || y % stride) return has_gaps;
    for (int64_t x = 0; x < statistics->width; x++)
        peaks[x] = row[x * stride] > peaks[x] ? row[x * stride] : peaks[x];
    return has_gaps;
}

SPIM_WIDE_LOOP static void raise_all(float *restrict peaks, const float *restrict more,
                                     int64_t count)
{
    for (int64_t x = 0; x < count; x++) peaks[x] = more[x] > peaks[x] ? more[x] : peaks[x];
}

void spim_statistics_merge(spim_statistics *statistics, const spim_statistics_band *band,
                           spim_lock *rows_lock, spim_lock *range_lock)
{
    float min = INFINITY, max = -INFINITY;
    for (int64_t y = 0; y < band->rows; y++)
        raise_all(band->highs, band->peaks + y * statistics->width, statistics->width);
    for (int64_t x = 0; x < spim_box_side(statistics->box, 0); x++) {
        min = band->lows[x] < min ? band->lows[x] : min;
        max = band->highs[x] > max ? band->highs[x] : max;
    }
    spim_lock_take(rows_lock);
    raise_all(statistics->peaks + band->first_row * statistics->width, band->peaks,
              band->rows * statistics->width);
    spim_lock_give(rows_lock);
    spim_lock_take(range_lock);
    statistics->min = fminf(min, statistics->min);
    statistics->max = fmaxf(max, statistics->max);
    statistics->has_gaps |= band->has_gaps;
    statistics->overflows |= band->overflows;
    spim_lock_give(range_lock);
}

void spim_statistics_add_peaks(spim_statistics *all, const spim_statistics *part)
{
    int64_t first[2], count[2], skipped[2], step = all->stride / part->stride;
    for (int axis = 0; axis < 2; axis++) {
        int64_t from = part->box.start[axis] - all->box.start[axis];
        first[axis] = spim_ceil_div(from, all->stride);
        count[axis] =
            spim_ceil_div(part->box.stop[axis] - all->box.start[axis], all->stride) - first[axis];
        skipped[axis] = first[axis] * all->stride - from;
    }
    for (int64_t y = 0; y < count[1]; y++) {
        float *peaks = all->peaks + (first[1] + y) * all->width + first[0];
        const float *more = part->peaks + (skipped[1] + y * step) * part->width + skipped[0];
        if (step == 1) raise_all(peaks, more, count[0]);
        for (int64_t x = 0; x < count[0] && step > 1; x++)
            peaks[x] = fmaxf(more[x * step], peaks[x]);
    }
}

int64_t spim_statistics_thinning(const spim_statistics *statistics, int instances)
{
    int64_t step = 1, most = spim_max(SPIM_MOST_JOINT_PEAKS / instances, 1);
    while (instances > 1 &&
           spim_ceil_div(statistics->width, step) * spim_ceil_div(statistics->height, step) > most)
        step++;
    return step;
}

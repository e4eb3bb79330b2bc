#include "volume/survey.h"

#include <stdlib.h>

static void fill(float *values, int64_t count, float value)
{
    for (int64_t i = 0; i < count; i++) values[i] = value;
}

spim_status spim_survey_init(spim_survey *survey, spim_box box, spim_error *err)
{
    *survey = (spim_survey){.min = INFINITY, .max = -INFINITY, .box = box};
    do {
        survey->stride++;
        survey->width = spim_ceil_div(spim_box_side(box, 0), survey->stride);
        survey->height = spim_ceil_div(spim_box_side(box, 1), survey->stride);
    } while (survey->width * survey->height > SPIM_MOST_PEAKS);
    survey->peaks = malloc((size_t)(survey->width * survey->height) * sizeof(float));
    if (!survey->peaks) return spim_fail_memory(err, "a projection");
    fill(survey->peaks, survey->width * survey->height, -INFINITY);
    return SPIM_OK;
}

void spim_survey_clear(spim_survey *survey)
{
    free(survey->peaks);
    *survey = (spim_survey){0};
}

uint64_t spim_survey_band_floats(const spim_survey *survey, int64_t source_rows)
{
    return (uint64_t)(2 * spim_box_side(survey->box, 0) +
                      spim_ceil_div(source_rows, survey->stride) * survey->width);
}

spim_survey_band spim_survey_band_begin(const spim_survey *survey, spim_box source_box,
                                        float *memory)
{
    int64_t columns = spim_box_side(survey->box, 0), top = survey->box.start[1];
    spim_survey_band band = {.survey = survey};
    band.first_row = spim_ceil_div(source_box.start[1] - top, survey->stride);
    band.rows = spim_ceil_div(source_box.stop[1] - top, survey->stride) - band.first_row;
    band.lows = memory;
    band.highs = band.lows + columns;
    band.peaks = band.highs + columns;
    fill(band.lows, columns, INFINITY);
    fill(band.highs, columns + band.rows * survey->width, -INFINITY);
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

bool spim_survey_band_add(spim_survey_band *band, int64_t y, const float *row)
{
    const spim_survey *survey = band->survey;
    int64_t columns = spim_box_side(survey->box, 0), stride = survey->stride;
    y -= survey->box.start[1];
    float *peaks = band->peaks + (y / stride - band->first_row) * survey->width * (y % stride == 0);
    const bool has_gaps = widen(band->lows, stride == 1 ? peaks : band->highs, row, columns);
    band->has_gaps |= has_gaps;
    if (stride == 1 || y % stride) return has_gaps;
    for (int64_t x = 0; x < survey->width; x++)
        peaks[x] = row[x * stride] > peaks[x] ? row[x * stride] : peaks[x];
    return has_gaps;
}

SPIM_WIDE_LOOP static void raise_all(float *restrict peaks, const float *restrict more,
                                     int64_t count)
{
    for (int64_t x = 0; x < count; x++) peaks[x] = more[x] > peaks[x] ? more[x] : peaks[x];
}

void spim_survey_merge(spim_survey *survey, const spim_survey_band *band, spim_lock *rows_lock,
                       spim_lock *range_lock)
{
    float min = INFINITY, max = -INFINITY;
    for (int64_t y = 0; y < band->rows; y++)
        raise_all(band->highs, band->peaks + y * survey->width, survey->width);
    for (int64_t x = 0; x < spim_box_side(survey->box, 0); x++) {
        min = band->lows[x] < min ? band->lows[x] : min;
        max = band->highs[x] > max ? band->highs[x] : max;
    }
    spim_lock_take(rows_lock);
    raise_all(survey->peaks + band->first_row * survey->width, band->peaks,
              band->rows * survey->width);
    spim_lock_give(rows_lock);
    spim_lock_take(range_lock);
    survey->min = fminf(min, survey->min);
    survey->max = fmaxf(max, survey->max);
    survey->has_gaps |= band->has_gaps;
    survey->overflows |= band->overflows;
    spim_lock_give(range_lock);
}

void spim_survey_add_peaks(spim_survey *all, const spim_survey *part)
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

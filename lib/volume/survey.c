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

void spim_survey_band_add(spim_survey_band *band, int64_t y, const float *row)
{
    const spim_survey *survey = band->survey;
    int64_t columns = spim_box_side(survey->box, 0), stride = survey->stride;
    y -= survey->box.start[1];
    float *peaks = band->peaks + (y / stride - band->first_row) * survey->width * (y % stride == 0);
    band->has_gaps |= widen(band->lows, stride == 1 ? peaks : band->highs, row, columns);
    if (stride == 1 || y % stride) return;
    for (int64_t x = 0; x < survey->width; x++)
        peaks[x] = row[x * stride] > peaks[x] ? row[x * stride] : peaks[x];
}

void spim_survey_merge(spim_survey *survey, const spim_survey_band *band)
{
    float min = survey->min, max = survey->max;
    for (int64_t x = 0; x < spim_box_side(survey->box, 0); x++) {
        min = band->lows[x] < min ? band->lows[x] : min;
        max = band->highs[x] > max ? band->highs[x] : max;
    }
    float *peaks = survey->peaks + band->first_row * survey->width;
    for (int64_t i = 0; i < band->rows * survey->width; i++) {
        peaks[i] = band->peaks[i] > peaks[i] ? band->peaks[i] : peaks[i];
        max = peaks[i] > max ? peaks[i] : max;
    }
    survey->min = min;
    survey->max = max;
    survey->has_gaps |= band->has_gaps;
}

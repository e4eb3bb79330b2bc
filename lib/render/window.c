#include "render/window.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "base/percentile.h"

static const double automatic_percent[2] = {1, 99.9};

enum { OVERLAP_SIDE = 256, MOST_PEAKS_OF_SERIES = 1 << 22 };
#define UNCLIPPED_PERCENT 99.7

/* Digits past the seventh mean nothing beside the window's width, and clutter reports. */
static void tidy(double window[2], const spim_shown *shown)
{
    double width = window[1] - window[0];
    for (int end = 0; end < 2; end++) {
        double rounded = spim_round_to_digits(window[end], 7);
        if (shown->window[end].kind != SPIM_ATOM_NUMBER &&
            fabs(rounded - window[end]) < 1e-5 * width)
            window[end] = rounded;
        window[end] = fmax(fmin(window[end], FLT_MAX), -FLT_MAX);
    }
}

/* Replaces the ends that are not given, unless the window is already open. */
static void fall_back(double window[2], const spim_shown *shown, double low, double high)
{
    if (window[0] < window[1]) return;
    if (shown->window[0].kind != SPIM_ATOM_NUMBER) window[0] = low;
    if (shown->window[1].kind != SPIM_ATOM_NUMBER) window[1] = high;
}

/* A few bright structures can leave the tissue around them all but black. Tissue here is a median
 * that stands well above the dark level, and at a fiftieth of the window or more. The high end then
 * comes down until the median shows at an eighth, or 1% of the picture saturates. */
static void lift_dim_tissue(double window[2], const float *values, size_t count)
{
    double median = spim_percentile(values, count, 50), rise = median - window[0];
    double width = window[1] - window[0];
    if (rise > 3 * fabs(window[0]) && rise >= width / 50 && rise < width / 16)
        window[1] = fmax(window[0] + 8 * rise, spim_percentile(values, count, 99));
}

static bool is_automatic(const spim_shown *shown)
{
    return shown->window[0].kind == SPIM_ATOM_OPEN && shown->window[1].kind == SPIM_ATOM_OPEN;
}

void spim_window_from_values(const spim_shown *shown, const spim_survey *survey,
                             const float *values, size_t count, double window[2])
{
    for (int end = 0; end < 2; end++) {
        spim_atom asked = shown->window[end];
        if (asked.kind == SPIM_ATOM_OPEN) asked.number = automatic_percent[end];
        window[end] = asked.kind == SPIM_ATOM_NUMBER ? asked.number
                                                     : spim_percentile(values, count, asked.number);
    }
    if (is_automatic(shown)) lift_dim_tissue(window, values, count);

    /* Where the ends meet: the full range, of the result and then of the volume. */
    if (!(window[0] < window[1]) && spim_mode_windows_itself(shown->mode))
        fall_back(window, shown, spim_percentile(values, count, 0),
                  spim_percentile(values, count, 100));
    if (shown->mode != SPIM_MODE_SUM && survey) fall_back(window, shown, survey->min, survey->max);

    /* All is one value. It shows as full, unless it is 0 or the given low end hides it. */
    bool low_is_given = shown->window[0].kind == SPIM_ATOM_NUMBER;
    double value = low_is_given ? window[0] : window[1];
    if (!isfinite(value)) value = 0;
    double width = value == 0 ? 1 : fabs(value);
    bool upwards = low_is_given || (value == 0 && shown->window[1].kind != SPIM_ATOM_NUMBER);
    fall_back(window, shown, upwards ? value : value - width, upwards ? value + width : value);
    tidy(window, shown);
}

static bool shares_headroom(const spim_shown *shown)
{
    bool glows = shown->mode == SPIM_MODE_MAX || shown->mode == SPIM_MODE_ATTENUATED ||
                 shown->mode == SPIM_MODE_BLEND;
    return glows && is_automatic(shown);
}

/* Adds a channel's maximum along z, in colour, to a small picture of the cropped box. */
static void add_thumbnail(const spim_shown *shown, const spim_surveyed *surveyed,
                          const double window[2], spim_bounds box, float (*sums)[3])
{
    spim_affine voxel_from_world;
    const spim_survey *survey = surveyed->survey;
    spim_affine_invert(&surveyed->world_from_voxel, &voxel_from_world);
    for (int i = 0; i < OVERLAP_SIDE * OVERLAP_SIDE && survey; i++) {
        const int pixel[2] = {i % OVERLAP_SIDE, i / OVERLAP_SIDE};
        spim_vec point = spim_bounds_middle(box);
        for (int axis = 0; axis < 2; axis++)
            point.at[axis] = box.low.at[axis] + (pixel[axis] + 0.5) / OVERLAP_SIDE *
                                                    (box.high.at[axis] - box.low.at[axis]);
        point = spim_affine_point(&voxel_from_world, point);
        double x = (point.at[0] - (double)survey->box.start[0]) / (double)survey->stride;
        double y = (point.at[1] - (double)survey->box.start[1]) / (double)survey->stride;
        if (!(x >= 0 && x < (double)survey->width && y >= 0 && y < (double)survey->height))
            continue;
        double n = (survey->peaks[(int64_t)y * survey->width + (int64_t)x] - window[0]) /
                   (window[1] - window[0]);
        for (int part = 0; part < 3 && n > 0; part++)
            sums[i][part] += (float)fmin(n, 1) * shown->color.rgb[part];
    }
}

/* Widens the automatic windows together, until the sum of their colours rarely clips. */
static spim_status leave_headroom(const spim_layout *layout, const spim_surveyed *surveys,
                                  double (*windows)[2], spim_error *err)
{
    int sharing = 0;
    for (int c = 0; c < layout->count; c++) sharing += shares_headroom(&layout->channels[c]);
    if (sharing < 2) return SPIM_OK;

    const size_t pixels = (size_t)OVERLAP_SIDE * OVERLAP_SIDE;
    float(*sums)[3] = calloc(pixels, sizeof *sums);
    if (!sums) return spim_fail_memory(err, "a projection");
    for (int c = 0; c < layout->count; c++)
        if (shares_headroom(&layout->channels[c]))
            add_thumbnail(&layout->channels[c], &surveys[c], windows[c], layout->world.cropped,
                          sums);
    float *brightest = sums[0];
    for (size_t i = 0; i < pixels; i++)
        brightest[i] = fmaxf(fmaxf(sums[i][0], sums[i][1]), sums[i][2]);
    double excess = spim_percentile(brightest, pixels, UNCLIPPED_PERCENT);
    free(sums);

    for (int c = 0; c < layout->count && excess > 1; c++) {
        if (!shares_headroom(&layout->channels[c])) continue;
        windows[c][1] = windows[c][0] + excess * (windows[c][1] - windows[c][0]);
        tidy(windows[c], &layout->channels[c]);
    }
    return SPIM_OK;
}

static uint64_t key_of(const spim_layout *layout, const spim_surveyed *surveys)
{
    uint64_t key = spim_hash(0, &layout->count, sizeof layout->count);
    for (int c = 0; c < spim_layout_pieces(layout); c++) {
        const spim_shown *shown = &layout->channels[c];
        const double facts[] = {(double)surveys[c].serial, shown->mode,
                                shown->window[0].kind,     shown->window[0].number,
                                shown->window[1].kind,     shown->window[1].number};
        key = spim_hash(key, facts, sizeof facts);
        key = spim_hash(key, shown->color.rgb, sizeof shown->color.rgb);
        key = spim_hash(key, &surveys[c].world_from_voxel, sizeof surveys[c].world_from_voxel);
    }
    return key;
}

int64_t spim_survey_thinning(const spim_survey *survey, int series)
{
    int64_t step = 1, most = spim_max(MOST_PEAKS_OF_SERIES / series, 1);
    while (series > 1 &&
           spim_ceil_div(survey->width, step) * spim_ceil_div(survey->height, step) > most)
        step++;
    return step;
}

/* The peaks of all series of a channel, in one row. */
static spim_status join_series(const spim_layout *layout, const spim_surveyed *surveys, int channel,
                               spim_survey *all, spim_error *err)
{
    *all = (spim_survey){.min = INFINITY, .max = -INFINITY, .height = 1};
    all->peaks = malloc((size_t)spim_max(MOST_PEAKS_OF_SERIES, layout->series) * sizeof(float));
    if (!all->peaks) return spim_fail_memory(err, "a projection");
    for (int piece = channel; piece < spim_layout_pieces(layout); piece += layout->count) {
        const spim_survey *survey = surveys[piece].survey;
        if (!survey) continue;
        all->min = fminf(all->min, survey->min);
        all->max = fmaxf(all->max, survey->max);
        int64_t step = spim_survey_thinning(survey, layout->series);
        for (int64_t y = 0; y < survey->height; y += step)
            for (int64_t x = 0; x < survey->width; x += step)
                all->peaks[all->width++] = survey->peaks[y * survey->width + x];
    }
    return SPIM_OK;
}

static spim_status window_of(const spim_layout *layout, const spim_surveyed *surveys, int channel,
                             double window[2], spim_error *err)
{
    const spim_shown *shown = &layout->channels[channel];
    const spim_survey *survey = surveys[channel].survey;
    spim_survey joined = {0};
    if (layout->series > 1 || !survey) {
        SPIM_TRY(join_series(layout, surveys, channel, &joined, err));
        survey = &joined;
    }
    int64_t count = spim_mode_windows_itself(shown->mode) ? 0 : survey->width * survey->height;
    spim_window_from_values(shown, survey, survey->peaks, (size_t)count, window);
    spim_survey_clear(&joined);
    return SPIM_OK;
}

spim_status spim_windows_from_surveys(const spim_layout *layout, const spim_surveyed *surveys,
                                      spim_window_cache *cache, double (*windows)[2],
                                      spim_error *err)
{
    uint64_t key = key_of(layout, surveys);
    if (key != cache->key) {
        cache->key = 0;
        for (int c = 0; c < layout->count; c++)
            SPIM_TRY(window_of(layout, surveys, c, cache->windows[c], err));
        SPIM_TRY(leave_headroom(layout, surveys, cache->windows, err));
        cache->key = key;
    }
    memcpy(windows, cache->windows, (size_t)layout->count * sizeof *windows);
    return SPIM_OK;
}

#include "render/window.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "math/foreground.h"
#include "math/percentile.h"
#include "scene/contrast.h"

static const double automatic_percent[2] = {1, 99.9};

enum { MOST_PIXELS = 1 << 19 };
/* The share of the full extinction that the background may have: a tenth over the whole box. */
#define LIT_HAZE 1.5e-4
#define UNCLIPPED_PERCENT 99.7

/* Digits past the seventh mean nothing beside the window's width, and clutter reports. */
static void tidy(double window[2], const spim_channel_desc *channel)
{
    double width = window[1] - window[0];
    for (int end = 0; end < 2; end++) {
        double rounded = spim_round_to_digits(window[end], 7);
        if (channel->window[end].kind != SPIM_ATOM_NUMBER &&
            fabs(rounded - window[end]) < 1e-5 * width)
            window[end] = rounded;
        window[end] = fmax(fmin(window[end], FLT_MAX), -FLT_MAX);
    }
}

/* Replaces the ends that are not given, unless the window is already open. */
static void fall_back(double window[2], const spim_channel_desc *channel, double low, double high)
{
    if (window[0] < window[1]) return;
    if (channel->window[0].kind != SPIM_ATOM_NUMBER) window[0] = low;
    if (channel->window[1].kind != SPIM_ATOM_NUMBER) window[1] = high;
}

static void window_from_values(const spim_channel_desc *channel, const spim_statistics *statistics,
                               spim_projection picture, double window[2], double percentiles[2])
{
    const float *values = picture.values;
    const size_t count = (size_t)(picture.width * picture.height);
    double found[] = {automatic_percent[0], automatic_percent[1]};
    for (int end = 0; end < 2; end++)
        if (channel->window[end].kind == SPIM_ATOM_PERCENT)
            found[end] = channel->window[end].number;
    if (!spim_window_is_given(channel)) spim_percentiles(values, count, found, SPIM_COUNT(found));
    for (int end = 0; end < 2; end++) {
        const spim_atom *asked = &channel->window[end];
        window[end] = percentiles[end] =
            asked->kind == SPIM_ATOM_NUMBER ? asked->number : found[end];
    }

    /* Where the ends meet: the full range, of the result and then of the volume. */
    if (!(window[0] < window[1]) && channel->mode->window_from_film)
        fall_back(window, channel, spim_percentile(values, count, 0),
                  spim_percentile(values, count, 100));
    if (!channel->mode->adds_up && statistics)
        fall_back(window, channel, statistics->min, statistics->max);

    if (spim_window_is_automatic(channel))
        spim_contrast_show_specimen(channel, picture, percentiles[1], window);

    /* All is one value. It shows as full, unless it is 0 or the given low end hides it. */
    bool low_is_given = channel->window[0].kind == SPIM_ATOM_NUMBER;
    double value = low_is_given ? window[0] : window[1];
    if (!isfinite(value)) value = -channel->offset;
    const bool is_zero = value == -channel->offset;
    double width = is_zero ? 1 : fabs(value + channel->offset);
    bool upwards = low_is_given || (is_zero && channel->window[1].kind != SPIM_ATOM_NUMBER);
    fall_back(window, channel, upwards ? value : value - width, upwards ? value + width : value);
    tidy(window, channel);
    if (count) spim_contrast_prefer_saved(channel, picture, window);
}

void spim_window_from_film(const spim_channel_desc *channel, const spim_statistics *statistics,
                           spim_host_layers *film, double window[2], double percentiles[2],
                           float *thumbnail)
{
    /* The golden ratio keeps step with no row. */
    for (uint32_t i = 0, place = 0; i < SPIM_THUMBNAIL_PIXELS && thumbnail;
         i++, place += 2654435769U)
        thumbnail[i] = film->data[((uint64_t)place * film->plane) >> 32];
    const size_t step = (size_t)spim_ceil_div((int64_t)film->plane, MOST_PIXELS);
    size_t count = step > 1 ? 0 : film->plane;
    for (size_t at = 0; at < film->plane && step > 1; at += step * film->row, count += film->row)
        memmove(film->data + count, film->data + at, film->row * sizeof(float));
    const spim_projection picture = {film->data, (int64_t)film->row, (int64_t)(count / film->row)};
    window_from_values(channel, statistics, picture, window, percentiles);
}

/* Depths that add up past white would stand for none, so there even a saved window gives way. */
static bool shares_headroom(const spim_channel_desc *channel, bool from_films,
                            const double window[2])
{
    if (channel->mode->window_from_film != from_films || channel->mode->shares_ray ||
        !spim_window_is_automatic(channel))
        return false;
    return channel->mode->shows == SPIM_SHOWS_DEPTH ||
           (channel->mode->shows == SPIM_SHOWS_BRIGHTNESS &&
            (channel->color_image || !spim_contrast_is_saved(channel, window)));
}

/* Of a channel's maximum along z, within the cropped box. */
static void make_thumbnail(const spim_known *known, spim_bounds box, float *thumbnail)
{
    spim_affine voxel_from_world;
    const spim_statistics *statistics = known->statistics;
    spim_affine_invert(&known->world_from_voxel, &voxel_from_world);
    for (int i = 0; i < SPIM_THUMBNAIL_PIXELS; i++) {
        thumbnail[i] = NAN;
        if (!statistics) continue;
        const int pixel[2] = {i % SPIM_THUMBNAIL_SIDE, i / SPIM_THUMBNAIL_SIDE};
        spim_vec point = spim_bounds_middle(box);
        for (int axis = 0; axis < 2; axis++)
            point.at[axis] = box.low.at[axis] + (pixel[axis] + 0.5) / SPIM_THUMBNAIL_SIDE *
                                                    (box.high.at[axis] - box.low.at[axis]);
        point = spim_affine_point(&voxel_from_world, point);
        double x = (point.at[0] - (double)statistics->box.start[0]) / (double)statistics->stride;
        double y = (point.at[1] - (double)statistics->box.start[1]) / (double)statistics->stride;
        if (x >= 0 && x < (double)statistics->width && y >= 0 && y < (double)statistics->height)
            thumbnail[i] = statistics->peaks[(int64_t)y * statistics->width + (int64_t)x];
    }
}

static void add_in_color(const spim_channel_desc *channel, const float *thumbnail,
                         const double window[2], float (*sums)[3])
{
    const double scale = 1 / (window[1] - window[0]);
    const float *rgb =
        channel->mode->shows == SPIM_SHOWS_DEPTH ? (const float[]){1, 1, 1} : channel->color.rgb;
    for (int i = 0; i < SPIM_THUMBNAIL_PIXELS; i++) {
        const double n = (thumbnail[i] - window[0]) * scale;
        for (int part = 0; part < 3 && n > 0; part++)
            sums[i][part] += (float)(n < 1 ? n : 1) * rgb[part];
    }
}

/* The windows widen together, until the sum of their colours rarely clips. */
static spim_status share_headroom(const spim_render_desc *desc, bool from_films,
                                  spim_thumbnail *thumbnails, double (*windows)[2], spim_error *err)
{
    spim_contrast_keep_hues(desc, from_films, windows);
    int sharing[SPIM_MAX_SHOWN], count = 0;
    for (int c = 0; c < desc->data_count; c++)
        if (shares_headroom(&desc->channels[c], from_films, windows[c])) sharing[count++] = c;
    if (count < 2) return SPIM_OK;

    float(*sums)[3] = calloc(SPIM_THUMBNAIL_PIXELS, sizeof *sums);
    if (!sums) return spim_fail_memory(err, "a projection");
    for (const int *c = sharing; c < sharing + count; c++)
        add_in_color(&desc->channels[*c], thumbnails[*c], windows[*c], sums);
    float *brightest = sums[0];
    for (size_t i = 0; i < SPIM_THUMBNAIL_PIXELS; i++)
        brightest[i] = fmaxf(fmaxf(sums[i][0], sums[i][1]), sums[i][2]);
    double excess = spim_percentile(brightest, SPIM_THUMBNAIL_PIXELS, UNCLIPPED_PERCENT);
    free(sums);

    for (const int *c = sharing; c < sharing + count && excess > 1; c++) {
        windows[*c][1] = windows[*c][0] + excess * (windows[*c][1] - windows[*c][0]);
        tidy(windows[*c], &desc->channels[*c]);
    }
    return SPIM_OK;
}

spim_status spim_windows_balance(const spim_render_desc *desc, bool from_films,
                                 spim_thumbnail *thumbnails, double (*windows)[2], spim_error *err)
{
    SPIM_TRY(share_headroom(desc, from_films, thumbnails, windows, err));
    for (int c = desc->data_count; c < desc->channel_count; c++) {
        const spim_channel_desc *own = &desc->channels[c];
        for (int end = 0; end < 2 && own->repeats_owner; end++)
            windows[c][end] =
                windows[own->owner][end] + desc->channels[own->owner].offset - own->offset;
    }
    return SPIM_OK;
}

static spim_status balance_by_statistics(const spim_render_desc *desc, const spim_known *known,
                                         double (*windows)[2], spim_error *err)
{

    spim_thumbnail *thumbnails = malloc((size_t)desc->data_count * sizeof *thumbnails);
    if (!thumbnails) return spim_fail_memory(err, "a projection");
    for (int c = 0; c < desc->data_count; c++)
        if (desc->data_count > 1 && spim_window_needs_statistics(&desc->channels[c]))
            make_thumbnail(&known[desc->channels[c].first], desc->world.cropped, thumbnails[c]);
    const spim_status status = spim_windows_balance(desc, false, thumbnails, windows, err);
    free(thumbnails);
    return status;
}

static uint64_t key_of(const spim_render_desc *desc, const spim_known *known)
{
    uint64_t key = spim_hash(0, &desc->channel_count, sizeof desc->channel_count);
    for (int c = 0; c < desc->instance_count; c++) {
        const spim_channel_desc *channel = &desc->channels[desc->instances[c].channel];
        const double facts[] = {(double)known[c].serial, (double)(uintptr_t)channel->mode,
                                channel->window[0].kind, channel->window[0].number,
                                channel->window[1].kind, channel->window[1].number};
        key = spim_hash(key, facts, sizeof facts);
        key = spim_hash(key, channel->saved_window, sizeof channel->saved_window);
        key = spim_hash(key, channel->color.rgb, sizeof channel->color.rgb);
        key = spim_hash(key, &known[c].world_from_voxel, sizeof known[c].world_from_voxel);
    }
    return key;
}

/* The peaks of all instances of a channel, in one row. */
static spim_status join_instances(const spim_channel_desc *channel, const spim_known *known,
                                  spim_statistics *all, spim_error *err)
{
    *all = (spim_statistics){.min = INFINITY, .max = -INFINITY, .height = 1};
    all->peaks = malloc((size_t)spim_max(SPIM_MOST_JOINT_PEAKS, channel->count) * sizeof(float));
    if (!all->peaks) return spim_fail_memory(err, "a projection");
    for (int i = channel->first; i < channel->first + channel->count; i++) {
        const spim_statistics *statistics = known[i].statistics;
        if (!statistics) continue;
        all->min = fminf(all->min, statistics->min);
        all->max = fmaxf(all->max, statistics->max);
        int64_t step = spim_statistics_thinning(statistics, channel->count);
        for (int64_t y = 0; y < statistics->height; y += step)
            for (int64_t x = 0; x < statistics->width; x += step)
                all->peaks[all->width++] = statistics->peaks[y * statistics->width + x];
    }
    return SPIM_OK;
}

static spim_status window_of(const spim_channel_desc *channel, const spim_known *known,
                             double window[2], double percentiles[2], spim_error *err)
{
    const spim_statistics *statistics = known[channel->first].statistics;
    spim_statistics joined = {0};
    if (channel->count > 1 || !statistics) {
        SPIM_TRY(join_instances(channel, known, &joined, err));
        statistics = &joined;
    }
    const spim_projection picture = {statistics->peaks, statistics->width,
                                     channel->mode->window_from_film ? 0 : statistics->height};
    window_from_values(channel, statistics, picture, window, percentiles);
    spim_statistics_clear(&joined);
    return SPIM_OK;
}

/* Replaces the open ends. A surface lies in the middle of its window, and a lit volume fades in. */
static void outline_specimen(const spim_channel_desc *channel, const spim_lattice *lattice,
                             double window[2])
{
    if (!spim_window_outlines(channel) || !lattice->key) return;
    const spim_foreground found =
        spim_foreground_of(lattice->values, lattice->size[0], lattice->size[1], lattice->size[2]);
    const double rise = found.threshold - found.background;
    double ends[2] = {found.background, found.threshold + rise};
    if (channel->mode->shares_ray)
        spim_foreground_ramp(&found, lattice->values, (int64_t)spim_lattice_points(lattice),
                             LIT_HAZE, ends);
    for (int end = 0; end < 2; end++)
        if (channel->window[end].kind != SPIM_ATOM_OPEN) ends[end] = window[end];
    if (!((float)ends[0] < (float)ends[1])) return;
    memcpy(window, ends, sizeof ends);
    tidy(window, channel);
}

spim_status spim_windows_from_statistics(const spim_render_desc *desc, const spim_supply *supply,
                                         spim_window_cache *cache, double (*windows)[2],
                                         double (*percentiles)[2], spim_error *err)
{
    const spim_known *known = supply->known;
    uint64_t key = key_of(desc, known);
    for (int c = 0; c < desc->channel_count; c++)
        if (spim_window_outlines(&desc->channels[c]))
            key = spim_hash(key, &supply->lattices[c].key, sizeof key);
    if (key != cache->key) {
        cache->key = 0;
        for (int c = 0; c < desc->channel_count; c++)
            SPIM_TRY(window_of(&desc->channels[c], known, cache->windows[c], cache->percentiles[c],
                               err));
        for (int c = 0; c < desc->channel_count; c++)
            outline_specimen(&desc->channels[c], &supply->lattices[c], cache->windows[c]);
        SPIM_TRY(balance_by_statistics(desc, known, cache->windows, err));
        cache->key = key;
    }
    memcpy(windows, cache->windows, (size_t)desc->channel_count * sizeof *windows);
    memcpy(percentiles, cache->percentiles, (size_t)desc->channel_count * sizeof *percentiles);
    return SPIM_OK;
}

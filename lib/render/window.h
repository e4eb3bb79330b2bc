/* Windows: from percentiles and open ends to two numbers. Every window is settled here. */
#ifndef SPIM_RENDER_WINDOW_H
#define SPIM_RENDER_WINDOW_H

#include "render/film.h"
#include "volume/selection.h"

/* The last answer, since percentiles take longer than a frame on a GPU. Starts zeroed. */
typedef struct {
    uint64_t key;
    double windows[SPIM_MAX_SHOWN][2], percentiles[SPIM_MAX_SHOWN][2];
} spim_window_cache;

static inline bool spim_window_needs_statistics(const spim_channel_desc *channel)
{
    return !spim_window_is_given(channel) && !channel->mode->window_from_film;
}

static inline bool spim_window_needs_film(const spim_channel_desc *channel)
{
    return !spim_window_is_given(channel) && channel->mode->window_from_film;
}

/* The windows that are given as numbers, or come from the maximum along z or from a lattice. These
 * do not depend on the camera. */
spim_status spim_windows_from_statistics(const spim_render_desc *desc, const spim_supply *supply,
                                         spim_window_cache *cache, double (*windows)[2],
                                         double (*percentiles)[2], spim_error *err);
/* Evenly spaced values of a channel's picture, by which to tell where channels overlap. */
enum {
    SPIM_THUMBNAIL_SIDE = 256,
    SPIM_THUMBNAIL_PIXELS = SPIM_THUMBNAIL_SIDE * SPIM_THUMBNAIL_SIDE
};
typedef float spim_thumbnail[SPIM_THUMBNAIL_PIXELS];

/* The window by the percentiles of a channel's own values, of which a large picture gives evenly
 * spaced rows. It disturbs them. `thumbnail` may be NULL. */
void spim_window_from_film(const spim_channel_desc *channel, const spim_statistics *statistics,
                           spim_host_layers *film, double window[2], double percentiles[2],
                           float *thumbnail);
/* Fits automatic windows to each other: those that come from films, or else the others. */
spim_status spim_windows_balance(const spim_render_desc *desc, bool from_films,
                                 spim_thumbnail *thumbnails, double (*windows)[2], spim_error *err);

#endif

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
/* The window by the percentiles of a channel's own values, of which a large picture gives evenly
 * spaced rows. It disturbs them. */
void spim_window_from_film(const spim_channel_desc *channel, const spim_statistics *statistics,
                           spim_host_layers *film, double window[2], double percentiles[2]);

#endif

/* Some of a source's channels. */
#ifndef SPIM_FILTER_CHANNELS_H
#define SPIM_FILTER_CHANNELS_H

#include "source/source.h"

static inline bool spim_source_has_labels(const spim_source *source)
{
    for (int64_t c = 0; c < source->info.shape.c; c++)
        if (source->channels[c].is_labels) return true;
    return false;
}

/* Sets chosen[c] if a number or a name, which counts across all `inputs`, means channel c of the
 * index-th. The message gives the cause alone. */
spim_status spim_channel_choose(const spim_source *const *inputs, int count, int index,
                                const char *word, bool *chosen, spim_error *err);

/* A source of the chosen channels, of which there is at least one; NULL chooses all. */
spim_status spim_source_pick_channels(spim_source *source, const bool *chosen, spim_source **out,
                                      spim_error *err);

/* For a file that is given as labels, has several channels and marks none: the same voxels, with
 * marks that leave out the channels of grey values. Any other source is only held. */
spim_status spim_source_mark_labels(spim_source *source, spim_logger *logger, spim_source **out,
                                    spim_error *err);

#endif

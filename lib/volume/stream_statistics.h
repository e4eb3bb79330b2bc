/* What is known of voxels that are streamed and never resident: the statistics that each whole
 * volume would have, put together from those of its bricks. */
#ifndef SPIM_VOLUME_STREAM_STATISTICS_H
#define SPIM_VOLUME_STREAM_STATISTICS_H

#include "volume/selection.h"

/* What decides whether a texture unit may interpolate. All bricks must decide as the whole would,
 * or they would round differently. */
typedef struct {
    bool has_gaps, fine_steps;
} spim_texture_traits;

static inline spim_texture_traits spim_traits_of(const spim_voxels *voxels)
{
    return (spim_texture_traits){voxels->has_gaps, voxels->fine_steps};
}

static inline void spim_traits_set(spim_voxels *voxels, spim_texture_traits traits)
{
    voxels->has_gaps = traits.has_gaps;
    voxels->fine_steps = traits.fine_steps;
}

/* Of one instance. */
typedef struct {
    spim_volume_spec spec; /* holds its source */
    uint64_t serial;
    spim_statistics statistics; /* its peaks are there only while or after all voxels are seen */
    bool is_complete;
    bool has_seen_voxels;
    spim_texture_traits traits;  /* of the voxels seen so far */
    spim_texture_traits assumed; /* by the rays of the present pass */
} spim_stream_statistics;

/* `part` is as for spim_statistics_add_peaks. */
void spim_stream_statistics_add(spim_stream_statistics *stream, const spim_statistics *part,
                                spim_texture_traits traits);

/* For each instance of the description that was last streamed. Starts zeroed. */
typedef struct {
    spim_stream_statistics *at;
    int count;
} spim_streams;

/* Keeps those that are of the same voxels, and makes them what the supply knows. New ones take
 * their serials from a counter. */
spim_status spim_streams_renew(spim_streams *streams, const spim_render_desc *desc,
                               spim_supply *supply, uint64_t *serials, spim_error *err);
void spim_streams_clear(spim_streams *streams);

/* Before a pass, which with `sees_all` goes through all of the channel's voxels. */
spim_status spim_streams_open(spim_streams *streams, const spim_channel_desc *channel,
                              bool sees_all, spim_error *err);
/* After one that did. */
void spim_streams_close(spim_streams *streams, const spim_channel_desc *channel);

bool spim_streams_are_complete(const spim_streams *streams, const spim_channel_desc *channel);
/* Those of its mates too. */
bool spim_streams_were_as_assumed(const spim_streams *streams, const spim_render_desc *desc,
                                  const spim_channel_desc *channel);

#endif

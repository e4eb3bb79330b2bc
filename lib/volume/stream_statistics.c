#include "volume/stream_statistics.h"

#include <stdlib.h>

#include "source/boxes.h"
#include "volume/reduction.h"

void spim_stream_statistics_add(spim_stream_statistics *stream, const spim_statistics *part,
                                spim_texture_traits traits)
{
    spim_statistics *all = &stream->statistics;
    if (all->peaks && part->peaks && !stream->is_complete) spim_statistics_add_peaks(all, part);
    all->min = fminf(all->min, part->min);
    all->max = fmaxf(all->max, part->max);
    all->overflows |= part->overflows;
    stream->traits.has_gaps |= traits.has_gaps;
    stream->traits.fine_steps =
        traits.fine_steps && (stream->traits.fine_steps || !stream->has_seen_voxels);
    stream->has_seen_voxels = true;
}

static void clear_one(spim_stream_statistics *stream)
{
    spim_statistics_clear(&stream->statistics);
    spim_source_destroy(stream->spec.source);
    *stream = (spim_stream_statistics){0};
}

void spim_streams_clear(spim_streams *streams)
{
    for (int i = 0; i < streams->count; i++) clear_one(&streams->at[i]);
    free(streams->at);
    *streams = (spim_streams){0};
}

spim_status spim_streams_renew(spim_streams *streams, const spim_render_desc *desc,
                               spim_supply *supply, uint64_t *serials, spim_error *err)
{
    if (streams->count != desc->instance_count) {
        spim_streams_clear(streams);
        streams->at = calloc((size_t)desc->instance_count, sizeof *streams->at);
        if (!streams->at) return spim_fail_memory(err, "the statistics");
        streams->count = desc->instance_count;
    }
    for (int i = 0; i < streams->count; i++) {
        spim_stream_statistics *stream = &streams->at[i];
        const spim_volume_spec spec = spim_spec_for(desc, &desc->instances[i], supply->reduction);
        if (!spim_specs_agree(&stream->spec, &spec) ||
            !spim_box_equal(stream->spec.region.box, spec.region.box)) {
            clear_one(stream);
            *stream = (spim_stream_statistics){spec,
                                               ++*serials,
                                               {.min = INFINITY, .max = -INFINITY, .stride = 1},
                                               .is_complete = spim_box_is_empty(spec.region.box)};
            spim_source_hold(spec.source);
        }
        supply->known[i] =
            (spim_known){&stream->statistics, desc->instances[i].world_from_voxel, stream->serial};
    }
    return SPIM_OK;
}

spim_status spim_streams_open(spim_streams *streams, const spim_channel_desc *channel,
                              bool sees_all, spim_error *err)
{
    for (int i = channel->first; i < channel->first + channel->count; i++) {
        spim_stream_statistics *stream = &streams->at[i];
        stream->assumed = stream->traits;
        if (!sees_all || spim_box_is_empty(stream->spec.region.box)) continue;
        stream->is_complete = false;
        spim_statistics_clear(&stream->statistics);
        SPIM_TRY(spim_statistics_init(&stream->statistics, stream->spec.region.box, err));
    }
    return SPIM_OK;
}

/* Keeps every `step`-th row and column of the peaks. */
static void thin_out(spim_statistics *all, int64_t step)
{
    if (step == 1) return;
    size_t kept = 0;
    for (int64_t y = 0; y < all->height; y += step)
        for (int64_t x = 0; x < all->width; x += step)
            all->peaks[kept++] = all->peaks[y * all->width + x];
    float *shrunk = kept ? realloc(all->peaks, kept * sizeof *shrunk) : NULL;
    if (shrunk) all->peaks = shrunk;
    all->stride *= step;
    all->width = spim_ceil_div(all->width, step);
    all->height = spim_ceil_div(all->height, step);
}

void spim_streams_close(spim_streams *streams, const spim_channel_desc *channel)
{
    for (int i = channel->first; i < channel->first + channel->count; i++) {
        spim_statistics *statistics = &streams->at[i].statistics;
        streams->at[i].is_complete = true;
        thin_out(statistics, spim_statistics_thinning(statistics, channel->count));
    }
}

bool spim_streams_are_complete(const spim_streams *streams, const spim_channel_desc *channel)
{
    for (int i = channel->first; i < channel->first + channel->count; i++)
        if (!streams->at[i].is_complete) return false;
    return true;
}

bool spim_streams_were_as_assumed(const spim_streams *streams, const spim_render_desc *desc,
                                  const spim_channel_desc *channel)
{
    for (int i = 0; i < spim_cast_count(channel); i++) {
        const spim_stream_statistics *stream = &streams->at[spim_cast_instance(desc, channel, i)];
        if (stream->assumed.has_gaps != stream->traits.has_gaps ||
            stream->assumed.fine_steps != stream->traits.fine_steps)
            return false;
    }
    return true;
}

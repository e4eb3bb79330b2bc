#include "render/codings.h"

#include "render/window.h"
#include "source/boxes.h"
#include "volume/coding.h"

/* The first attempt may see only where a narrow window lies. The second sees its width too. */
enum { LAST_ATTEMPT = 2 };

void spim_codings_clear(spim_codings *codings)
{
    for (int i = 0; i < SPIM_MAX_SHOWN; i++) {
        spim_source_destroy(codings->main[i].source);
        spim_source_destroy(codings->aside[i].source);
    }
    memset(codings, 0, sizeof *codings);
}

static bool takes_offset(const spim_channel_desc *channel)
{
    return !channel->is_labels && !channel->mode->adds_up;
}

static bool is_of_volume(const spim_coding *coding, const spim_instance *instance)
{
    return coding->source == instance->source && coding->version == instance->version &&
           coding->region.channel == instance->region.channel &&
           coding->region.time == instance->region.time;
}

static bool is_of_box(const spim_coding *coding, const spim_instance *instance)
{
    return is_of_volume(coding, instance) &&
           spim_box_equal(coding->region.box, instance->region.box);
}

/* The main viewport's, if a side viewport shows the same volume; else NULL. */
static const spim_coding *shared_coding(const spim_codings *codings,
                                        const spim_render_params *params,
                                        const spim_instance *instance)
{
    for (int i = 0; i < SPIM_MAX_SHOWN && params->viewport; i++)
        if (is_of_volume(&codings->main[i], instance)) return &codings->main[i];
    return NULL;
}

/* For two values that are less `offset` already. */
static double offset_for(const spim_instance *instance, const double ends[2], double offset)
{
    return spim_offset_for(instance->source->info.dtype, ends[0] + offset, ends[1] + offset);
}

static double first_offset(const spim_channel_desc *channel, const spim_instance *instance,
                           const spim_coding *last, const spim_coding *shared)
{
    if (!spim_window_is_given(channel))
        return shared ? shared->offset : is_of_box(last, instance) ? last->offset : 0;
    const double window[2] = {channel->window[0].number, channel->window[1].number};
    return shared && !spim_is_narrow(window[0] - shared->offset, window[1] - shared->offset)
               ? shared->offset
               : offset_for(instance, window, 0);
}

void spim_codings_apply(const spim_codings *codings, const spim_render_params *params,
                        spim_render_desc *desc)
{
    const spim_coding *last = params->viewport ? codings->aside : codings->main;
    for (int c = 0; c < desc->channel_count; c++) {
        spim_channel_desc *channel = &desc->channels[c];
        const spim_instance *first = &desc->instances[channel->first];
        const spim_coding *shared = shared_coding(codings, params, first);
        if (shared && !channel->is_labels) channel->keep = shared->keep;
        if (takes_offset(channel))
            spim_channel_set_offset(channel, first_offset(channel, first, &last[c], shared));
    }
}

/* What decides an automatic window, beside the voxels. */
static uint64_t question_of(const spim_render_desc *desc, const spim_channel_desc *channel,
                            const spim_render_params *params)
{
    double facts[6] = {(double)(uintptr_t)channel->mode, params->flags & SPIM_RENDER_PROGRESSIVE};
    for (int end = 0; end < 2; end++) {
        const spim_atom asked = channel->window[end];
        facts[2 + end] = asked.kind;
        facts[4 + end] = asked.number + (asked.kind == SPIM_ATOM_NUMBER ? channel->offset : 0);
    }
    const uint64_t key = spim_hash(0, facts, sizeof facts);
    if (!channel->mode->window_from_film) return key;
    const spim_field rays[2] = {desc->camera.origin, desc->camera.direction};
    return spim_hash(key, rays, sizeof rays);
}

/* Percentiles that floats can barely tell apart may hide a narrow window, even where the window
 * has fallen back to the full range. So the next attempt looks closely at them. */
static double next_offset(const spim_picture *picture, int place, int attempt)
{
    const spim_channel_desc *channel = &picture->figure.desc.channels[place];
    const spim_instance *first = &picture->figure.desc.instances[channel->first];
    const double *found = picture->percentiles[place];
    const double closer = offset_for(first, found, channel->offset);
    if (attempt == LAST_ATTEMPT) return channel->offset;
    return attempt == 0 && spim_is_narrow(found[0], found[1]) && closer != channel->offset
               ? closer
               : offset_for(first, picture->windows[place], channel->offset);
}

static void start_anew(spim_coding *coding, const spim_instance *instance, double offset)
{
    spim_source *held = spim_source_hold(instance->source);
    spim_source_destroy(coding->source);
    *coding = (spim_coding){held, instance->version, instance->region, .offset = offset};
}

bool spim_codings_settle(spim_codings *codings, const spim_render_params *params,
                         const spim_picture *picture, const spim_supply *supply, int attempt)
{
    const spim_render_desc *desc = &picture->figure.desc;
    bool all_hold = true;
    for (int c = 0; c < desc->channel_count; c++) {
        const spim_channel_desc *channel = &desc->channels[c];
        const spim_instance *first = &desc->instances[channel->first];
        spim_coding *coding = params->viewport ? &codings->aside[c] : &codings->main[c];
        const bool is_open = takes_offset(channel) && !spim_window_is_given(channel) &&
                             !shared_coding(codings, params, first);
        if (!is_open || !is_of_box(coding, first)) start_anew(coding, first, channel->offset);
        coding->keep = channel->keep;
        if (!is_open) continue;

        /* A new offset sends the levels of detail back to the first, which must not undo it. */
        if (attempt == 0 && (!coding->settled_for || supply->loaded == 1)) {
            if (coding->is_provisional) coding->settled_for = 0;
            coding->is_provisional = supply->loaded < 1;
        }
        const uint64_t question = question_of(desc, channel, params);
        if (coding->settled_for != question) {
            coding->offset = next_offset(picture, c, attempt);
            coding->settled_for = coding->offset == channel->offset ? question : 0;
        }
        all_hold &= coding->offset == channel->offset;
    }
    return all_hold || attempt == LAST_ATTEMPT;
}

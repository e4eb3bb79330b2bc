#include "volume/reduction.h"

#include <inttypes.h>
#include <string.h>

#include "source/boxes.h"

/* The margin is for voxels that differ only by a registration's rounding. */
static int64_t own_factor(const spim_instance *instance, const int64_t factors[3], int axis)
{
    return spim_max((int64_t)((double)factors[axis] / instance->coarseness.at[axis] + 0.25), 1);
}

static bool mates_differ(const spim_render_desc *desc, const spim_channel_desc *lead)
{
    const spim_source *first = desc->instances[lead->first].source;
    for (int i = 0; i < lead->mate_count && lead->mate_count > 1; i++) {
        const spim_instance *mate = &desc->instances[desc->channels[lead->mates[i]].first];
        if (mate->source->info.dtype != first->info.dtype ||
            spim_region_has_padding(mate->source, mate->region))
            return true;
    }
    return false;
}

spim_volume_spec spim_spec_for(const spim_render_desc *desc, const spim_instance *instance,
                               const int64_t factors[3])
{
    const spim_channel_desc *channel = &desc->channels[instance->channel];
    return (spim_volume_spec){instance->source,
                              instance->version,
                              instance->region,
                              {own_factor(instance, factors, 0), own_factor(instance, factors, 1),
                               own_factor(instance, factors, 2)},
                              desc->channels[channel->lead].keep,
                              channel->is_labels,
                              !channel->is_labels &&
                                  spim_region_has_padding(instance->source, instance->region),
                              channel->offset,
                              mates_differ(desc, &desc->channels[channel->lead])};
}

uint64_t spim_reduction_bytes(const spim_device *device, const spim_render_desc *desc,
                              const int64_t factors[3])
{
    uint64_t bytes = 0;
    for (int c = 0; c < desc->instance_count; c++) {
        spim_volume_spec spec = spim_spec_for(desc, &desc->instances[c], factors);
        if (!spim_box_is_empty(spec.region.box) &&
            !desc->channels[desc->instances[c].channel].repeats_owner)
            bytes = spim_size_add(bytes, spim_volume_bytes(device, &spec));
    }
    return bytes;
}

/* In blocks, of the channel that has most. */
static int64_t longest_side(const spim_render_desc *desc, const int64_t factors[3], int axis)
{
    int64_t longest = 0;
    for (int c = 0; c < desc->instance_count; c++) {
        const spim_instance *each = &desc->instances[c];
        int64_t own[3] = {1, 1, 1};
        own[axis] = own_factor(each, factors, axis);
        spim_box blocks = spim_blocks_covering(each->region.box, own);
        longest = spim_max(longest, spim_box_side(blocks, axis));
    }
    return longest;
}

static double block_size(const spim_render_desc *desc, const int64_t factors[3], int axis)
{
    const spim_instance *first = desc->instances;
    return (double)factors[axis] * spim_vec_length(first->world_from_voxel.column[axis]) /
           first->coarseness.at[axis];
}

/* Among equals z goes first, which the default view shows least. -1 if nothing is left to reduce.
 */
static int finest_axis(const spim_render_desc *desc, const int64_t factors[3])
{
    int finest = -1;
    for (int axis = 2; axis >= 0; axis--)
        if (longest_side(desc, factors, axis) > 1 &&
            (finest < 0 ||
             block_size(desc, factors, axis) < 0.999 * block_size(desc, factors, finest)))
            finest = axis;
    return finest;
}

static int64_t next_factor(int64_t factor)
{
    return factor + 1 + factor / 64;
}

spim_status spim_reduction_choose(const spim_device *device, const spim_render_desc *desc,
                                  uint64_t budget, int64_t factors[3], spim_error *err)
{
    const int64_t least[3] = {factors[0], factors[1], factors[2]};
    for (int axis = 0; axis < 3; axis++)
        while (longest_side(desc, factors, axis) > spim_voxels_longest_side(device, axis))
            factors[axis] = next_factor(factors[axis]);

    while (spim_reduction_bytes(device, desc, factors) > budget) {
        int axis = finest_axis(desc, factors);
        if (axis < 0)
            return spim_fail(err, SPIM_ERR_MEMORY,
                             "%d channels do not fit the %s left on device '%s', however far they "
                             "are reduced; raise --device-memory",
                             desc->channel_count, spim_bytes_phrase(budget).text,
                             device->facts.name);
        factors[axis] = next_factor(factors[axis]);
    }
    /* The last step may have made earlier ones needless. */
    for (int axis = 0; axis < 3; axis++)
        while (factors[axis] > least[axis]) {
            factors[axis]--;
            if (spim_reduction_bytes(device, desc, factors) <= budget) continue;
            factors[axis]++;
            break;
        }
    return SPIM_OK;
}

static spim_phrase reason_for(const spim_device *device, const spim_render_desc *desc,
                              uint64_t budget, const int64_t asked[3])
{
    spim_phrase reason;
    for (int axis = 0; axis < 3; axis++) {
        int64_t limit = spim_voxels_longest_side(device, axis);
        if (longest_side(desc, asked, axis) <= limit) continue;
        spim_format(reason.text, sizeof reason.text, "the device takes %" PRId64 " voxels along %c",
                    limit, 'x' + axis);
        return reason;
    }
    uint64_t needed = spim_reduction_bytes(device, desc, asked);
    if (needed == UINT64_MAX)
        spim_format(reason.text, sizeof reason.text, "the device allocates at most %s at once",
                    spim_bytes_phrase(spim_size_min(device->facts.max_alloc_bytes, budget)).text);
    else
        spim_format(reason.text, sizeof reason.text,
                    "it needs %s of device memory, and %s is available",
                    spim_bytes_phrase(needed).text, spim_bytes_phrase(budget).text);
    return reason;
}

void spim_reduction_announce(const spim_device *device, const spim_render_desc *desc,
                             uint64_t budget, const int64_t factors[3], spim_logger *logger)
{
    const int64_t *asked = desc->reduce;
    static const char *const kept[] = {[SPIM_KEEP_MAX] = "maximum",
                                       [SPIM_KEEP_MIN] = "minimum",
                                       [SPIM_KEEP_MEAN] = "mean",
                                       [SPIM_KEEP_TOTAL] = "total"};
    if (!spim_is_reduced(factors)) return;
    bool as_asked = memcmp(asked, factors, 3 * sizeof *factors) == 0;
    const char *wish =
        desc->reduce_is_stored ? "as the scene has stored; --reduce auto lifts that" : "as asked";
    for (int c = 0; c < desc->channel_count; c++) {
        const spim_instance *shown = &desc->instances[desc->channels[c].first];
        const spim_volume_spec spec = spim_spec_for(desc, shown, factors);
        if (!spim_is_reduced(spec.factors)) continue;
        spim_box blocks = spim_blocks_covering(shown->region.box, spec.factors);
        spim_log(logger, as_asked && !desc->reduce_is_stored ? SPIM_LOG_NOTE : SPIM_LOG_WARNING,
                 "'%s' is downsampled by %" PRId64 ",%" PRId64 ",%" PRId64 " to %" PRId64
                 " x %" PRId64 " x %" PRId64 " voxels, each block reduced to its %s: %s",
                 shown->source->name, spec.factors[0], spec.factors[1], spec.factors[2],
                 spim_box_side(blocks, 0), spim_box_side(blocks, 1), spim_box_side(blocks, 2),
                 kept[desc->channels[c].keep],
                 as_asked ? wish : reason_for(device, desc, budget, asked).text);
    }
}

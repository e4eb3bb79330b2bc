#include "volume/selection.h"

#include <stdlib.h>

#include "volume/reduction.h"

/* All but the requests. */
static spim_status take_instances(spim_selection *selection, const spim_instance *instances,
                                  int count, const int64_t factors[3], spim_error *err)
{
    spim_selection_clear(selection);
    selection->instances = malloc((size_t)count * sizeof *instances);
    selection->requests = malloc((size_t)count * sizeof *selection->requests);
    if (!selection->instances || !selection->requests) return spim_fail_memory(err, "the volumes");
    memcpy(selection->instances, instances, (size_t)count * sizeof *instances);
    memcpy(selection->factors, factors, sizeof selection->factors);
    for (; selection->count < count; selection->count++)
        spim_source_hold(instances[selection->count].source);
    return SPIM_OK;
}

spim_status spim_selection_make(const spim_render_desc *desc, const int64_t factors[3],
                                spim_selection *selection, spim_error *err)
{
    SPIM_TRY(take_instances(selection, desc->instances, desc->instance_count, factors, err));
    for (int i = 0; i < desc->instance_count; i++) {
        const spim_instance *instance = &desc->instances[i];
        const spim_channel_desc *channel = &desc->channels[instance->channel];
        /* The statistics of a larger box would let voxels from outside the crop decide the window.
         * And mates must be stored alike. */
        selection->requests[i] =
            (spim_volume_request){spim_spec_for(desc, instance, factors),
                                  spim_window_is_given(channel) && channel->mate_count == 1};
    }
    return SPIM_OK;
}

spim_status spim_selection_copy(const spim_selection *from, spim_selection *selection,
                                spim_error *err)
{
    SPIM_TRY(take_instances(selection, from->instances, from->count, from->factors, err));
    memcpy(selection->requests, from->requests, (size_t)from->count * sizeof *from->requests);
    return SPIM_OK;
}

void spim_selection_clear(spim_selection *selection)
{
    for (int i = 0; i < selection->count; i++) spim_source_destroy(selection->instances[i].source);
    free(selection->instances);
    free(selection->requests);
    *selection = (spim_selection){0};
}

spim_status spim_supply_begin(spim_supply *supply, const spim_render_desc *desc,
                              const int64_t factors[3], spim_error *err)
{
    spim_supply_clear(supply);
    *supply = (spim_supply){.volumes = calloc((size_t)desc->instance_count, sizeof(void *)),
                            .known = calloc((size_t)desc->instance_count, sizeof *supply->known),
                            .reduction = {factors[0], factors[1], factors[2]},
                            .loaded = 1};
    return supply->volumes && supply->known ? SPIM_OK : spim_fail_memory(err, "a picture");
}

spim_status spim_supply_require(spim_supply *supply, const spim_selection *selection,
                                spim_brick_cache *cache, spim_progress progress, spim_error *err)
{
    SPIM_TRY(spim_selection_copy(selection, &supply->resident, err));
    return spim_brick_cache_require(cache, selection->requests, selection->count, progress,
                                    supply->volumes, err);
}

void spim_supply_learn(spim_supply *supply)
{
    for (int i = 0; i < supply->resident.count; i++) {
        const spim_volume *volume = supply->volumes[i];
        supply->known[i] = (spim_known){volume ? &volume->statistics : NULL,
                                        supply->resident.instances[i].world_from_voxel,
                                        volume ? volume->serial : 0};
    }
}

void spim_supply_clear(spim_supply *supply)
{
    spim_selection_clear(&supply->resident);
    free(supply->volumes);
    free(supply->known);
    *supply = (spim_supply){0};
}

#include "volume/residency.h"

#include <string.h>

#include "base/os.h"
#include "volume/reduction.h"

uint64_t spim_residency_bytes(const spim_residency *residency)
{
    uint64_t bytes = 0;
    for (int i = 0; i < residency->count; i++) {
        const spim_volume *volume = residency->volumes[i];
        if (volume) bytes += volume->voxels.memory->bytes + volume->grid->bytes;
    }
    return bytes;
}

static bool box_holds(spim_box outer, spim_box inner)
{
    for (int axis = 0; axis < 3; axis++)
        if (inner.start[axis] < outer.start[axis] || inner.stop[axis] > outer.stop[axis])
            return false;
    return true;
}

/* A larger box serves a crop as well, unless its blocks or its survey would let voxels from
 * outside the crop show. */
static bool serves(const spim_volume *volume, const spim_shown *shown, const int64_t factors[3],
                   bool may_be_larger)
{
    if (!volume) return false;
    spim_volume_spec wanted = spim_spec_for(shown, factors);
    const spim_volume_spec *held = &volume->spec;
    bool reduced = spim_is_reduced(factors);
    may_be_larger &= !reduced && spim_window_is_given(shown);
    return held->source == wanted.source && volume->version == wanted.source->version &&
           held->region.time == wanted.region.time &&
           held->region.channel == wanted.region.channel &&
           memcmp(held->factors, factors, sizeof held->factors) == 0 &&
           (held->keep == wanted.keep || !reduced) &&
           box_holds(held->region.box, wanted.region.box) &&
           (may_be_larger || box_holds(wanted.region.box, held->region.box));
}

/* Moves a volume that serves each channel to that channel's place. Sets found[c], and returns how
 * many channels have none. */
static int arrange(spim_residency *residency, const spim_layout *layout, const int64_t factors[3],
                   bool may_be_larger, bool *found)
{
    int missing = 0;
    for (int c = 0; c < layout->count; c++) {
        found[c] = false;
        for (int i = 0; i < residency->count && !found[c]; i++) {
            spim_volume *volume = residency->volumes[i];
            if ((i < c && found[i]) ||
                !serves(volume, &layout->channels[c], factors, may_be_larger))
                continue;
            residency->volumes[i] = residency->volumes[c];
            residency->volumes[c] = volume;
            found[c] = true;
        }
        missing += !found[c];
    }
    return missing;
}

static void drop(spim_residency *residency, int index)
{
    spim_volume_destroy(residency->volumes[index]);
    residency->volumes[index] = NULL;
}

spim_status spim_residency_update(spim_residency *residency, spim_device *device,
                                  const spim_layout *layout, const int64_t factors[3],
                                  uint64_t budget, spim_progress progress, spim_error *err)
{
    bool found[SPIM_MAX_SHOWN];
    residency->count = (int)spim_max(residency->count, layout->count);
    if (!arrange(residency, layout, factors, true, found) &&
        spim_residency_bytes(residency) <= budget)
        return SPIM_OK;

    /* The reduction was chosen for exactly these boxes, so all else makes way. */
    int missing = arrange(residency, layout, factors, false, found), loaded = 0;
    for (int i = 0; i < residency->count; i++)
        if (i >= layout->count || !found[i]) drop(residency, i);
    residency->count = layout->count;

    for (int c = 0; c < layout->count; c++) {
        if (found[c]) continue;
        double start = spim_os_seconds();
        spim_volume_spec spec = spim_spec_for(&layout->channels[c], factors);
        SPIM_TRY(spim_volume_create(device, &spec, spim_progress_share(progress, loaded++, missing),
                                    &residency->volumes[c], err));
        residency->volumes[c]->serial = ++residency->loads;
        spim_log(&device->logger, SPIM_LOG_DEBUG, "loaded channel %d of '%s' in %.0f ms",
                 (int)spec.region.channel, spec.source->name, 1e3 * (spim_os_seconds() - start));
    }
    return SPIM_OK;
}

void spim_residency_clear(spim_residency *residency)
{
    while (residency->count) drop(residency, --residency->count);
}

/* The volumes that a renderer keeps on the device from one frame to the next. */
#ifndef SPIM_VOLUME_RESIDENCY_H
#define SPIM_VOLUME_RESIDENCY_H

#include "scene/layout.h"
#include "volume/volume.h"

/* Starts zeroed. After an update, volume c serves channel c of the layout; any further ones are
 * kept for channels that were shown before. */
typedef struct {
    spim_volume *volumes[SPIM_MAX_SHOWN];
    int count;
    uint64_t loads;
} spim_residency;

uint64_t spim_residency_bytes(const spim_residency *residency);

/* Loads what the layout needs at the given reduction and is not there yet. */
spim_status spim_residency_update(spim_residency *residency, spim_device *device,
                                  const spim_layout *layout, const int64_t factors[3],
                                  uint64_t budget, spim_progress progress, spim_error *err);
void spim_residency_clear(spim_residency *residency);

#endif

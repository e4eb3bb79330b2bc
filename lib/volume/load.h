/* What the two ways of loading a volume share. */
#ifndef SPIM_VOLUME_LOAD_H
#define SPIM_VOLUME_LOAD_H

#include "volume/volume.h"

/* Whether two neighbours differ by so much that a texture unit's rounding does not matter. */
bool spim_has_coarse_step(const float *row, int64_t count);

/* For a source with steps. Fills the voxels and the statistics, and clears `fine_steps` if it can.
 */
spim_status spim_volume_load_filtered(spim_volume *volume, spim_progress progress, spim_error *err);

#endif

/* Choosing how far to downsample.  */
#ifndef SPIM_VOLUME_REDUCTION_H
#define SPIM_VOLUME_REDUCTION_H

#include "scene/desc.h"
#include "volume/volume.h"

/* Here `factors` are those of the description's finest voxels. An instance with coarser ones is
 * reduced less, to blocks that are about as large. */
spim_volume_spec spim_spec_for(const spim_render_desc *desc, const spim_instance *instance,
                               const int64_t factors[3]);

/* The device memory for all instances; UINT64_MAX if one passes a limit of the device. */
uint64_t spim_reduction_bytes(const spim_device *device, const spim_render_desc *desc,
                              const int64_t factors[3]);

/* Raises the factors until the channels fit `budget` and the device's
 * limits. The most finely sampled axes go first, and no factor ends larger than it must be. */
spim_status spim_reduction_choose(const spim_device *device, const spim_render_desc *desc,
                                  uint64_t budget, int64_t factors[3], spim_error *err);

/* Says what was reduced, by how much and why, if anything was. */
void spim_reduction_announce(const spim_device *device, const spim_render_desc *desc,
                             uint64_t budget, const int64_t factors[3], spim_logger *logger);

#endif

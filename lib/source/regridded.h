/* Voxels on another grid, each the one that its centre falls in, so that no value is invented. */
#ifndef SPIM_SOURCE_REGRIDDED_H
#define SPIM_SOURCE_REGRIDDED_H

#include "source/source.h"

typedef struct {
    spim_status (*read)(const void *user, spim_region region, spim_block into, spim_error *err);
    const void *user;
    spim_box whole;
    size_t voxel_bytes;
    spim_affine own_from_wanted;
    bool holds_faces; /* beyond which there are otherwise zeros */
} spim_sampler;

/* The region's box is one of the wanted grid. */
spim_status spim_sample_nearest(const spim_sampler *sampler, spim_region region, spim_block into,
                                spim_error *err);

/* A source of that size, with the channels, times and padding of `source`, which it holds, and with
 * zeros where that has no voxels. It knows no voxel size and no place. */
spim_status spim_source_regridded(spim_source *source, const spim_affine *source_from_voxel,
                                  const int64_t size[3], spim_source **out, spim_error *err);

#endif

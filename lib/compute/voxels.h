/* A 3D array on the device, in the device's sampling form, and the kernel variant that reads it. */
#ifndef SPIM_COMPUTE_VOXELS_H
#define SPIM_COMPUTE_VOXELS_H

#include "base/text.h"
#include "compute/launch.h"
#include "kernels/common/voxel_layout.h"

typedef struct {
    spim_memory *memory;
    int64_t size[3];
    int voxel_bytes;    /* 1 or 2: unsigned integers; 4: floats */
    int64_t row, plane; /* pitches in voxels */

    /* What the content asks of a sampler. */
    int bias;        /* added to signed values to store them unsigned */
    bool has_gaps;   /* NaN, infinity, or values so large that their difference overflows */
    bool fine_steps; /* neighbours differ so little that a texture unit's rounding would show */
} spim_voxels;

/* The memory that spim_voxels_create takes, and the longest side that it accepts. */
uint64_t spim_voxels_bytes(const spim_device *device, const int64_t size[3], int voxel_bytes);
int64_t spim_voxels_longest_side(const spim_device *device, int axis);

spim_status spim_voxels_create(spim_device *device, const int64_t size[3], int voxel_bytes,
                               spim_voxels *voxels, spim_error *err);
void spim_voxels_clear(spim_voxels *voxels);

/* Some drivers refuse a 3D image of one plane, so it gets a copy as its second. */
static inline int64_t spim_image_depth(const int64_t size[3])
{
    return spim_max(size[2], 2);
}

/* Fills a box of an image from voxels that lie densely in a buffer. */
spim_status spim_voxels_copy_in(spim_voxels *voxels, const spim_memory *buffer, uint64_t offset,
                                const int64_t start[3], const int64_t stop[3], spim_error *err);

/* For a first voxel at `origin` in voxel space, with all voxels readable. */
voxel_layout spim_voxels_layout(const spim_voxels *voxels, const int64_t origin[3]);

/* How many rays a work item takes, whether the image's sampler interpolates, and the -D options of
 * kernels/common/sample.cl. */
int spim_voxels_lanes(const spim_device *device);
bool spim_voxels_are_filtered(const spim_voxels *voxels, bool nearest);
spim_phrase spim_voxels_defines(const spim_voxels *voxels, bool nearest);
/* The work items for width x height rays, as packet_corner in kernels/common/lanes.cl places them.
 */
spim_range spim_voxels_packets(const spim_voxels *voxels, int64_t width, int64_t height);

#endif

/* Where a resident volume's voxels lie. In voxel space, voxel i has its centre at i. */
#ifndef SPIM_KERNELS_VOXEL_LAYOUT_H
#define SPIM_KERNELS_VOXEL_LAYOUT_H

#include "shared_types.h"

typedef struct {
    SHARED(float4) origin;      /* the first stored voxel */
    SHARED(float4) first, last; /* the outermost voxels that may be read; values hold beyond them */
    SHARED(float4) slant;       /* of a deskewed stack, as in lib/math/deskew.h; z is 0 */
    SHARED(ulong) row, plane;   /* pitches of a buffer, in voxels */
    SHARED(ulong) skipped;      /* the index that `origin` would have with those pitches */
    SHARED(ulong) padding;
} voxel_layout;

#endif

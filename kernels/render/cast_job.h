/* What one launch of the ray caster needs. Positions are in voxel space. */
#ifndef SPIM_KERNELS_CAST_JOB_H
#define SPIM_KERNELS_CAST_JOB_H

#include "../common/voxel_layout.h"

/* The range grid, in voxels. A ray is skipped by segments as long as a fine cell, and by stretches.
 * Wide cells overlap, so that one holds a whole stretch. */
#define FINE_CELL 4
#define WIDE_CELL_PITCH 8
#define STRETCH (LANES == 1 ? 32 : 16)
#define SEGMENTS (STRETCH / FINE_CELL)

#define LABEL_REACH 2 /* the radius of the stencil for a label's normal, in voxels */

#define TOLERANCE (1.0f / 1024) /* voxels; well above the rounding of a position */

/* The order of a channel's planes in a buffer of layers. */
#define PLANE_VALUE 0
#define PLANE_DEPTH 1
#define PLANE_NORMAL 2
#define PLANE_OCCLUSION 5
/* In a mode without normals, their planes hold what else is needed to merge two stretches of a ray.
 *
 * Channels that share a ray have one film, with the colour in those planes. Its value is the
 * opacity, and its depth that at which half the light is gone. It also tells between which depths
 * the light fades. */
#define PLANE_NEAR 5
#define PLANE_FAR 6
#define MOST_PLANES 7
/* The optical thickness in front of each. `far` is the last matter, if that comes sooner. */
#define NEAR_THICKNESS 0.02f
#define HALF_THICKNESS 0.69314718f
#define FAR_THICKNESS 4.0f

typedef struct {
    voxel_layout voxels;
    SHARED(int4) fine_cells, wide_cells; /* counts along x, y and z; the first one's index */

    /* Ray (u, v) passes through origin + u * origin_u + v * origin_v; its direction likewise. */
    SHARED(float4) origin, origin_u, origin_v;
    SHARED(float4) direction, direction_u, direction_v;

    SHARED(float4) preference; /* of each axis, for the one that samples are locked to */

    SHARED(float4) box_low, box_high;
    /* Points beyond these lie in a block of a reduced volume that a face cuts through. */
    SHARED(float4) whole_low, whole_high;
    /* A brick takes the samples between these walls; `is_brick` says whether there are any. */
    SHARED(float4) own_low, own_high;
    SHARED(float4) depth;          /* of point p: dot(depth.xyz, p) + depth.w */
    SHARED(float4) measure[3];     /* columns of the map in which a mode measures lengths */
    SHARED(float4) world_slope[3]; /* columns of the map from a gradient to the world's axes */

    /* Ray (u, v) ends at the depth of pixel ((u - x) * z, (v - y) * w) of a plane. That has x by y
     * pixels, or none, and lies after z cuts. */
    SHARED(float4) stop_pixel;
    SHARED(int4) stop_plane;

    SHARED(int) first_u, first_v, width, height; /* the rays of this launch */
    /* Rows come in runs with gaps between them; the first run lacks `run_phase` rows. */
    SHARED(int) run_rows, run_phase, gap_rows;
    SHARED(int) target, target_row, target_plane; /* offset and pitches in the layers, in floats */
    SHARED(int) planes;                           /* how many of them to store */
    SHARED(int) cuts;                             /* how many half-spaces limit the rays */
    SHARED(int) is_brick;
    SHARED(int) is_part; /* the stored voxels begin elsewhere than at 0, or not all may be read */
    SHARED(int) smooth;  /* the radius of the gradient's stencil, in voxels */

    SHARED(float) stop_delay; /* a depth that is added to each stop */
    SHARED(float) peak;       /* no sample passes it; negated for a minimum */
    SHARED(float) threshold;  /* results up to this one need not be told apart */
    SHARED(float) iso;
    SHARED(float) window_low, window_half; /* the low end, and half the width */
    SHARED(float) density;                 /* K of `attenuated` and `blend` */
} cast_job;

#endif

/* What the mode lit needs beside a cast_job. */
#ifndef SPIM_KERNELS_LIT_JOB_H
#define SPIM_KERNELS_LIT_JOB_H

#include "color_job.h"

#define MOST_LIT_CHANNELS 16
#define MOST_RAMPS 32

/* A ray is cut into steps, in batches of this many. */
#define LIT_BATCH 4

/* A channel's transfer function. With x = (value - low) * scale, and n its power `gamma` held from
 * 0 to 1, the extinction is density * n^2; or if there are ramps, density * (base + their sum). */
typedef struct {
    SHARED(float4) tint;              /* w is 1 if the colour comes from `map` instead */
    SHARED(float4) ramps[MOST_RAMPS]; /* z * (n - x) * y, held from 0 to z */
    SHARED(float) map[3 * MAP_ENTRIES];
    SHARED(float) half_low, twice_scale; /* so that the widest windows do not overflow */
    SHARED(float) gamma, density, base;
    SHARED(float) clear;    /* values up to this one absorb nothing */
    SHARED(float) clear_x;  /* the same as an x */
    SHARED(int) ramp_count; /* negative for n^2 */
} lit_channel;

typedef struct {
    SHARED(float4) key;    /* towards the key light, in the world */
    SHARED(float4) radius; /* of the gradient's stencil along each axis, in voxels */
    SHARED(float4)
    slope[3]; /* columns of the map from rises over that to a gradient in the world */
    /* The light volume: point p lies at p * cell_scale + cell_shift among its cells. */
    SHARED(float4) cell_scale, cell_shift;
    SHARED(float4) lift[3]; /* columns of the map from a direction in the world to a cell's way */
    SHARED(int4) cells;
    SHARED(float) batch;     /* its length in t; 2 or a whole part of it */
    SHARED(float) cap_depth; /* how far in from a cut its face is shaded, in the box's sides */
    SHARED(int) finds_depths;
    SHARED(int) padding;
} lit_job;

#endif

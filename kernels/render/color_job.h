/* What the passes after the rays need. */
#ifndef SPIM_KERNELS_COLOR_JOB_H
#define SPIM_KERNELS_COLOR_JOB_H

#include "cast_job.h"

#define MAP_ENTRIES 256
#define KEY_LIGHT \
    ((float4)(-0.45f, -0.55f, -0.7036f, 0.0f)) /* towards it: right, down and forward */

/* How a channel's layers become colour. */
#define PAINT_TINT 0     /* brightness times a colour */
#define PAINT_MAP 1      /* brightness through a colour map; `tint.w` is the least that it covers */
#define PAINT_DEPTH 2    /* depth through a colour map, times brightness */
#define PAINT_SURFACE 3  /* a lit surface */
#define PAINT_LABELS 4   /* a colour for each value, over all else; `tint.w` is its opacity */
#define PAINT_OUTLINES 5 /* the same, where the occlusion plane is 1 */
#define PAINT_NOTHING 6

typedef struct {
    SHARED(float4) tint;
    SHARED(float) window_low, window_half, gamma;
    SHARED(int) paint;
    SHARED(int) layers;   /* the offset of its first plane, in floats */
    SHARED(int) map;      /* the offset of its colour map: planes of red, green and blue */
    SHARED(int) occluded; /* whether it has an occlusion plane */
    SHARED(float) black;  /* values up to this one count as the window's low end */
    SHARED(int) is_labels;
    SHARED(float) head_start; /* a surface counts as this much nearer */
} color_channel;

typedef struct {
    SHARED(float4) right, down, forward; /* the camera's axes in the world */
    SHARED(float4) background;           /* alpha is 0 or 1 */
    SHARED(float) depth_near, depth_scale;
    SHARED(float) pixel_size;
    SHARED(int) channels, bits;
    SHARED(int) width, height, row, plane; /* of the tile, and its pitches */
    SHARED(int) occlusion_radius;          /* pixels */
    SHARED(int) inverted;                  /* tints and maps give the light that they absorb */
    SHARED(int) lit; /* the offset of the film that lit channels share; -1 without one */
} color_job;

/* Merges a patch of rays into the pixels that own them. */
typedef struct {
    SHARED(int) width, height;         /* pixels that the patch touches */
    SHARED(int) across, down;          /* rays that a pixel owns */
    SHARED(int) lead_u, lead_v;        /* rays of the first pixel that come before the patch */
    SHARED(int) ray_width, ray_height; /* the patch */
    SHARED(int) ray_row, ray_plane;
    SHARED(int) target, target_row, target_plane, planes;
    /* Pixel row j is tile row first_row + j * row_step, and is repeated over `fill` rows. */
    SHARED(int) first_row, row_step, fill, rows;
    SHARED(float) sign; /* 1 keeps the largest value, -1 the smallest */
} pool_job;

#endif

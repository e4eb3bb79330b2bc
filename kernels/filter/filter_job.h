/* What the filters' kernels are told. Coordinates are those of the whole volume, whatever the
 * tile, so that tiling cannot change a result. */
#ifndef SPIM_KERNELS_FILTER_JOB_H
#define SPIM_KERNELS_FILTER_JOB_H

#include "../common/shared_types.h"

/* As spim_dtype numbers them. */
enum { BOOL = 1, UINT8, INT8, UINT16, INT16, UINT32, INT32, FLOAT32, FLOAT64 };

/* With BORDER_NONE, the tile holds all that is read. */
enum { BORDER_NONE, BORDER_REFLECT, BORDER_MIRROR, BORDER_NEAREST, BORDER_WRAP, BORDER_CONSTANT };

enum {
    VOXEL_COPY,
    VOXEL_MIX,       /* first * a + second * b */
    VOXEL_RESCALE,   /* (a - first) / second */
    VOXEL_CLIP,      /* to first ... second */
    VOXEL_FLATTEN,   /* a * first / b; a where b is not positive and finite */
    VOXEL_FINITE,    /* first * a + second; 0 where a is not finite */
    VOXEL_ABOVE,     /* a > first */
    VOXEL_DIFFERENT, /* a != first */
    VOXEL_EQUAL,     /* a == b */
    VOXEL_HYPOT,
    VOXEL_ROOT,
    VOXEL_LABEL,   /* a 32-bit label, as label_code.h has it */
    VOXEL_RESIDENT /* a + first; NaN for infinity */
};

/* The excess is the mean less the voxel itself. */
enum {
    MOMENT_SUM,
    MOMENT_MEAN,
    MOMENT_VALID_MEAN,
    MOMENT_VALID_SHARE,
    MOMENT_EXCESS,
    MOMENT_VARIANCE,
    MOMENT_STD
};

/* Voxel (x, y, z) is element x of the row that starts at byte start + y * row + z * plane. */
typedef struct {
    SHARED(long) start, row, plane;
} tile_place;

/* Turns voxels into unsigned keys of the same width and order, or of the reverse order. */
typedef struct {
    SHARED(ulong) flip;
    SHARED(ulong) magnitude;    /* all bits of a float but its sign; 0 for an integer */
    SHARED(ulong) largest, gap; /* a larger magnitude gets the key `gap` */
} key_code;

typedef struct {
    SHARED(int4) first, stop; /* of the voxels to write */
    SHARED(int4) low, high;   /* the input's tile */
    SHARED(int4) size;        /* of the input's volume */
    tile_place in, other, out;
    key_code code;
    SHARED(long) table;
    SHARED(ulong) fill; /* the bits of a constant border's voxel */
    SHARED(int) border, in_type, other_type, out_type;
} filter_frame;

/* One cell of a window. */
typedef struct {
    SHARED(int) offset; /* in voxels */
    SHARED(float) weight;
} window_tap;

typedef struct {
    SHARED(ulong2) wide;   /* the bits of both numbers as doubles */
    SHARED(float2) narrow; /* and the same as floats */
    SHARED(int) operation, unused;
} voxel_job;

/* Where an output voxel's centre lies in the input, in units of 2^-32 voxel. Whole numbers give
 * the same place in every tile, and stay exact across the largest volume. */
typedef struct {
    SHARED(long4) x, y, z, shift;
    SHARED(float4) lean; /* from a point to the nearest one of a plane, for each plane between */
} sample_map;

#endif

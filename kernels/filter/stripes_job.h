/* What the kernels that remove stripes are told. They work on one block of whole rows, each of
 * which is cut into cells, and those into runs of 8 voxels. */
#ifndef SPIM_KERNELS_STRIPES_JOB_H
#define SPIM_KERNELS_STRIPES_JOB_H

#include "filter_job.h"

enum { STRIPE_RUN = 8, STRIPE_CELL_GROUP = 16, STRIPE_LAST_ROUND = 4 };

/* The rows from one plane of an array to the next: odd, to keep them in different cache sets. */
#define STRIPE_PITCH(rows) ((rows) | 1)

/* The arrays of a float for each cell. A slope is the logarithm of the next row over this one. */
enum {
    CELL_SLOPE,
    CELL_NOISE,   /* the variance of that slope */
    CELL_POOLED,  /* the slope that it shares with the cells round it */
    CELL_SLACK_X, /* the variance of a stripe's slope from this cell to the next */
    CELL_SLACK_Z,
    CELL_FIRST, /* two that one kernel leaves for the next */
    CELL_SECOND,
    CELL_SHADE,                   /* the logarithm of the light that reaches it */
    CELL_SUMS,                    /* four floats each */
    CELL_SCRATCH = CELL_SUMS + 4, /* likewise */
    CELL_ARRAYS = CELL_SCRATCH + 4
};

typedef struct {
    SHARED(int4) first, stop; /* of the voxels to write, in the block */
    tile_place in, out;       /* likewise */
    SHARED(long) arrays, array_bytes;
    SHARED(int) width, rows, planes, in_type;
    SHARED(int) cells, cell_width; /* a row has whole groups of cells, and the last may be empty */
    SHARED(float) offset, grain;   /* the camera's level, and a difference that means nothing */
    SHARED(float) caution;         /* scales the specimen's variances */
    SHARED(int) has_bright;
    SHARED(int) scale, unused[3]; /* the rows of voxels from one row of cells to the next */
} stripes_job;

#endif

/* What a sweep needs besides its cast_job. Pairs and triples are in the sweep's own order of the
 * axes: along a row of posts, from row to row, and from plane to plane. */
#ifndef SPIM_KERNELS_SWEEP_JOB_H
#define SPIM_KERNELS_SWEEP_JOB_H

#include "../common/shared_types.h"

/* The most posts of a tile. */
#define TILE_WIDTH 32
#define TILE_HEIGHT 16

typedef struct {
    SHARED(int4) axes; /* which of x, y and z they are */

    /* Ray (u, v) meets plane w at origin + u * per_u + v * per_v + w * per_plane. */
    SHARED(float2) origin, per_u, per_v, per_plane;
    /* And the ray through origin + p has u = dot(to_u, p) and v = dot(to_v, p). */
    SHARED(float2) to_u, to_v;

    SHARED(int2) first_post, tile; /* where the first tile begins, and the size of each */
} sweep_job;

#endif

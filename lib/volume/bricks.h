/* Cutting a volume that is over budget into bricks. Each owns a box of blocks, and is loaded with
 * a halo around it, so that its samples are those of the whole. */
#ifndef SPIM_VOLUME_BRICKS_H
#define SPIM_VOLUME_BRICKS_H

#include "source/tiling.h"
#include "volume/volume.h"

/* Floats place a sample to 1/32 voxel up to here. */
#define SPIM_LONGEST_STREAMED_SIDE ((int64_t)1 << 18)

typedef struct {
    spim_volume_spec whole;
    int64_t halo[3], sides[3]; /* blocks */
    spim_tiling tiling;
} spim_bricks;

/* Fills in the sides and the tiling, so that bricks of at most `allowance` bytes cover `blocks`,
 * and as little as possible is read twice. */
spim_status spim_bricks_plan(spim_bricks *bricks, const spim_device *device, spim_box blocks,
                             uint64_t allowance, spim_error *err);

/* What to load for a brick. Its statistics has a stride of 1. */
spim_volume_spec spim_brick_spec(const spim_bricks *bricks, spim_box owned);

/* The axis across which `blocks` is best cut into equal shares. */
int spim_bricks_sharing_axis(const spim_bricks *bricks, spim_box blocks, int shares);

#endif

/* Downsampling: folds rows of voxels into blocks, each of which keeps its maximum, minimum,
 * mean or total. NaN is left out, and a block of nothing else is NaN. */
#ifndef SPIM_VOLUME_BLOCKS_H
#define SPIM_VOLUME_BLOCKS_H

#include "scene/mode.h"
#include "source/source.h"

/* Blocks lie on multiples of the factors, counted from the source's first voxel, so that a crop
 * does not move them. */
spim_box spim_blocks_covering(spim_box voxels, const int64_t factors[3]);
spim_box spim_voxels_within(spim_box blocks, const int64_t factors[3], spim_box crop);

/* One row of blocks, folded along y and z but still at full resolution along x. */
typedef struct {
    spim_keep keep;
    int64_t first_x, columns;
    int64_t rows; /* that are folded into it */
    void *memory;
} spim_block_fold;

uint64_t spim_block_fold_bytes(spim_keep keep, int64_t columns);
void spim_block_fold_begin(spim_block_fold fold);
void spim_block_fold_add(spim_block_fold fold, const float *row);
/* Folds along x too, and writes one value for each block. */
void spim_block_fold_end(spim_block_fold fold, int64_t factor, float *blocks);

#endif

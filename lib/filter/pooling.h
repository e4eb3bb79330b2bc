/* Folding a tile's voxels into blocks. Blocks lie on multiples of their sides, and the tile's faces
 * cut them. These give the tile of blocks, and leave the tile of voxels held. */
#ifndef SPIM_FILTER_POOLING_H
#define SPIM_FILTER_POOLING_H

#include "filter/work.h"

spim_tile spim_tile_pool_extremes(spim_run *run, spim_tile voxels, const int64_t sides[3],
                                  bool is_minimum, spim_gap_rule gaps);
/* MOMENT_SUM, _MEAN, _STD, _VALID_MEAN (of the finite voxels) or _VALID_SHARE (their sum over the
 * count of all), in their real type. */
spim_tile spim_tile_pool_moments(spim_run *run, spim_tile voxels, const int64_t sides[3],
                                 int moment);

#endif

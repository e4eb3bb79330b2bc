/* The next level of a pyramid, as a source. */
#ifndef SPIM_SOURCE_HALVED_H
#define SPIM_SOURCE_HALVED_H

#include "source/source.h"

/* Level `level` of `finest`, from the one before it, each of whose sides it keeps or halves,
 * rounding up. A voxel is the mean of its block, or in the channels that `picks` marks one of its
 * voxels; NaN and padding are left out. Borrows `finer` and `picks`. A source that it leaves in
 * *out when it fails is the caller's. */
spim_status spim_source_halved(const spim_source *finer, const spim_source *finest,
                               const spim_level *levels, int level, const bool *picks,
                               spim_source **out, spim_error *err);

#endif

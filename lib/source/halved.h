/* The next level of a pyramid, as a source. */
#ifndef SPIM_SOURCE_HALVED_H
#define SPIM_SOURCE_HALVED_H

#include "source/source.h"

/* Each side of `size` is the finer source's, or half of it rounded up. A voxel is the mean of its
 * block, rounded, or else its maximum; NaN is left out. Borrows `finer`. */
spim_status spim_source_halved(const spim_source *finer, const int64_t size[3], bool keeps_maxima,
                               spim_source **out, spim_error *err);

#endif

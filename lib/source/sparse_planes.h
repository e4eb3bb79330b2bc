/* Every n-th plane of a source, for a quick preview. */
#ifndef SPIM_SOURCE_SPARSE_PLANES_H
#define SPIM_SOURCE_SPARSE_PLANES_H

#include "source/source.h"

/* Plane k is the one in the middle of planes k * step to (k + 1) * step. It holds `whole`. */
spim_status spim_source_sparse_planes(spim_source *whole, int64_t step, spim_source **out,
                                      spim_error *err);

#endif

/* A label volume in which only some labels stand, and all other voxels are 0. */
#ifndef SPIM_SOURCE_PICKED_LABELS_H
#define SPIM_SOURCE_PICKED_LABELS_H

#include "source/source.h"

typedef struct {
    double first, last; /* both are picked */
} spim_label_range;

/* It holds `labels`, and copies the ranges, which may overlap and come in any order. */
spim_status spim_source_picked_labels(spim_source *labels, const spim_label_range *ranges,
                                      int count, spim_source **out, spim_error *err);

#endif

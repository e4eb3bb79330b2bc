/* One level of a mosaic. */
#ifndef SPIM_FORMATS_MOSAIC_LEVEL_H
#define SPIM_FORMATS_MOSAIC_LEVEL_H

#include "formats/mosaic/mosaic.h"

/* The tiles are sorted by t, c and z, and then from the bottom up. Their starts count in the
 * level's own pixels, from its corner. */
typedef struct {
    const spim_tile *tiles;
    int64_t count;
    int64_t size[2];
} spim_mosaic_level;

/* As strcmp, by t, c and z. */
static inline int spim_plane_order(const spim_tile *a, const spim_tile *b)
{
    if (a->t != b->t) return a->t < b->t ? -1 : 1;
    if (a->c != b->c) return a->c < b->c ? -1 : 1;
    return (a->z > b->z) - (a->z < b->z);
}

/* read.c: a source of the mosaic's `info`, with a copy of the level's tiles. */
spim_status spim_mosaic_source(const spim_mosaic *mosaic, spim_mosaic_level level,
                               spim_shared_input *input, spim_source **out, spim_error *err);

/* gaps.c: makes padding of what the tiles leave uncovered in the planes that have any. */
spim_status spim_mosaic_pad_gaps(spim_mosaic_level level, spim_source *source, spim_logger *logger,
                                 spim_error *err);

#endif

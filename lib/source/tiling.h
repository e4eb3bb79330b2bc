/* Cutting a box into tiles. */
#ifndef SPIM_SOURCE_TILING_H
#define SPIM_SOURCE_TILING_H

#include "source/source.h"

typedef struct {
    spim_box box;
    int64_t tile[3], counts[3];
    int64_t origin[3]; /* of the first tile, before the box cuts it */
    int64_t count;
} spim_tiling;

/* Tile walls lie on multiples of the tile's sides, wherever the box starts. */
spim_tiling spim_tiling_of(spim_box box, const int64_t tile[3]);
/* The first tile starts at the box's corner. */
spim_tiling spim_tiling_from_corner(spim_box box, const int64_t tile[3]);
/* x runs fastest. */
spim_box spim_tiling_at(const spim_tiling *tiling, int64_t index);
/* The most voxels that a tile holds. */
uint64_t spim_tiling_largest(const spim_tiling *tiling);

/* Tile sides for streaming a box: its full width, whole chunks of the source, and few enough
 * voxels to stay in a core's cache where the chunks allow that. A row of chunks that would take
 * too much memory is cut thinner, and its chunks are then decoded more than once. */
void spim_source_tile(const spim_source *source, spim_box box, int64_t tile[3]);

/* The same for reading a box straight to its place, where a tile need not span the width. */
void spim_source_tile_in_place(const spim_source *source, spim_box box, int64_t tile[3]);

#endif

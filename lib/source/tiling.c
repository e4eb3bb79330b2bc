#include "source/tiling.h"

enum { TILE_VOXELS = 64 * 1024 };

spim_tiling spim_tiling_of(spim_box box, const int64_t tile[3])
{
    spim_tiling tiling = {.box = box, .count = 1};
    for (int axis = 0; axis < 3; axis++) {
        tiling.tile[axis] = tile[axis];
        tiling.first[axis] = box.start[axis] / tile[axis];
        tiling.counts[axis] = spim_ceil_div(box.stop[axis], tile[axis]) - tiling.first[axis];
        tiling.count *= tiling.counts[axis];
    }
    return tiling;
}

spim_box spim_tiling_at(const spim_tiling *tiling, int64_t index)
{
    spim_box box;
    for (int axis = 0; axis < 3; axis++) {
        int64_t start = (tiling->first[axis] + index % tiling->counts[axis]) * tiling->tile[axis];
        box.start[axis] = spim_max(start, tiling->box.start[axis]);
        box.stop[axis] = spim_min(start + tiling->tile[axis], tiling->box.stop[axis]);
        index /= tiling->counts[axis];
    }
    return box;
}

uint64_t spim_tiling_largest(const spim_tiling *tiling)
{
    int64_t sides[3];
    for (int axis = 0; axis < 3; axis++)
        sides[axis] = spim_min(tiling->tile[axis], spim_box_side(tiling->box, axis));
    return spim_size_product(sides);
}

void spim_source_tile(const spim_source *source, spim_box box, int64_t tile[3])
{
    const int64_t *chunk = source->chunk;
    int64_t width = spim_box_side(box, 0);
    tile[0] = box.stop[0];
    tile[1] = chunk[1] * spim_max(1, TILE_VOXELS / (width * chunk[1] * chunk[2]));
    int64_t rows = spim_min(tile[1], spim_box_side(box, 1));
    tile[2] = chunk[2] * spim_max(1, TILE_VOXELS / (width * rows * chunk[2]));
}

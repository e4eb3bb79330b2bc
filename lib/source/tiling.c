#include "source/tiling.h"

enum { TILE_VOXELS = 64 * 1024 };
#define LARGEST_TILE (128 * SPIM_MIB)

static spim_tiling tiling_from(spim_box box, const int64_t tile[3], bool on_multiples)
{
    spim_tiling tiling = {.box = box, .count = 1};
    for (int axis = 0; axis < 3; axis++) {
        tiling.tile[axis] = tile[axis];
        tiling.origin[axis] = box.start[axis] - (on_multiples ? box.start[axis] % tile[axis] : 0);
        tiling.counts[axis] = spim_ceil_div(box.stop[axis] - tiling.origin[axis], tile[axis]);
        tiling.count *= tiling.counts[axis];
    }
    return tiling;
}

spim_tiling spim_tiling_of(spim_box box, const int64_t tile[3])
{
    return tiling_from(box, tile, true);
}

spim_tiling spim_tiling_from_corner(spim_box box, const int64_t tile[3])
{
    return tiling_from(box, tile, false);
}

spim_box spim_tiling_at(const spim_tiling *tiling, int64_t index)
{
    spim_box box;
    for (int axis = 0; axis < 3; axis++) {
        int64_t start = tiling->origin[axis] + index % tiling->counts[axis] * tiling->tile[axis];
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

static void choose_rows(const int64_t chunk[3], spim_box box, int64_t width, int64_t tile[3])
{
    tile[1] = chunk[1] * spim_max(1, TILE_VOXELS / (width * chunk[1] * chunk[2]));
    int64_t rows = spim_min(tile[1], spim_box_side(box, 1));
    tile[2] = chunk[2] * spim_max(1, TILE_VOXELS / (width * rows * chunk[2]));
}

void spim_source_tile(const spim_source *source, spim_box box, int64_t tile[3])
{
    tile[0] = box.stop[0];
    choose_rows(source->chunk, box, spim_box_side(box, 0), tile);
    uint64_t most_voxels = LARGEST_TILE / spim_dtype_size(source->info.dtype);
    for (int axis = 2; axis > 0; axis--)
        for (; tile[axis] > 1; tile[axis] = spim_ceil_div(tile[axis], 2)) {
            spim_tiling tiling = spim_tiling_of(box, tile);
            if (spim_tiling_largest(&tiling) <= most_voxels) return;
        }
}

void spim_source_tile_in_place(const spim_source *source, spim_box box, int64_t tile[3])
{
    const int64_t *chunk = source->chunk;
    int64_t across = spim_max(1, (int64_t)(TILE_VOXELS / spim_size_product(chunk)));
    tile[0] = chunk[0] == 1 ? box.stop[0] : chunk[0] * across;
    choose_rows(chunk, box, spim_min(tile[0], spim_box_side(box, 0)), tile);
}

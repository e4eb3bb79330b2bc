/* Whether the series of a file are tiles of one specimen, as their places tell. A microscope
 * stores a tile scan much as it does the positions of several specimens. */
#include <stdlib.h>

#include "formats/format.h"

enum { MOST_TILES = 4096 };

/* A box in the voxels of the first series. */
typedef struct {
    spim_vec corner, size;
} tile;

/* How far two boxes overlap along an axis, as a share of the shorter. */
static double overlap(const tile *a, const tile *b, int axis)
{
    const double start = fmax(a->corner.at[axis], b->corner.at[axis]),
                 stop = fmin(a->corner.at[axis] + a->size.at[axis],
                             b->corner.at[axis] + b->size.at[axis]);
    return (stop - start) / fmin(a->size.at[axis], b->size.at[axis]);
}

/* Tiles that are meant to abut may leave a thin gap. Their depth follows the specimen. */
static bool adjoin(const tile *a, const tile *b)
{
    return fmin(overlap(a, b, 0), overlap(a, b, 1)) > -0.02;
}

static bool adjoins_any(const tile *own, const tile *others, int count)
{
    while (count--)
        if (adjoin(own, &others[count])) return true;
    return false;
}

/* Reorders them. */
static bool are_connected(tile *tiles, int count)
{
    int reached = 1;
    for (int i = 0; i < reached; i++)
        for (int k = reached; k < count; k++) {
            const tile other = tiles[k];
            if (!adjoin(&tiles[i], &other)) continue;
            tiles[k] = tiles[reached];
            tiles[reached++] = other;
        }
    return reached == count;
}

/* False for a series that the same camera cannot have taken after a move of the stage. */
static bool lay(const spim_source *first, const spim_source *other, tile *out)
{
    const spim_axes a = first->info.shape, b = other->info.shape;
    const spim_affine map = spim_affine_between(&first->world_from_voxel, &other->world_from_voxel);
    *out = (tile){map.shift, {{(double)b.x, (double)b.y, (double)b.z}}};
    return other->position == SPIM_POSITION_STATED && other->info.dtype == first->info.dtype &&
           a.x == b.x && a.y == b.y && a.c == b.c && spim_affine_only_shifts(&map, out->size);
}

spim_status spim_series_are_tiles(const spim_source *first, bool *are_tiles, spim_error *err)
{
    const int count = first->info.series_count;
    *are_tiles = false;
    if (count > MOST_TILES) return SPIM_OK;
    tile *tiles = malloc((size_t)count * sizeof *tiles);
    if (!tiles) return spim_fail_memory(err, "the list of tiles");
    spim_status status = SPIM_OK;
    spim_error why;
    bool may_be = lay(first, first, tiles), is_spread = false;
    for (int i = 1, strays = 0; i < count && may_be; i++) {
        spim_source *other = NULL;
        status = spim_input_open_part(&(spim_logger){0}, (spim_shared_input *)first->container, i,
                                      first->opened_as.level, &other, &why);
        may_be = other && lay(first, other, &tiles[i]);
        spim_source_destroy(other);
        if (!may_be) break;
        for (int axis = 0; axis < 2; axis++) is_spread |= overlap(tiles, &tiles[i], axis) < 0.75;
        /* Few tiles touch none before them, so a plate of specimens need not be opened whole. */
        strays += !adjoins_any(&tiles[i], tiles, i);
        may_be = 2 * strays <= i + 2;
    }
    *are_tiles = may_be && is_spread && are_connected(tiles, count);
    free(tiles);
    /* A series that cannot be opened is reported when it is asked for. */
    return status == SPIM_ERR_MEMORY || status == SPIM_ERR_CANCELLED
               ? spim_fail(err, status, "%s", why.message)
               : SPIM_OK;
}

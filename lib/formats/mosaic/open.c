/* From a list of tiles to a shape, a pyramid and the planes that are missing. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/growing.h"
#include "formats/common/missing.h"
#include "formats/mosaic/level.h"

typedef struct {
    spim_box pixels; /* that level 0 spans */
    int count;
    spim_mosaic_level tiled[SPIM_MAX_LEVELS];
    spim_level levels[SPIM_MAX_LEVELS];
} pyramid;

spim_status spim_mosaic_add(spim_mosaic *mosaic, spim_tile tile, spim_error *err)
{
    if (mosaic->count == SPIM_MAX_TILES ||
        (mosaic->file_bytes && (uint64_t)mosaic->count == mosaic->file_bytes))
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "the image in '%s' claims more than %" PRId64 " planes or tiles",
                         mosaic->paths->items[tile.file], mosaic->count);
    SPIM_TRY(SPIM_RESERVE(mosaic->tiles, mosaic->capacity, mosaic->count, err));
    mosaic->tiles[mosaic->count++] = tile;
    return SPIM_OK;
}

static int tile_order(const void *first, const void *second)
{
    const spim_tile *a = first, *b = second;
    if (a->shrink != b->shrink) return a->shrink < b->shrink ? -1 : 1;
    if (spim_plane_order(a, b)) return spim_plane_order(a, b);
    if (a->layer != b->layer) return a->layer < b->layer ? -1 : 1;
    if (a->file != b->file) return a->file < b->file ? -1 : 1;
    return (a->record > b->record) - (a->record < b->record);
}

static spim_box bounds_of(const spim_tile *tiles, int64_t count)
{
    spim_box box = {{INT64_MAX, INT64_MAX}, {INT64_MIN, INT64_MIN}};
    for (int64_t i = 0; i < count; i++)
        for (int axis = 0; axis < 2; axis++) {
            box.start[axis] = spim_min(box.start[axis], tiles[i].start[axis]);
            box.stop[axis] = spim_max(box.stop[axis], tiles[i].start[axis] + tiles[i].size[axis]);
        }
    return box;
}

static bool has_planes_of(spim_mosaic_level level, spim_mosaic_level finest)
{
    const spim_tile *own = level.tiles, *end = own + level.count;
    for (int64_t i = 0; i < finest.count; i++) {
        while (own < end && spim_plane_order(own, &finest.tiles[i]) < 0) own++;
        if (own == end || spim_plane_order(own, &finest.tiles[i]) != 0) return false;
    }
    return true;
}

/* Moves the sorted tiles into the pixels of their levels. A level that lacks planes is left out. */
static void find_levels(spim_tile *tiles, int64_t count, pyramid *out)
{
    for (int64_t stop = 0; stop < count && out->count < SPIM_MAX_LEVELS;) {
        spim_tile *first = &tiles[stop];
        while (stop < count && tiles[stop].shrink == first->shrink) stop++;
        spim_mosaic_level tiled = {first, &tiles[stop] - first};
        if (!out->count) out->pixels = bounds_of(first, tiled.count);
        spim_level level = {.factor = {first->shrink, first->shrink, 1}};
        for (int axis = 0; axis < 2; axis++) {
            tiled.size[axis] = level.size[axis] = spim_box_side(out->pixels, axis) / first->shrink;
            for (spim_tile *tile = first; tile < &tiles[stop]; tile++)
                tile->start[axis] = (int64_t)floor(
                    (double)(tile->start[axis] - out->pixels.start[axis]) / first->shrink + 0.5);
        }
        if (out->count && !(tiled.size[0] && tiled.size[1] && has_planes_of(tiled, out->tiled[0])))
            continue;
        out->tiled[out->count] = tiled;
        out->levels[out->count++] = level;
    }
}

/* Sets the shape to the part that was finished. `presence` is the caller's in any case. */
static spim_status find_planes(spim_mosaic *mosaic, spim_mosaic_level finest,
                               const spim_open_request *request, spim_presence *presence,
                               spim_error *err)
{
    const spim_tile *end = finest.tiles + finest.count;
    spim_axes shape = {.c = mosaic->info.shape.c};
    for (const spim_tile *tile = finest.tiles; tile < end; tile++) {
        shape.t = spim_max(shape.t, (int64_t)tile->t + 1);
        shape.z = spim_max(shape.z, (int64_t)tile->z + 1);
    }
    if (!spim_planes_are_plausible(shape, finest.count))
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "'%s' is damaged: it holds only %" PRId64
                         " of the planes that it describes",
                         request->path, finest.count);
    SPIM_TRY(spim_presence_begin(presence, shape, err));
    for (const spim_tile *tile = finest.tiles; tile < end; tile++)
        *spim_presence_at(presence, tile->t, tile->c, tile->z) = true;
    spim_axes promised = mosaic->info.shape;
    promised.t = spim_max(promised.t, shape.t);
    promised.z = spim_max(promised.z, shape.z);
    /* A channel may be taken at only some depths or times, and then lacks the last by design. */
    const bool may_be_sparse = shape.t == 1 || memchr(presence->present, false,
                                                      (size_t)((shape.t - 1) * shape.c * shape.z));
    if (!mosaic->is_finished || !may_be_sparse)
        SPIM_TRY(spim_presence_finished(presence, &shape, err));
    spim_warn_cut_short(request, promised, shape);
    mosaic->info.shape = shape;
    if (promised.z == 1) mosaic->info.voxel_size_um[2] = 0; /* what is stated then is left over */
    return SPIM_OK;
}

static spim_status open_level(spim_mosaic *mosaic, pyramid *all, const spim_open_request *request,
                              spim_source **out, spim_error *err)
{
    spim_presence presence = {{0}};
    spim_status status = find_planes(mosaic, all->tiled[0], request, &presence, err);
    const spim_mosaic_level chosen = all->tiled[request->level];
    for (int i = 0; i < all->count; i++) all->levels[i].size[2] = mosaic->info.shape.z;
    mosaic->info.name = request->path;
    mosaic->info.dtype = spim_stored_dtype(mosaic->type);
    mosaic->info.shape.x = chosen.size[0];
    mosaic->info.shape.y = chosen.size[1];
    if (!status) status = spim_mosaic_source(mosaic, chosen, request->input, out, err);
    if (!status) status = spim_source_pad_missing(*out, &presence, "", request->logger, err);
    free(presence.present);
    return status ? status : spim_mosaic_pad_gaps(all->tiled[0], *out, request->logger, err);
}

spim_status spim_mosaic_open(spim_mosaic *mosaic, spim_mosaic_annotator *annotate, const void *user,
                             const spim_open_request *request, spim_source **out, spim_error *err)
{
    if (mosaic->count) qsort(mosaic->tiles, (size_t)mosaic->count, sizeof(spim_tile), tile_order);
    if (!mosaic->count || mosaic->tiles->shrink != 1)
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "'%s' is truncated or was cut short: series %d has no whole plane",
                         request->path, request->series);
    pyramid all = {0};
    find_levels(mosaic->tiles, mosaic->count, &all);
    SPIM_TRY(spim_check_level(request, all.count, err));
    SPIM_TRY(open_level(mosaic, &all, request, out, err));
    SPIM_TRY(annotate(user, all.pixels, *out, err));
    SPIM_TRY(spim_source_set_levels(*out, all.levels, all.count, request->level, err));
    if (!request->level) return SPIM_OK;
    return spim_mosaic_pad_gaps(all.tiled[request->level], *out, request->logger, err);
}

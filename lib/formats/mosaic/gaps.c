/* The gaps between a mosaic's tiles, as rectangles of padding. */
#include <stdlib.h>

#include "formats/mosaic/level.h"

typedef struct {
    spim_box boxes[SPIM_MAX_PADS_OF_A_VOLUME];
    int count;
    bool has_overflowed;
} gaps;

/* The plane that starts at a tile; it has no tiles past the level's end. */
static spim_mosaic_level plane_at(spim_mosaic_level level, const spim_tile *first)
{
    const spim_tile *stop = first, *end = level.tiles + level.count;
    while (stop < end && spim_plane_order(first, stop) == 0) stop++;
    return (spim_mosaic_level){first, stop - first, {level.size[0], level.size[1]}};
}

static bool are_alike(spim_mosaic_level a, spim_mosaic_level b)
{
    bool alike = a.count == b.count;
    for (int64_t i = 0; i < a.count && alike; i++)
        for (int axis = 0; axis < 2; axis++)
            alike &= a.tiles[i].start[axis] == b.tiles[i].start[axis] &&
                     a.tiles[i].size[axis] == b.tiles[i].size[axis];
    return alike;
}

/* The last plane from `first` on that is tiled as it is. */
static spim_mosaic_level last_alike(spim_mosaic_level level, spim_mosaic_level first,
                                    bool within_volume)
{
    for (spim_mosaic_level last = first, next;; last = next) {
        next = plane_at(level, last.tiles + last.count);
        if (!are_alike(first, next)) return last;
        if (within_volume && (next.tiles->t != first.tiles->t || next.tiles->c != first.tiles->c))
            return last;
    }
}

/* A gap that goes on from the band above stays one rectangle. */
static void add_gap(gaps *found, int64_t left, int64_t right, int64_t top, int64_t bottom)
{
    if (left >= right) return;
    for (spim_box *box = found->boxes; box < found->boxes + found->count; box++)
        if (box->start[0] == left && box->stop[0] == right && box->stop[1] == top) {
            box->stop[1] = bottom;
            return;
        }
    found->has_overflowed |= found->count == SPIM_COUNT(found->boxes);
    if (!found->has_overflowed)
        found->boxes[found->count++] = (spim_box){{left, top}, {right, bottom}};
}

static int from_the_left(const void *first, const void *second)
{
    const spim_tile *a = first, *b = second;
    return (a->start[0] > b->start[0]) - (a->start[0] < b->start[0]);
}

/* Goes down the plane in bands, within which no tile starts or ends. */
static spim_status find_gaps(spim_mosaic_level plane, gaps *found, spim_error *err)
{
    const size_t bytes = (size_t)plane.count * sizeof(spim_tile);
    spim_tile *tiles = malloc(bytes);
    if (!tiles) return spim_fail_memory(err, "the list of tiles");
    qsort(memcpy(tiles, plane.tiles, bytes), (size_t)plane.count, sizeof *tiles, from_the_left);
    found->count = 0;
    for (int64_t top = 0, bottom; top < plane.size[1] && !found->has_overflowed; top = bottom) {
        bottom = plane.size[1];
        for (const spim_tile *tile = tiles; tile < tiles + plane.count; tile++) {
            const int64_t edge = tile->start[1] + (tile->start[1] > top ? 0 : tile->size[1]);
            if (edge > top) bottom = spim_min(bottom, edge);
        }
        int64_t covered = 0;
        for (const spim_tile *tile = tiles; tile < tiles + plane.count; tile++) {
            if (tile->start[1] > top || tile->start[1] + tile->size[1] <= top) continue;
            add_gap(found, covered, spim_min(tile->start[0], plane.size[0]), top, bottom);
            covered = spim_max(covered, tile->start[0] + tile->size[0]);
        }
        add_gap(found, covered, plane.size[0], top, bottom);
    }
    free(tiles);
    return SPIM_OK;
}

/* Planes that are tiled alike share their pads, and mostly that is all of them. */
static spim_status pad_planes(spim_mosaic_level level, gaps *found, spim_source *source,
                              spim_error *err)
{
    spim_mosaic_level first = plane_at(level, level.tiles), last = last_alike(level, first, false);
    const bool is_uniform = last.tiles + last.count == level.tiles + level.count;
    for (; first.count && !found->has_overflowed;
         first = plane_at(level, last.tiles + last.count)) {
        if (!is_uniform) last = last_alike(level, first, true);
        SPIM_TRY(find_gaps(first, found, err));
        for (spim_box *box = found->boxes; box < found->boxes + found->count; box++) {
            box->start[2] = is_uniform ? 0 : first.tiles->z;
            box->stop[2] = is_uniform ? source->info.shape.z : (int64_t)last.tiles->z + 1;
            const spim_pad pad = spim_pad_of_box(is_uniform ? SPIM_EVERY : first.tiles->t,
                                                 is_uniform ? SPIM_EVERY : first.tiles->c, *box);
            SPIM_TRY(spim_padding_add(&source->padding, pad, err));
        }
        found->has_overflowed |= source->padding.count > SPIM_MAX_PADS;
    }
    return SPIM_OK;
}

spim_status spim_mosaic_pad_gaps(spim_mosaic_level level, spim_source *source, spim_logger *logger,
                                 spim_error *err)
{
    gaps *found = calloc(1, sizeof *found);
    if (!found) return spim_fail_memory(err, "the gaps of a mosaic");
    const int64_t before = source->padding.count;
    const spim_status status = pad_planes(level, found, source, err);
    if (found->has_overflowed ||
        (source->padding.count > before && !spim_padding_fits_a_file(&source->padding))) {
        source->padding.count = before;
        spim_log(
            logger, SPIM_LOG_WARNING,
            "the tiles of '%s' leave too many gaps to keep track of; they read as 0, and count "
            "as data in windows and statistics",
            source->name);
    }
    free(found);
    return status;
}

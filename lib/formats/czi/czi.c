/* The series of a CZI. A scene's tiles are composed, or with --dataset tiles are series too. */
#include <stdlib.h>

#include "base/growing.h"
#include "formats/czi/czi.h"

typedef struct {
    spim_czi_contents contents; /* with the subblocks sorted by series */
    spim_isolation jpeg_xr;
    bool splits_tiles;
    struct {
        int64_t start, stop;
    } * series;
    int64_t count, capacity;
    int32_t first_time, first_plane;
} czi;

typedef struct {
    spim_stored_type type; /* of no size for one that is not read */
    int samples;
} pixel_kind;

static pixel_kind kind_of(const spim_czi_subblock *subblock)
{
    static const pixel_kind kinds[] = {{{'u', 1}, 1}, {{'u', 2}, 1},        {{'f', 4}, 1},
                                       {{'u', 1}, 3}, {{'u', 2}, 3},        [8] = {{'f', 4}, 3},
                                       {{'u', 1}, 4}, [12] = {{'i', 4}, 1}, {{'f', 8}, 1}};
    const int32_t type = subblock->pixel_type;
    return type >= 0 && type < SPIM_COUNT(kinds) ? kinds[type] : (pixel_kind){{0}};
}

/* A source has one type, so channels of another are a series of their own. */
static int type_of(const spim_czi_subblock *subblock)
{
    const spim_stored_type type = kind_of(subblock).type;
    return type.size << 8 | type.kind;
}

static int scene_order(const void *first, const void *second)
{
    const spim_czi_subblock *a = first, *b = second;
    for (int dim = CZI_S; dim < CZI_DIMENSIONS; dim++)
        if (a->start[dim] != b->start[dim]) return a->start[dim] < b->start[dim] ? -1 : 1;
    return type_of(b) - type_of(a);
}

static int tile_order(const void *first, const void *second)
{
    const spim_czi_subblock *a = first, *b = second;
    const int order = scene_order(a, b);
    return order ? order
                 : (a->start[CZI_M] > b->start[CZI_M]) - (a->start[CZI_M] < b->start[CZI_M]);
}

/* 1 for level 0, and 0 for a subblock of no level. Pyramids shrink by powers of 2 or of 3, and
 * their sizes are rounded. */
static int32_t shrink_of(const spim_czi_subblock *subblock)
{
    const int32_t *size = subblock->size, *stored = subblock->stored;
    if (size[0] == stored[0] && size[1] == stored[1]) return 1;
    const int longer = size[1] > size[0];
    const double ratio = (double)size[longer] / stored[longer], of_2 = exp2(round(log2(ratio))),
                 of_3 = pow(3, round(log(ratio) / log(3))),
                 shrink = fabs(log(of_2 / ratio)) <= fabs(log(of_3 / ratio)) ? of_2 : of_3;
    const bool fits =
        fabs(size[0] / shrink - stored[0]) < 2 && fabs(size[1] / shrink - stored[1]) < 2;
    return fits && shrink > 1 && shrink <= SPIM_MAX_SIDE ? (int32_t)shrink : 0;
}

static spim_status refuse(const char *path, const char *what, int32_t number, spim_error *err)
{
    return spim_fail(err, SPIM_ERR_FORMAT,
                     "'%s' has %s %d, which is not supported; " SPIM_BFCONVERT, path, what, number);
}

static spim_status find_series(czi *self, const spim_open_request *request, spim_error *err)
{
    spim_isolation_init(&self->jpeg_xr, spim_czi_undo_jpeg_xr);
    const char *wish = request->input->dataset;
    self->splits_tiles = wish;
    if (wish && strcmp(wish, "tiles") != 0)
        return spim_fail(err, SPIM_ERR_FORMAT, "'%s' has no dataset '%s'; choose from tiles",
                         request->path, wish);
    SPIM_TRY(spim_czi_load(request, &self->contents, err));
    request->input->may_be_tiled = spim_czi_has_parallel_views(&self->contents);
    spim_czi_subblock *all = self->contents.subblocks;
    const int64_t count = self->contents.count;
    int (*const order)(const void *, const void *) = self->splits_tiles ? tile_order : scene_order;
    qsort(all, (size_t)count, sizeof *all, order);
    self->first_time = self->first_plane = INT32_MAX;
    for (int64_t start = 0, stop = 0; start < count; start = stop) {
        bool has_finest = false;
        for (; stop < count && order(&all[start], &all[stop]) == 0; stop++) {
            has_finest |= shrink_of(&all[stop]) == 1;
            self->first_time = (int32_t)spim_min(self->first_time, all[stop].start[CZI_T]);
            self->first_plane = (int32_t)spim_min(self->first_plane, all[stop].start[CZI_Z]);
        }
        if (!has_finest) continue;
        SPIM_TRY(SPIM_RESERVE(self->series, self->capacity, self->count, err));
        self->series[self->count].start = start;
        self->series[self->count++].stop = stop;
    }
    if (self->count) return SPIM_OK;
    return refuse(request->path, "only resampled subblocks, the first of width", all->stored[0],
                  err);
}

/* Where a channel is in the series' list, or belongs. */
static int rank_of(const spim_czi_series *series, int32_t channel)
{
    int rank = 0;
    while (rank < series->channel_count && series->channels[rank] < channel) rank++;
    return rank;
}

/* All scenes have the same channels, but each illumination may have its own. */
static spim_status list_channels(spim_czi_series *series, const char *path, spim_error *err)
{
    const spim_czi_contents *contents = series->contents;
    int32_t *channels = series->channels, *colors = series->firsts + 1;
    for (int64_t i = 0; i < contents->count; i++) {
        const spim_czi_subblock *each = &contents->subblocks[i];
        if (each->start[CZI_I] != series->model->start[CZI_I] ||
            type_of(each) != type_of(series->model))
            continue;
        const int rank = rank_of(series, each->start[CZI_C]), after = series->channel_count - rank;
        if (after && channels[rank] == each->start[CZI_C]) continue;
        if (series->channel_count++ == SPIM_MAX_CHANNELS)
            return refuse(path, "more channels than", SPIM_MAX_CHANNELS, err);
        memmove(channels + rank + 1, channels + rank, (size_t)after * sizeof *channels);
        memmove(colors + rank + 1, colors + rank, (size_t)after * sizeof *colors);
        channels[rank] = each->start[CZI_C];
        colors[rank] = (int32_t)spim_min(kind_of(each).samples, 3); /* without alpha */
    }
    for (int rank = 0; rank < series->channel_count; rank++) colors[rank] += series->firsts[rank];
    return SPIM_OK;
}

static spim_status add_tiles(const spim_czi_series *series, const spim_czi_subblock *subblock,
                             spim_mosaic *mosaic, spim_error *err)
{
    enum { MOST_PLANES = 1 << 16 };
    const char *path = series->contents->paths.items[subblock->file];
    const pixel_kind kind = kind_of(subblock);
    const int32_t *start = subblock->start, compression = subblock->compression;
    const int64_t t = (int64_t)start[CZI_T] - series->first_time,
                  z = (int64_t)start[CZI_Z] - series->first_plane;
    const int rank = rank_of(series, start[CZI_C]),
              colors = series->firsts[rank + 1] - series->firsts[rank];
    if (!kind.samples || colors != spim_min(kind.samples, 3))
        return refuse(path, "pixels of the type", subblock->pixel_type, err);
    if (compression && (compression < CZI_JPEG_XR || compression > CZI_ZSTD1))
        return refuse(path, "the compression", compression, err);
    if (!subblock->depth || subblock->depth > MOST_PLANES || spim_max(t, z) > SPIM_MAX_TILES ||
        spim_max(subblock->stored[0], subblock->stored[1]) > SPIM_MAX_SIDE)
        return refuse(path, "subblocks of a shape or place like that in channel", start[CZI_C],
                      err);

    spim_tile tile = {subblock->offset,
                      .start = {start[CZI_X], start[CZI_Y]},
                      {subblock->stored[0], subblock->stored[1]},
                      shrink_of(subblock),
                      kind.samples * kind.type.size,
                      .layer = start[CZI_M],
                      subblock->file,
                      compression};
    tile.row_bytes = (int64_t)tile.size[0] * tile.pixel_bytes;
    const uint64_t plane_bytes = (uint64_t)tile.row_bytes * (uint64_t)tile.size[1];
    tile.record_bytes = spim_size_mul(plane_bytes, (uint64_t)subblock->depth);
    for (int i = 0; i < subblock->depth * colors; i++) {
        const int plane = i / colors, color = i % colors,
                  sample = compression == CZI_JPEG_XR ? color : colors - 1 - color;
        tile.first = (uint64_t)plane * plane_bytes + (uint64_t)sample * (uint64_t)kind.type.size;
        tile.t = (int32_t)t + plane * (subblock->deep == CZI_T);
        tile.z = (int32_t)z + plane * (subblock->deep == CZI_Z);
        tile.c = series->firsts[rank] + color;
        SPIM_TRY(spim_mosaic_add(mosaic, tile, err));
    }
    return SPIM_OK;
}

static void find_middle(const spim_czi_contents *contents, spim_czi_series *series)
{
    spim_bounds bounds = spim_bounds_empty();
    const spim_czi_subblock *each = contents->subblocks, *end = each + contents->count;
    for (series->first_scene = each->start[CZI_S];
         each < end && each->start[CZI_S] == series->first_scene; each++)
        for (int far = 0; far < 2 && shrink_of(each) == 1; far++)
            bounds = spim_bounds_join(
                bounds, (spim_vec){{each->start[CZI_X] + (double)far * each->size[0],
                                    each->start[CZI_Y] + (double)far * each->size[1]}});
    memcpy(series->middle, spim_bounds_middle(bounds).at, sizeof series->middle);
}

static spim_status open_series(const czi *self, spim_czi_series *series, spim_mosaic *mosaic,
                               const spim_open_request *request, spim_source **out, spim_error *err)
{
    const spim_czi_subblock *all = self->contents.subblocks;
    const int64_t start = self->series[request->series].start;
    *series = (spim_czi_series){&self->contents, request->logger, &all[start], self->first_time,
                                self->first_plane};
    find_middle(&self->contents, series);
    SPIM_TRY(list_channels(series, request->path, err));
    for (int64_t i = start; i < self->series[request->series].stop; i++) {
        const int32_t shrink = shrink_of(&all[i]);
        if (shrink == 1 || (shrink && !self->splits_tiles))
            SPIM_TRY(add_tiles(series, &all[i], mosaic, err));
    }
    mosaic->type = kind_of(series->model).type;
    mosaic->info.shape.c = series->firsts[series->channel_count];
    spim_czi_describe(&self->contents, &mosaic->info);
    return spim_mosaic_open(mosaic, spim_czi_annotate, series, request, out, err);
}

static void release(void *state)
{
    czi *self = state;
    spim_isolation_clear(&self->jpeg_xr);
    spim_names_clear(&self->contents.paths);
    spim_xml_destroy(self->contents.document);
    free(self->contents.subblocks);
    free(self->contents.stamps.data);
    free(self->series);
    free(self);
}

static spim_status czi_open(const spim_open_request *request, spim_source **out, spim_error *err)
{
    if (!request->input->state) {
        SPIM_TRY(spim_input_begin_state(request->input, sizeof(czi), release, err));
        SPIM_TRY(find_series(request->input->state, request, err));
    }
    czi *self = request->input->state;
    SPIM_TRY(spim_check_series(request, self->count, err));
    spim_mosaic mosaic = {{.format = "czi", .series_count = (int)self->count},
                          .paths = &self->contents.paths,
                          {spim_czi_locate, spim_czi_decode, &self->jpeg_xr},
                          !self->contents.is_cut,
                          self->contents.bytes};
    spim_czi_series *series = malloc(sizeof *series);
    const spim_status status = series ? open_series(self, series, &mosaic, request, out, err)
                                      : spim_fail_memory(err, "a series");
    free(series);
    free(mosaic.tiles);
    return status;
}

static bool czi_probe(const char head[SPIM_PROBE_BYTES])
{
    return spim_starts_with(head, "ZISRAWFILE");
}

const spim_format_row spim_format_czi = {"CZI", czi_probe, .open = czi_open, SPIM_TAKES_DATASET};

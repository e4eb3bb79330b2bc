#include "render/canvas.h"

#include <stdlib.h>
#include <string.h>

#include "color_job.h"

/* Packets of rays and vectors of pixels are stored whole. */
enum { ALIGNMENT = 8, LEAST_TILE = 8, LEAST_POOL_RAYS = 64, MOST_POOL_RAYS = 4 << 20 };

static int64_t padded_side(const spim_canvas_needs *needs, const int tile[2], int side)
{
    return spim_round_up(spim_min(tile[side] + 2 * needs->margin, needs->size[side]), ALIGNMENT);
}

/* Fills in each buffer's bytes, and returns their sum. */
static uint64_t buffer_sizes(const spim_canvas_needs *needs, const int tile[2], int64_t pool_rays,
                             uint64_t bytes[SPIM_CANVAS_BUFFERS])
{
    uint64_t pixels = (uint64_t)(padded_side(needs, tile, 0) * padded_side(needs, tile, 1)),
             sum = 0;
    bytes[SPIM_CANVAS_LAYERS] = pixels * (uint64_t)needs->planes * sizeof(float);
    bytes[SPIM_CANVAS_PIXELS] = pixels * (uint64_t)needs->pixel_bytes;
    bytes[SPIM_CANVAS_POOL] = (uint64_t)(pool_rays * needs->pooled_planes) * sizeof(float);
    bytes[SPIM_CANVAS_CUTS] = (uint64_t)needs->cuts * sizeof(cl_float4);
    bytes[SPIM_CANVAS_CHANNELS] = (uint64_t)needs->channels * sizeof(color_channel);
    bytes[SPIM_CANVAS_MAPS] = (uint64_t)needs->maps * 3 * MAP_ENTRIES * sizeof(float);
    for (int i = 0; i < SPIM_CANVAS_BUFFERS; i++) sum += bytes[i];
    return sum;
}

uint64_t spim_canvas_least_bytes(const spim_canvas_needs *needs)
{
    uint64_t bytes[SPIM_CANVAS_BUFFERS];
    int side = (int)spim_max(LEAST_TILE, needs->margin);
    return buffer_sizes(needs, (const int[]){side, side}, LEAST_POOL_RAYS, bytes);
}

uint64_t spim_canvas_bytes(const spim_canvas *canvas)
{
    uint64_t sum = 0;
    for (int i = 0; i < SPIM_CANVAS_BUFFERS; i++)
        if (canvas->buffers[i]) sum += canvas->buffers[i]->bytes;
    return sum;
}

static void choose_tile(spim_canvas *canvas, uint64_t allowance,
                        uint64_t bytes[SPIM_CANVAS_BUFFERS])
{
    const spim_canvas_needs *needs = &canvas->needs;
    uint64_t spare = allowance - spim_size_min(allowance, spim_canvas_least_bytes(needs));
    int64_t affordable = (int64_t)(spare / 4 / sizeof(float)) / spim_max(needs->pooled_planes, 1);
    int64_t useful = 4 * (int64_t)needs->size[0] * needs->size[1] + (1 << 18);
    canvas->pool_rays = spim_clamp(spim_min(affordable, useful), LEAST_POOL_RAYS, MOST_POOL_RAYS);

    int *tile = memcpy(canvas->tile, needs->size, sizeof canvas->tile);
    while (buffer_sizes(needs, tile, canvas->pool_rays, bytes) > allowance) {
        int longer = tile[1] >= tile[0];
        if (tile[longer] <= LEAST_TILE) break; /* the ledger will refuse it */
        tile[longer] = (int)spim_round_up(spim_ceil_div(tile[longer], 2), ALIGNMENT);
    }
    canvas->row = (int)padded_side(needs, tile, 0);
    canvas->plane = canvas->row * (int)padded_side(needs, tile, 1);
}

uint64_t spim_canvas_wanted_bytes(const spim_canvas_needs *needs, uint64_t allowance)
{
    uint64_t bytes[SPIM_CANVAS_BUFFERS];
    spim_canvas canvas = {.needs = *needs};
    choose_tile(&canvas, allowance, bytes);
    return buffer_sizes(needs, canvas.tile, canvas.pool_rays, bytes);
}

void spim_canvas_clear(spim_canvas *canvas)
{
    for (int i = 0; i < SPIM_CANVAS_BUFFERS; i++) {
        spim_memory_destroy(canvas->buffers[i]);
        canvas->buffers[i] = NULL;
        canvas->uploaded[i] = 0;
    }
    memset(canvas->slots, 0, sizeof canvas->slots);
}

spim_status spim_canvas_prepare(spim_canvas *canvas, spim_device *device,
                                const spim_canvas_needs *needs, uint64_t allowance, spim_error *err)
{
    uint64_t bytes[SPIM_CANVAS_BUFFERS], total = 0;
    canvas->needs = *needs;
    choose_tile(canvas, spim_size_min(allowance, device->facts.max_alloc_bytes), bytes);

    for (int i = 0; i < SPIM_CANVAS_BUFFERS; i++)
        total += canvas->buffers[i] && canvas->buffers[i]->bytes > bytes[i]
                     ? canvas->buffers[i]->bytes
                     : bytes[i];
    const spim_memory *layers = canvas->buffers[SPIM_CANVAS_LAYERS];
    if (total > allowance || !layers || layers->bytes < bytes[SPIM_CANVAS_LAYERS])
        spim_canvas_clear(canvas);

    for (int i = 0; i < SPIM_CANVAS_BUFFERS; i++) {
        if (bytes[i] <= (canvas->buffers[i] ? canvas->buffers[i]->bytes : 0)) continue;
        spim_memory_destroy(canvas->buffers[i]);
        canvas->uploaded[i] = 0;
        SPIM_TRY(spim_reserved_buffer_create(device, bytes[i], &canvas->buffers[i], err));
    }
    return SPIM_OK;
}

void spim_canvas_evict(spim_canvas *canvas, spim_canvas_slot coming)
{
    for (int c = 0; c < SPIM_COUNT(canvas->slots); c++) {
        spim_canvas_slot *slot = &canvas->slots[c];
        if (slot->first < coming.first + coming.count && coming.first < slot->first + slot->count)
            slot->key = 0;
    }
}

static int64_t tiles_along(const spim_canvas *canvas, int side)
{
    return spim_ceil_div(canvas->needs.size[side], canvas->tile[side]);
}

int64_t spim_canvas_tiles(const spim_canvas *canvas)
{
    return tiles_along(canvas, 0) * tiles_along(canvas, 1);
}

spim_rect spim_canvas_tile(const spim_canvas *canvas, int64_t index, bool with_margin)
{
    spim_rect rect;
    int margin = with_margin ? canvas->needs.margin : 0;
    for (int side = 0; side < 2; side++) {
        int64_t start = index % tiles_along(canvas, side) * canvas->tile[side];
        int64_t stop = spim_min(start + canvas->tile[side] + margin, canvas->needs.size[side]);
        rect.start[side] = (int)spim_max(start - margin, 0);
        rect.size[side] = (int)stop - rect.start[side];
        index /= tiles_along(canvas, side);
    }
    return rect;
}

spim_status spim_canvas_upload(spim_canvas *canvas, spim_canvas_buffer which, const void *data,
                               size_t bytes, spim_error *err)
{
    uint64_t hash = spim_hash(0, data, bytes);
    if (!bytes || hash == canvas->uploaded[which]) return SPIM_OK;
    canvas->uploaded[which] = 0;
    SPIM_TRY(spim_buffer_write(canvas->buffers[which], 0, data, bytes, err));
    canvas->uploaded[which] = hash;
    return SPIM_OK;
}

spim_status spim_canvas_download(spim_canvas *canvas, spim_canvas_buffer which, int plane,
                                 int64_t tile, void *picture, spim_error *err)
{
    size_t size = which == SPIM_CANVAS_PIXELS ? (size_t)canvas->needs.pixel_bytes : sizeof(float);
    spim_rect outer = spim_canvas_tile(canvas, tile, true),
              inner = spim_canvas_tile(canvas, tile, false);
    int first = plane * canvas->plane + (inner.start[1] - outer.start[1]) * canvas->row +
                inner.start[0] - outer.start[0];
    spim_rows rows = {.offset = size * (size_t)first,
                      .pitch = size * (size_t)canvas->row,
                      .host_pitch = size * (size_t)canvas->needs.size[0],
                      .length = size * (size_t)inner.size[0],
                      .count = (size_t)inner.size[1]};
    char *place =
        (char *)picture + (size_t)inner.start[1] * rows.host_pitch + size * (size_t)inner.start[0];
    return spim_buffer_read_rows(canvas->buffers[which], rows, place, err);
}

spim_status spim_canvas_write_tile(spim_canvas *canvas, int plane, int64_t tile,
                                   const float *picture, spim_error *err)
{
    spim_rect rect = spim_canvas_tile(canvas, tile, true);
    size_t row = (size_t)canvas->row, width = (size_t)canvas->needs.size[0];
    float *rows = calloc(row * (size_t)rect.size[1], sizeof *rows);
    if (!rows) return spim_fail_memory(err, "a layer");
    picture += (size_t)rect.start[1] * width + (size_t)rect.start[0];
    for (size_t y = 0; y < (size_t)rect.size[1]; y++)
        memcpy(rows + y * row, picture + y * width, (size_t)rect.size[0] * sizeof *rows);
    spim_status status = spim_buffer_write(canvas->buffers[SPIM_CANVAS_LAYERS],
                                           (size_t)plane * (size_t)canvas->plane * sizeof *rows,
                                           rows, row * (size_t)rect.size[1] * sizeof *rows, err);
    free(rows);
    return status;
}

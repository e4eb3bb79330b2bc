#include "render/film.h"

#include <stdlib.h>

#include "spimray/render.h"
#include "volume/light.h"

/* Packets of rays and vectors of pixels are stored whole. */
enum { ALIGNMENT = 8, LEAST_TILE = 8, LEAST_POOL_RAYS = 64, MOST_POOL_RAYS = 4 << 20 };

spim_status spim_host_layers_create(const spim_camera *camera, int planes, spim_host_layers *layers,
                                    spim_error *err)
{
    *layers = (spim_host_layers){.rect.size = {camera->width, camera->height},
                                 .planes = planes,
                                 .row = (size_t)camera->width,
                                 .plane = (size_t)camera->width * (size_t)camera->height};
    layers->data = malloc(layers->plane * (size_t)planes * sizeof(float));
    if (!layers->data) return spim_fail_memory(err, "the picture's layers");
    spim_host_layers_empty(layers);
    return SPIM_OK;
}

void spim_host_layers_empty(spim_host_layers *layers)
{
    for (size_t i = 0; i < layers->plane * (size_t)layers->planes; i++) layers->data[i] = NAN;
}

void spim_host_layers_clear(spim_host_layers *layers)
{
    free(layers->data);
    *layers = (spim_host_layers){0};
}

int spim_film_planes(const spim_render_desc *desc, int channel, uint64_t layers)
{
    const spim_mode_row *mode = desc->channels[channel].mode;
    if (mode->shares_ray) return desc->channels[channel].mate_count ? MOST_PLANES : 0;
    if (spim_is_occluded(desc, channel)) return PLANE_OCCLUSION + 1;
    if (mode->shows == SPIM_SHOWS_SURFACE) return PLANE_OCCLUSION;
    const bool wants_depth = mode->shows == SPIM_SHOWS_DEPTH || (layers & SPIM_LAYER_DEPTH);
    return wants_depth && mode->has_depth ? PLANE_DEPTH + 1 : PLANE_VALUE + 1;
}

void spim_film_unmerge(spim_film *film)
{
    if (film->host.data) film->key = 0;
    spim_host_layers_clear(&film->host);
}

static void keep_first(spim_films *films, int count)
{
    while (films->count > count) spim_host_layers_clear(&films->at[--films->count].host);
}

spim_status spim_films_lay_out(spim_films *films, const spim_render_desc *desc, uint64_t layers,
                               spim_error *err)
{
    keep_first(films, desc->channel_count);
    if (films->count < desc->channel_count) {
        spim_film *grown = realloc(films->at, (size_t)desc->channel_count * sizeof *grown);
        if (!grown) return spim_fail_memory(err, "the picture's layers");
        films->at = grown;
        while (films->count < desc->channel_count) films->at[films->count++] = (spim_film){0};
    }
    for (int c = 0, first = 0; c < films->count; first += films->at[c++].planes) {
        spim_film *film = &films->at[c];
        const int planes = spim_film_planes(desc, c, layers);
        if (film->planes != planes || (film->first_plane != first && !film->host.data))
            film->key = 0;
        film->first_plane = first;
        film->planes = planes;
    }
    return SPIM_OK;
}

void spim_films_clear(spim_films *films)
{
    keep_first(films, 0);
    free(films->at);
    films->at = NULL;
}

static void add_light(const spim_render_desc *desc, int channel, spim_framebuffer_needs *needs)
{
    const spim_channel_desc *own = &desc->channels[channel];
    if (!own->mode->shares_ray || !own->mate_count) return;
    needs->lit_channels = own->mate_count;
    if (spim_casts_shadows(desc, channel)) needs->light_bytes = spim_light_bytes(desc, channel);
}

spim_framebuffer_needs spim_needs_of_rays(const spim_render_desc *desc, int channel, int planes)
{
    const spim_camera *camera = &desc->camera;
    spim_framebuffer_needs needs = {.size = {camera->width, camera->height},
                                    .planes = planes,
                                    .pooled_planes =
                                        desc->channels[channel].mode->extreme ? planes : 0,
                                    .cuts = camera->cut_count + camera->perspective,
                                    .has_stops = spim_is_hidden(desc, channel)};
    add_light(desc, channel, &needs);
    return needs;
}

spim_framebuffer_needs spim_needs_of(const spim_render_desc *desc, uint64_t layers, int parts)
{
    const spim_camera *camera = &desc->camera;
    spim_framebuffer_needs needs = spim_needs_of_rays(desc, 0, 0);
    needs.pixel_bytes = desc->bits / 2;
    needs.channels = desc->channel_count;
    needs.has_stops = spim_hides_any(desc);
    for (int c = 0; c < desc->channel_count; c++) {
        const int planes = spim_film_planes(desc, c, layers);
        needs.planes += planes;
        needs.maps += spim_channel_map(&desc->channels[c]) != NULL;
        if (desc->channels[c].mode->extreme || parts > 1)
            needs.pooled_planes = (int)spim_max(needs.pooled_planes, planes);
        add_light(desc, c, &needs);
        if (spim_is_occluded(desc, c))
            needs.margin = (int)spim_clamp(spim_max(camera->width, camera->height) / 24, 4, 192);
    }
    return needs;
}

static int64_t padded_side(const spim_framebuffer_needs *needs, const int tile[2], int side)
{
    return spim_round_up(spim_min(tile[side] + 2 * needs->margin, needs->size[side]), ALIGNMENT);
}

/* Fills in each buffer's bytes, and returns their sum. */
static uint64_t buffer_sizes(const spim_framebuffer_needs *needs, const int tile[2],
                             int64_t pool_rays, uint64_t bytes[SPIM_BUFFER_COUNT])
{
    uint64_t pixels = (uint64_t)(padded_side(needs, tile, 0) * padded_side(needs, tile, 1)),
             sum = 0;
    bytes[SPIM_BUFFER_LAYERS] = pixels * (uint64_t)needs->planes * sizeof(float);
    bytes[SPIM_BUFFER_PIXELS] = pixels * (uint64_t)needs->pixel_bytes;
    bytes[SPIM_BUFFER_POOL] = (uint64_t)(pool_rays * needs->pooled_planes) * sizeof(float);
    bytes[SPIM_BUFFER_CUTS] = needs->has_stops
                                  ? SPIM_MAX_CUTS * sizeof(cl_float4) + pixels * sizeof(float)
                                  : (uint64_t)needs->cuts * sizeof(cl_float4);
    bytes[SPIM_BUFFER_CHANNELS] = (uint64_t)needs->channels * sizeof(color_channel);
    bytes[SPIM_BUFFER_MAPS] = (uint64_t)needs->maps * 3 * MAP_ENTRIES * sizeof(float);
    bytes[SPIM_BUFFER_TRANSFER] = (uint64_t)needs->lit_channels * sizeof(lit_channel);
    bytes[SPIM_BUFFER_LIGHT] = needs->light_bytes;
    for (int i = 0; i < SPIM_BUFFER_COUNT; i++) sum += bytes[i];
    return sum;
}

uint64_t spim_needs_least_bytes(const spim_framebuffer_needs *needs)
{
    uint64_t bytes[SPIM_BUFFER_COUNT];
    int side = (int)spim_max(LEAST_TILE, needs->margin);
    return buffer_sizes(needs, (const int[]){side, side}, LEAST_POOL_RAYS, bytes);
}

uint64_t spim_framebuffer_bytes(const spim_framebuffer *self)
{
    uint64_t sum = 0;
    for (int i = 0; i < SPIM_BUFFER_COUNT; i++)
        if (self->buffers[i]) sum += self->buffers[i]->bytes;
    return sum;
}

static void choose_tile(spim_framebuffer *self, uint64_t allowance,
                        uint64_t bytes[SPIM_BUFFER_COUNT])
{
    const spim_framebuffer_needs *needs = &self->needs;
    uint64_t spare = allowance - spim_size_min(allowance, spim_needs_least_bytes(needs));
    int64_t affordable = (int64_t)(spare / 4 / sizeof(float)) / spim_max(needs->pooled_planes, 1);
    int64_t useful = 4 * (int64_t)needs->size[0] * needs->size[1] + (1 << 18);
    self->pool_rays = spim_clamp(spim_min(affordable, useful), LEAST_POOL_RAYS, MOST_POOL_RAYS);

    int *tile = memcpy(self->tile, needs->size, sizeof self->tile);
    while (buffer_sizes(needs, tile, self->pool_rays, bytes) > allowance) {
        int longer = tile[1] >= tile[0];
        if (tile[longer] <= LEAST_TILE) break; /* the ledger will refuse it */
        tile[longer] = (int)spim_round_up(spim_ceil_div(tile[longer], 2), ALIGNMENT);
    }
    self->row = (int)padded_side(needs, tile, 0);
    self->plane = self->row * (int)padded_side(needs, tile, 1);
}

uint64_t spim_needs_bytes(const spim_framebuffer_needs *needs, uint64_t allowance)
{
    uint64_t bytes[SPIM_BUFFER_COUNT];
    spim_framebuffer self = {.needs = *needs};
    choose_tile(&self, allowance, bytes);
    return buffer_sizes(needs, self.tile, self.pool_rays, bytes);
}

void spim_framebuffer_forget(spim_framebuffer *self)
{
    for (int c = 0; c < self->films.count; c++)
        if (!self->films.at[c].host.data) self->films.at[c].key = 0;
}

void spim_framebuffer_release(spim_framebuffer *self)
{
    for (int i = 0; i < SPIM_BUFFER_COUNT; i++) {
        spim_memory_destroy(self->buffers[i]);
        self->buffers[i] = NULL;
        self->uploaded[i] = 0;
    }
    spim_framebuffer_forget(self);
}

spim_status spim_framebuffer_prepare(spim_framebuffer *self, spim_device *device,
                                     const spim_framebuffer_needs *needs, uint64_t allowance,
                                     spim_error *err)
{
    uint64_t bytes[SPIM_BUFFER_COUNT], total = 0;
    const int plane = self->plane;
    self->needs = *needs;
    choose_tile(self, spim_size_min(allowance, device->facts.max_alloc_bytes), bytes);
    if (self->plane != plane) spim_framebuffer_forget(self);

    for (int i = 0; i < SPIM_BUFFER_COUNT; i++)
        total += self->buffers[i] && self->buffers[i]->bytes > bytes[i] ? self->buffers[i]->bytes
                                                                        : bytes[i];
    const spim_memory *layers = self->buffers[SPIM_BUFFER_LAYERS];
    if (total > allowance || !layers || layers->bytes < bytes[SPIM_BUFFER_LAYERS])
        spim_framebuffer_release(self);

    for (int i = 0; i < SPIM_BUFFER_COUNT; i++) {
        if (bytes[i] <= (self->buffers[i] ? self->buffers[i]->bytes : 0)) continue;
        spim_memory_destroy(self->buffers[i]);
        self->uploaded[i] = 0;
        SPIM_TRY(spim_reserved_buffer_create(device, bytes[i], &self->buffers[i], err));
    }
    return SPIM_OK;
}

static int64_t tiles_along(const spim_framebuffer *self, int side)
{
    return spim_ceil_div(self->needs.size[side], self->tile[side]);
}

int64_t spim_framebuffer_tiles(const spim_framebuffer *self)
{
    return tiles_along(self, 0) * tiles_along(self, 1);
}

spim_rect spim_framebuffer_tile(const spim_framebuffer *self, int64_t index, bool with_margin)
{
    spim_rect rect;
    int margin = with_margin ? self->needs.margin : 0;
    for (int side = 0; side < 2; side++) {
        int64_t start = index % tiles_along(self, side) * self->tile[side];
        int64_t stop = spim_min(start + self->tile[side] + margin, self->needs.size[side]);
        rect.start[side] = (int)spim_max(start - margin, 0);
        rect.size[side] = (int)stop - rect.start[side];
        index /= tiles_along(self, side);
    }
    return rect;
}

spim_status spim_framebuffer_upload(spim_framebuffer *self, spim_buffer_role which,
                                    const void *data, size_t bytes, uint64_t key, spim_error *err)
{
    const uint64_t hash = key ? key : spim_hash(0, data, bytes);
    if (!bytes || hash == self->uploaded[which]) return SPIM_OK;
    self->uploaded[which] = 0;
    SPIM_TRY(spim_buffer_write(self->buffers[which], 0, data, bytes, err));
    self->uploaded[which] = hash;
    return SPIM_OK;
}

spim_status spim_framebuffer_download(spim_framebuffer *self, spim_buffer_role which, int plane,
                                      int64_t tile, void *picture, size_t row_bytes,
                                      spim_error *err)
{
    size_t size = which == SPIM_BUFFER_PIXELS ? (size_t)self->needs.pixel_bytes : sizeof(float);
    spim_rect outer = spim_framebuffer_tile(self, tile, true),
              inner = spim_framebuffer_tile(self, tile, false);
    int first = plane * self->plane + (inner.start[1] - outer.start[1]) * self->row +
                inner.start[0] - outer.start[0];
    spim_rows rows = {.offset = size * (size_t)first,
                      .pitch = size * (size_t)self->row,
                      .host_pitch = row_bytes,
                      .length = size * (size_t)inner.size[0],
                      .count = (size_t)inner.size[1]};
    char *place =
        (char *)picture + (size_t)inner.start[1] * rows.host_pitch + size * (size_t)inner.start[0];
    return spim_buffer_read_rows(self->buffers[which], rows, place, err);
}

spim_status spim_film_upload(const spim_film *film, spim_framebuffer *framebuffer, int64_t tile,
                             spim_error *err)
{
    const spim_host_layers *host = &film->host;
    const spim_rect rect = spim_framebuffer_tile(framebuffer, tile, true);
    const size_t row = (size_t)framebuffer->row, bytes = row * (size_t)rect.size[1] * sizeof(float);
    float *rows = calloc(bytes, 1);
    spim_status status = rows ? SPIM_OK : spim_fail_memory(err, "a layer");
    for (int plane = 0; plane < spim_min(host->planes, film->planes) && !status; plane++) {
        const float *from = host->data + (size_t)plane * host->plane +
                            (size_t)rect.start[1] * host->row + rect.start[0];
        for (size_t y = 0; y < (size_t)rect.size[1]; y++)
            memcpy(rows + y * row, from + y * host->row, (size_t)rect.size[0] * sizeof *rows);
        status = spim_buffer_write(framebuffer->buffers[SPIM_BUFFER_LAYERS],
                                   (size_t)(film->first_plane + plane) *
                                       (size_t)framebuffer->plane * sizeof *rows,
                                   rows, bytes, err);
    }
    free(rows);
    return status;
}

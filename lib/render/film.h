/* A film is one channel's float layers, and knows what rays they came from, so that none is cast
 * twice. It lies in the framebuffer on the device, a tile at a time. Only where bricks, tiles of a
 * mosaic or ranks must be merged is it whole in host memory. */
#ifndef SPIM_RENDER_FILM_H
#define SPIM_RENDER_FILM_H

#include "compute/memory.h"
#include "kernels/render/lit_job.h"
#include "scene/desc.h"

/* Planes in the order of kernels/render/cast_job.h. A pixel whose value is NaN holds nothing. */
typedef struct {
    float *data;
    spim_rect rect; /* of the picture, what it covers */
    int planes;
    size_t row, plane; /* pitches */
} spim_host_layers;

/* They start empty. */
spim_status spim_host_layers_create(const spim_camera *camera, int planes, spim_host_layers *layers,
                                    spim_error *err);
void spim_host_layers_empty(spim_host_layers *layers);
void spim_host_layers_clear(spim_host_layers *layers);

typedef struct {
    int first_plane, planes; /* in the framebuffer */
    spim_host_layers host;   /* without data, unless it is merged */
    uint64_t key;            /* a hash of all that decided its rays; 0 for nothing */
    float threshold;         /* values up to this one may have been skipped */
    int parts_done;
} spim_film;

/* For a film that is to be cast on the device from now on. */
void spim_film_unmerge(spim_film *film);

/* One for each channel. Starts zeroed. */
typedef struct {
    spim_film *at;
    int count;
} spim_films;

static inline bool spim_is_occluded(const spim_render_desc *desc, int channel)
{
    return desc->channels[channel].occlusion;
}

/* How many planes a channel has when these spim_layer bits are wanted. */
int spim_film_planes(const spim_render_desc *desc, int channel, uint64_t layers);
/* Gives each its planes. Those that keep their place keep what they hold. */
spim_status spim_films_lay_out(spim_films *films, const spim_render_desc *desc, uint64_t layers,
                               spim_error *err);
void spim_films_clear(spim_films *films);

/* What a picture needs of a framebuffer. */
typedef struct {
    int size[2];
    int margin; /* pixels around a tile that its colours depend on */
    int planes; /* of all channels */
    int pixel_bytes;
    int pooled_planes; /* the most of any channel whose rays may go through the pool; or 0 */
    int cuts, channels, maps;
    bool has_stops; /* a plane of depths at which rays end, which follows the most cuts */
    int lit_channels;
    uint64_t light_bytes;
} spim_framebuffer_needs;

/* For casting a channel's rays into so many planes, and for a whole picture. */
spim_framebuffer_needs spim_needs_of_rays(const spim_render_desc *desc, int channel, int planes);
spim_framebuffer_needs spim_needs_of(const spim_render_desc *desc, uint64_t layers, int parts);
/* The memory for the smallest tile that is worth casting, and for the largest that is allowed. */
uint64_t spim_needs_least_bytes(const spim_framebuffer_needs *needs);
uint64_t spim_needs_bytes(const spim_framebuffer_needs *needs, uint64_t allowance);

typedef enum {
    SPIM_BUFFER_LAYERS,
    SPIM_BUFFER_PIXELS,
    SPIM_BUFFER_POOL,
    SPIM_BUFFER_CUTS,
    SPIM_BUFFER_CHANNELS,
    SPIM_BUFFER_MAPS,
    SPIM_BUFFER_TRANSFER,
    SPIM_BUFFER_LIGHT,
    SPIM_BUFFER_COUNT
} spim_buffer_role;

/* The device memory of one viewport, and its films. Starts zeroed. */
typedef struct {
    spim_framebuffer_needs needs;
    int tile[2];    /* without the margin */
    int row, plane; /* pitches of the layers and the pixels */
    int64_t pool_rays;
    spim_memory *buffers[SPIM_BUFFER_COUNT]; /* NULL where nothing is needed */
    uint64_t uploaded[SPIM_BUFFER_COUNT];    /* hashes of what the host last wrote */
    spim_films films;
} spim_framebuffer;

uint64_t spim_framebuffer_bytes(const spim_framebuffer *self);
/* Chooses the largest tile that `allowance` permits, and has the buffers ready for it. */
spim_status spim_framebuffer_prepare(spim_framebuffer *self, spim_device *device,
                                     const spim_framebuffer_needs *needs, uint64_t allowance,
                                     spim_error *err);
/* The first says that the layers are about to be overwritten, and the second frees the buffers.
 * Films in host memory outlast both. */
void spim_framebuffer_forget(spim_framebuffer *self);
void spim_framebuffer_release(spim_framebuffer *self);

int64_t spim_framebuffer_tiles(const spim_framebuffer *self);
spim_rect spim_framebuffer_tile(const spim_framebuffer *self, int64_t index, bool with_margin);

/* Does nothing if the buffer already holds these bytes. `key` stands for them, unless it is 0. */
spim_status spim_framebuffer_upload(spim_framebuffer *self, spim_buffer_role which,
                                    const void *data, size_t bytes, uint64_t key, spim_error *err);
/* Copies a tile, less its margin, from one plane of the layers or from the pixels to its place in
 * a picture whose rows lie `row_bytes` apart. */
spim_status spim_framebuffer_download(spim_framebuffer *self, spim_buffer_role which, int plane,
                                      int64_t tile, void *picture, size_t row_bytes,
                                      spim_error *err);
/* The other way, for a film in host memory, and with the margin. */
spim_status spim_film_upload(const spim_film *film, spim_framebuffer *framebuffer, int64_t tile,
                             spim_error *err);

#endif

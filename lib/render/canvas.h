/* The device memory of a picture: float layers for one tile, and the buffers around them. It
 * remembers what the layers hold, so that rays are not cast twice. */
#ifndef SPIM_RENDER_CANVAS_H
#define SPIM_RENDER_CANVAS_H

#include "compute/memory.h"
#include "scene/options.h"

/* Of the picture, in pixels. Pairs are u, then v. */
typedef struct {
    int start[2], size[2];
} spim_rect;

/* What a picture needs. */
typedef struct {
    int size[2];
    int margin; /* pixels around a tile that its colours depend on */
    int planes; /* of all channels */
    int pixel_bytes;
    int pooled_planes; /* the most of any channel whose rays may go through the pool; or 0 */
    int cuts, channels, maps;
} spim_canvas_needs;

typedef enum {
    SPIM_CANVAS_LAYERS,
    SPIM_CANVAS_PIXELS,
    SPIM_CANVAS_POOL,
    SPIM_CANVAS_CUTS,
    SPIM_CANVAS_CHANNELS,
    SPIM_CANVAS_MAPS,
    SPIM_CANVAS_BUFFERS
} spim_canvas_buffer;

/* What one channel's layers hold. */
typedef struct {
    uint64_t key;     /* a hash of all that decided the rays; 0 for nothing */
    int first, count; /* the floats that its planes take */
    int parts_done;
    float least;
} spim_canvas_slot;

/* Starts zeroed. */
typedef struct {
    spim_canvas_needs needs;
    int tile[2];    /* without the margin */
    int row, plane; /* pitches of the layers and the pixels */
    int64_t pool_rays;
    spim_memory *buffers[SPIM_CANVAS_BUFFERS]; /* NULL where nothing is needed */
    uint64_t uploaded[SPIM_CANVAS_BUFFERS];    /* hashes of what the host last wrote */
    spim_canvas_slot slots[SPIM_MAX_SHOWN];
} spim_canvas;

/* The memory for the smallest tile that is worth casting. */
uint64_t spim_canvas_least_bytes(const spim_canvas_needs *needs);
uint64_t spim_canvas_bytes(const spim_canvas *canvas);

/* Chooses the largest tile that `allowance` permits, and has the buffers ready for it. */
spim_status spim_canvas_prepare(spim_canvas *canvas, spim_device *device,
                                const spim_canvas_needs *needs, uint64_t allowance,
                                spim_error *err);
/* What the canvas would hold after that, if it were empty before. */
uint64_t spim_canvas_wanted_bytes(const spim_canvas_needs *needs, uint64_t allowance);
void spim_canvas_clear(spim_canvas *canvas);

/* Empties every slot that shares floats with one that is about to be written. */
void spim_canvas_evict(spim_canvas *canvas, spim_canvas_slot coming);

int64_t spim_canvas_tiles(const spim_canvas *canvas);
spim_rect spim_canvas_tile(const spim_canvas *canvas, int64_t index, bool with_margin);

/* Does nothing if the buffer already holds these bytes. */
spim_status spim_canvas_upload(spim_canvas *canvas, spim_canvas_buffer which, const void *data,
                               size_t bytes, spim_error *err);

/* Copies a tile, less its margin, from one plane of the layers or from the pixels to its place in
 * a whole picture. */
spim_status spim_canvas_download(spim_canvas *canvas, spim_canvas_buffer which, int plane,
                                 int64_t tile, void *picture, spim_error *err);

/* The other way, for a plane of the layers, and with the margin. */
spim_status spim_canvas_write_tile(spim_canvas *canvas, int plane, int64_t tile,
                                   const float *picture, spim_error *err);

#endif

/* The renderer turns a scene into a frame. */
#ifndef SPIMRAY_RENDER_H
#define SPIMRAY_RENDER_H

#include "scene.h"

/* Keeps files open, volumes resident and the last rays' results between frames, and redoes only
 * what a change of the scene calls for: a new colour or gamma casts no rays. */
typedef struct spim_renderer spim_renderer;

/* A finished picture with its float layers. It does not change, and may outlive its renderer. */
typedef struct spim_frame spim_frame;

/* Renderers of one context share its device, memory budget and kernels. */
SPIM_API spim_status spim_renderer_create(spim_context *ctx, spim_renderer **out, spim_error *err);
/* Closes its files and frees its device memory. The next render reads the files as they are then,
 * and tries the whole budget again if the device had refused part of it. */
SPIM_API void spim_renderer_reset(spim_renderer *renderer);
SPIM_API void spim_renderer_destroy(spim_renderer *renderer);

/* Layers hold NaN where a ray finds nothing. */
typedef enum {
    SPIM_LAYER_VALUES = 1, /* the ray's result, in the data's units */
    SPIM_LAYER_DEPTH = 2,  /* the length behind the plane through the centre */
    SPIM_LAYER_NORMALS = 4 /* an iso-surface's unit normal: three planes, world x, y and z */
} spim_layer;

#define SPIM_MAX_PARTS 64
#define SPIM_MAX_VIEWPORTS 8

typedef enum {
    /* One ray a pixel, however many voxels the pixel spans. Small spots may be lost, and
     * annotations that outnumber the pixels are thinned out. */
    SPIM_RENDER_DRAFT = 1,
    /* Never wait for long loading. The frame shows the best voxels at hand, at first a pyramid
     * level or a share of the planes, while better ones load on a thread of the renderer. Of a
     * volume over budget, the part in view is loaded as finely as fits. Render again while the
     * frame's `loaded` is below 1. A draft starts no loading for its view. */
    SPIM_RENDER_PROGRESSIVE = 2,
    /* No other frame of these voxels is expected, so they need not be kept. */
    SPIM_RENDER_ONCE = 4,
    /* With SPIM_RENDER_PROGRESSIVE: ends the loading in the background, and keeps to the best
     * voxels that are complete. A frame without it takes the loading up again. */
    SPIM_RENDER_STOP_LOADING = 8
} spim_render_flag;

typedef struct {
    size_t struct_size;
    spim_progress_fn progress;
    void *progress_user;
    uint64_t layers; /* the spim_layer bits that are wanted besides the colour pixels */
    /* For a caller that must stay responsive: render part = 0, 1 ... parts - 1 of one scene.
     * Each call casts a further share of the rows, interleaved, and fills the rows that are still
     * missing from their neighbours. The last frame equals a whole render. parts = 0 means 1. */
    int part, parts;
    /* Each viewport keeps its own rays' results, so that views side by side do not cast again for
     * each other. Of a downsampled volume, those above 0 show the blocks that are resident. */
    int viewport;
    int flags; /* spim_render_flag bits */
} spim_render_params;
#define SPIM_RENDER_PARAMS(...) SPIM_PARAMS(spim_render_params, __VA_ARGS__)

/* The caller frees *out with spim_frame_destroy. The renderer stays usable after a failure. */
SPIM_API spim_status spim_render(spim_renderer *renderer, const spim_scene *scene,
                                 const spim_render_params *params, spim_frame **out,
                                 spim_error *err);

/* Takes the frame, to destroy it in its own time, even if it fails. It runs on the caller's thread,
 * and must not render with the same renderer. */
typedef spim_status (*spim_frame_fn)(void *user, size_t index, spim_frame *frame, spim_error *err);

/* Renders the scenes in order, and stops at the first failure, of a render or of `take`. With the
 * option `exact`, neighbours that show the same voxels share one pass over them. */
SPIM_API spim_status spim_render_many(spim_renderer *renderer, const spim_scene *const *scenes,
                                      size_t count, const spim_render_params *params,
                                      spim_frame_fn take, void *user, spim_error *err);

/* Starts to load other time points of what the last frame showed, in the order given, and returns
 * at once. It takes as many as fit the budget, into the memory of those that are no longer wanted.
 * Each call replaces the list. */
SPIM_API void spim_renderer_prefetch(spim_renderer *renderer, const int64_t *times, size_t count);

/* Owned by the frame; new fields go last. */
typedef struct {
    int width, height, channels;
    int bits;              /* of each of a pixel's four components: 8 or 16 */
    bool transparent;      /* false: alpha is full everywhere */
    bool calibrated;       /* lengths are in micrometres, not voxels */
    double pixel_size[2];  /* lengths across and down, in the plane through the centre */
    int64_t reduction[3];  /* how many voxels along each axis were joined into one */
    const double *windows; /* low and high end of each channel */
    const char *device;
    uint64_t peak_device_bytes; /* of the context so far */
    double kernel_ms;           /* the device's time casting rays for this frame; 0: none */
    /* The rest concerns SPIM_RENDER_PROGRESSIVE. `reduction` counts voxels of the finest level. */
    double loaded;     /* how far better voxels have loaded; 1 if none are coming */
    int level;         /* of the file's pyramid, which may have dimmed single voxels */
    bool skips_voxels; /* a preview from some of the planes and rows */
} spim_frame_info;

/* Its size, and what was chosen for it. */
SPIM_API const spim_frame_info *spim_frame_describe(const spim_frame *frame);

/* Rows from the top, without padding; red, green, blue and straight alpha as uint8_t or
 * uint16_t. */
SPIM_API const void *spim_frame_pixels(const spim_frame *frame);

/* One channel's height x width floats (three such planes for normals), or NULL if the layer was
 * not asked for or there is no such channel. */
SPIM_API const float *spim_frame_layer(const spim_frame *frame, spim_layer layer, int channel);

/* The scene with its automatic choices resolved. Rendering it gives this frame again. */
SPIM_API const spim_scene *spim_frame_scene(const spim_frame *frame);

SPIM_API void spim_frame_destroy(spim_frame *frame);

#endif

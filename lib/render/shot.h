/* One frame in the making: what all the steps from rays to pixels share. */
#ifndef SPIM_RENDER_SHOT_H
#define SPIM_RENDER_SHOT_H

#include "color_job.h"
#include "render/canvas.h"
#include "scene/camera.h"
#include "spimray/render.h"
#include "volume/volume.h"

/* Where a channel's layers lie among the canvas's planes, in the order of kernels/cast_job.h. */
typedef struct {
    int first, count;
} spim_planes;

typedef struct {
    const spim_scene *scene;
    spim_render_params params;
    spim_logger *logger;
    spim_layout layout;
    spim_camera camera;

    spim_device *device;
    int64_t factors[3];
    spim_volume *const *volumes; /* one for each channel, as are the next two */
    spim_planes planes[SPIM_MAX_SHOWN];
    double windows[SPIM_MAX_SHOWN][2];
    spim_canvas *canvas;
    spim_stopwatch watch; /* times the casting */
} spim_shot;

/* Decides each channel's planes, and so what the canvas must hold. */
spim_canvas_needs spim_shot_plan(spim_shot *shot);

/* Brings one channel's layers up to date for a tile, for the parts up to `last_part`. Unless
 * `exact_values` is set, what lies below the window may come out as NaN. */
spim_status spim_shot_cast(spim_shot *shot, int channel, int64_t tile, int last_part,
                           bool exact_values, spim_progress progress, spim_error *err);

/* The colour map that a channel is painted with, or NULL. */
const spim_color *spim_shown_map(const spim_shown *shown);
/* Fills in a surface's occlusion plane, if it has one. */
spim_status spim_shot_occlude(spim_shot *shot, int channel, int64_t tile, spim_error *err);
/* Turns the layers of a tile into its pixels. */
spim_status spim_shot_paint(spim_shot *shot, int64_t tile, spim_error *err);

/* Chooses the windows, casts and paints all tiles, and brings the results to the host. The
 * volumes and the canvas must be ready. */
typedef struct spim_window_cache spim_window_cache;
spim_status spim_shot_take(spim_shot *shot, spim_window_cache *cache, spim_frame **out,
                           spim_error *err);

static inline int spim_shot_bits(const spim_shot *shot)
{
    return spim_scene_number(shot->scene, SPIM_OPT_BITS, 0) == 0 ? 8 : 16;
}

#endif

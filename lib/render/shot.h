/* One frame in the making: what all the steps from rays to pixels share. */
#ifndef SPIM_RENDER_SHOT_H
#define SPIM_RENDER_SHOT_H

#include "color_job.h"
#include "render/canvas.h"
#include "render/sheet.h"
#include "render/window.h"
#include "scene/camera.h"
#include "spimray/render.h"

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
    /* One for each piece of the layout. A shot that streams its voxels has no volumes. */
    spim_volume **volumes;
    spim_surveyed *surveys;
    bool streams, is_one_of_many;
    bool is_shared; /* among a team */

    /* One for each channel. A channel whose sheet is filled takes its layers from there. */
    spim_planes planes[SPIM_MAX_SHOWN];
    double windows[SPIM_MAX_SHOWN][2];
    spim_sheets sheets;
    spim_canvas *canvas;
    spim_stopwatch watch; /* times the casting */

    /* What stands in for the scene's voxels in a progressive frame. */
    struct {
        bool is_used, skips_voxels;
        double loaded;
    } stand_in;
} spim_shot;

/* Takes the surveys from the volumes, which were loaded for `layout`. */
void spim_shot_note_surveys(spim_shot *shot, const spim_layout *layout);

/* Decides each channel's planes, and so what the canvas must hold. */
spim_canvas_needs spim_shot_plan(spim_shot *shot);

/* Brings one channel's layers up to date for a tile, for the parts up to `last_part`. Unless
 * `exact_values` is set, what lies below the window may come out as NaN. */
spim_status spim_shot_cast(spim_shot *shot, int channel, int64_t tile, int last_part,
                           bool exact_values, spim_progress progress, spim_error *err);

/* Values up to this one round to black, and are painted as none. An automatic window starts just
 * inside the noise, so that skipping them too makes a frame several times as fast. */
float spim_shot_black(const spim_shot *shot, int channel);
/* A maximum up to this value looks like no hit at all, by the channel's window. */
float spim_shot_least(const spim_shot *shot, int channel);

/* A part of a channel's voxels, to be cast for a sheet. */
typedef struct {
    int piece;
    spim_volume *volume;
    const spim_box *owned; /* as in spim_voxel_space */
    int planes;
    float least;
} spim_portion;

/* Casts it over a rectangle of at most a tile's size, into the canvas's first planes. */
spim_status spim_shot_cast_portion(spim_shot *shot, const spim_portion *portion, spim_rect rect,
                                   spim_progress progress, spim_error *err);

/* The colour map that a channel is painted with, or NULL. */
const spim_color *spim_shown_map(const spim_shown *shown);
/* The depths that the ends of the mode depth's colour map stand for. */
void spim_painted_depths(const spim_scene *scene, const spim_layout *layout,
                         const spim_camera *camera, double depths[2]);
/* Fills in a surface's occlusion plane, if it has one. */
spim_status spim_shot_occlude(spim_shot *shot, int channel, int64_t tile, spim_error *err);
/* Turns the layers of a tile into its pixels. */
spim_status spim_shot_paint(spim_shot *shot, int64_t tile, spim_error *err);

/* Casts and paints all tiles, and brings the results to the host. The volumes or sheets, the canvas
 * and the windows that come from surveys must be ready. */
spim_status spim_shot_take(spim_shot *shot, spim_frame **out, spim_error *err);

static inline spim_progress spim_shot_progress(const spim_shot *shot, const char *task)
{
    return spim_progress_begin(shot->params.progress, shot->params.progress_user, task);
}

static inline bool spim_mode_has_depth(spim_mode mode)
{
    return mode != SPIM_MODE_MEAN && mode != SPIM_MODE_SUM && mode != SPIM_MODE_BLEND;
}

static inline double spim_shot_iso(const spim_shot *shot, int channel)
{
    double given = shot->layout.channels[channel].iso;
    return isnan(given) ? (shot->windows[channel][0] + shot->windows[channel][1]) / 2 : given;
}

static inline int spim_shot_bits(const spim_shot *shot)
{
    return spim_scene_number(shot->scene, SPIM_OPT_BITS, 0) == 0 ? 8 : 16;
}

#endif

#include "render/shot.h"

#include <stdlib.h>

#include "label_code.h"
#include "render/frame.h"
#include "volume/coding.h"

void spim_shot_note_surveys(spim_shot *shot, const spim_layout *layout)
{
    for (int i = 0; i < spim_layout_pieces(layout); i++) {
        const spim_volume *volume = shot->volumes[i];
        shot->surveys[i] =
            (spim_surveyed){volume ? &volume->survey : NULL, layout->channels[i].world_from_voxel,
                            volume ? volume->serial : 0};
    }
}

static int planes_of(const spim_shot *shot, spim_mode mode)
{
    bool occluded = spim_scene_number(shot->scene, SPIM_OPT_OCCLUSION, 0) != 0;
    if (mode == SPIM_MODE_ISO || (mode == SPIM_MODE_BLEND && occluded))
        return PLANE_OCCLUSION + occluded;
    bool wants_depth = mode == SPIM_MODE_DEPTH || (shot->params.layers & SPIM_LAYER_DEPTH);
    return wants_depth && spim_mode_has_depth(mode) ? PLANE_DEPTH + 1 : PLANE_VALUE + 1;
}

spim_canvas_needs spim_shot_plan(spim_shot *shot)
{
    const spim_camera *camera = &shot->camera;
    spim_canvas_needs needs = {.size = {camera->width, camera->height},
                               .pixel_bytes = spim_shot_bits(shot) / 2,
                               .cuts = camera->cut_count,
                               .channels = shot->layout.count};
    for (int c = 0; c < shot->layout.count; c++) {
        const spim_shown *shown = &shot->layout.channels[c];
        int count = planes_of(shot, shown->mode);
        shot->planes[c] = (spim_planes){needs.planes, count};
        needs.planes += count;
        needs.maps += spim_shown_map(shown) != NULL;
        if (spim_mode_is_extreme(shown->mode) || shot->params.parts > 1)
            needs.pooled_planes = (int)spim_max(needs.pooled_planes, count);
        if (count > PLANE_OCCLUSION)
            needs.margin = (int)spim_clamp(spim_max(camera->width, camera->height) / 24, 4, 192);
    }
    return needs;
}

static void warn_of_empty_layers(spim_shot *shot)
{
    bool has_surface = false;
    for (int c = 0; c < shot->layout.count; c++) {
        spim_mode mode = shot->layout.channels[c].mode;
        has_surface |= mode == SPIM_MODE_ISO;
        if ((shot->params.layers & SPIM_LAYER_DEPTH) && !spim_mode_has_depth(mode))
            spim_log(shot->logger, SPIM_LOG_WARNING,
                     "the mode %s has no depth; that layer is all NaN",
                     spim_options[SPIM_OPT_MODE].option.choices[mode]);
    }
    if ((shot->params.layers & SPIM_LAYER_NORMALS) && !has_surface)
        spim_log(shot->logger, SPIM_LOG_WARNING,
                 "only the mode iso has normals; that layer is all NaN");
}

static spim_status cast_values(spim_shot *shot, int channel, float *values, spim_progress progress,
                               spim_error *err)
{
    int64_t tiles = spim_canvas_tiles(shot->canvas);
    for (int64_t tile = 0; tile < tiles; tile++) {
        SPIM_TRY(spim_shot_cast(shot, channel, tile, shot->params.parts - 1, true,
                                spim_progress_share(progress, tile, tiles), err));
        SPIM_TRY(spim_canvas_download(shot->canvas, SPIM_CANVAS_LAYERS, shot->planes[channel].first,
                                      tile, values, err));
    }
    return SPIM_OK;
}

/* Such a window needs the channel's whole picture first. The canvas then still holds it, unless
 * the picture has several tiles. */
static spim_status window_from_own_values(spim_shot *shot, int channel, spim_error *err)
{
    size_t count = (size_t)shot->camera.width * (size_t)shot->camera.height;
    float *values = malloc(count * sizeof *values);
    if (!values) return spim_fail_memory(err, "a layer");
    spim_status status =
        cast_values(shot, channel, values, spim_shot_progress(shot, "measuring"), err);
    if (!status)
        spim_window_from_values(&shot->layout.channels[channel], shot->surveys[channel].survey,
                                values, count, shot->windows[channel]);
    free(values);
    return status;
}

static spim_status choose_own_windows(spim_shot *shot, spim_error *err)
{
    for (int c = 0; c < shot->layout.count; c++) {
        const spim_shown *shown = &shot->layout.channels[c];
        if (spim_mode_windows_itself(shown->mode) && !spim_window_is_given(shown))
            SPIM_TRY(window_from_own_values(shot, c, err));
    }
    return SPIM_OK;
}

/* A layer that the channel lacks stays NaN, as the frame made it. */
static spim_status download_layers(spim_shot *shot, int channel, int64_t tile, spim_frame *frame,
                                   spim_error *err)
{
    spim_planes planes = shot->planes[channel];
    spim_mode mode = shot->layout.channels[channel].mode;
    int64_t count = spim_mode_has_depth(mode) ? spim_min(planes.count, PLANE_OCCLUSION) : 1;
    for (int plane = 0; plane < count && channel < shot->layout.data_count; plane++) {
        float *host = spim_frame_plane(frame, channel, plane);
        if (host)
            SPIM_TRY(spim_canvas_download(shot->canvas, SPIM_CANVAS_LAYERS, planes.first + plane,
                                          tile, host, err));
    }
    return SPIM_OK;
}

static spim_status fill_frame(spim_shot *shot, spim_frame *frame, spim_error *err)
{
    spim_progress progress = spim_shot_progress(shot, "rendering");
    int64_t tiles = spim_canvas_tiles(shot->canvas), channels = shot->layout.count;
    for (int64_t tile = 0; tile < tiles; tile++) {
        for (int c = 0; c < channels; c++) {
            SPIM_TRY(spim_shot_cast(
                shot, c, tile, shot->params.part, shot->params.layers != 0,
                spim_progress_share(progress, tile * channels + c, tiles * channels), err));
            SPIM_TRY(download_layers(shot, c, tile, frame, err));
        }
        SPIM_TRY(spim_shot_paint(shot, tile, err));
        SPIM_TRY(spim_canvas_download(shot->canvas, SPIM_CANVAS_PIXELS, 0, tile, frame->pixels.data,
                                      err));
    }
    return spim_progress_report(progress, 1, err);
}

/* Gives the values layer the data's own numbers. */
static void decode_values(const spim_shot *shot, spim_frame *frame)
{
    const size_t count = (size_t)shot->camera.width * (size_t)shot->camera.height;
    for (int c = 0; c < shot->layout.data_count && frame->values; c++) {
        const spim_shown *shown = &shot->layout.channels[c];
        float *values = spim_frame_plane(frame, c, PLANE_VALUE);
        bool rounds = false;
        for (size_t i = 0; i < count && shown->offset != 0; i++)
            values[i] = (float)(values[i] + shown->offset);
        for (size_t i = 0; i < count && spim_labels_are_coded(shown->source, shown->is_labels);
             i++) {
            rounds |= values[i] > LAST_PLAIN_LABEL;
            values[i] = spim_label_of_code(values[i]);
        }
        if (rounds)
            spim_log(shot->logger, SPIM_LOG_WARNING,
                     "the values layer is float32, which rounds labels past %d; --measure lists "
                     "them exactly",
                     LAST_PLAIN_LABEL);
    }
}

static void warn_of_overflows(const spim_shot *shot)
{
    for (int i = 0; i < spim_layout_pieces(&shot->layout); i++)
        if (shot->surveys[i].survey && shot->surveys[i].survey->overflows)
            spim_log(
                shot->logger, SPIM_LOG_WARNING,
                "'%s' has voxels that are infinite or past 3.4e38; they are left out, as NaN is",
                shot->layout.channels[i].source->name);
}

spim_status spim_shot_take(spim_shot *shot, spim_frame **out, spim_error *err)
{
    spim_frame *frame = NULL;
    warn_of_empty_layers(shot);
    warn_of_overflows(shot);
    spim_status status = choose_own_windows(shot, err);
    if (!status) status = spim_frame_create(shot, &frame, err);
    if (!status) status = fill_frame(shot, frame, err);
    spim_status stopped = spim_stopwatch_stop(&shot->watch, shot->device, status ? NULL : err);
    if (status || stopped) {
        spim_frame_destroy(frame);
        return status ? status : stopped;
    }
    decode_values(shot, frame);
    frame->info.kernel_ms = shot->watch.ms;
    *out = frame;
    return SPIM_OK;
}

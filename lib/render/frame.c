#include "render/frame.h"

#include <stdlib.h>
#include <string.h>

static size_t pixels_of(const spim_frame *frame)
{
    return (size_t)frame->info.width * (size_t)frame->info.height;
}

static spim_status create_layer(const spim_shot *shot, spim_frame *frame, spim_layer layer,
                                float **out, spim_error *err)
{
    if (!(shot->params.layers & layer)) return SPIM_OK;
    size_t count =
        pixels_of(frame) * (size_t)shot->layout.data_count * (layer == SPIM_LAYER_NORMALS ? 3 : 1);
    *out = malloc(count * sizeof(float));
    if (!*out) return spim_fail_memory(err, "the picture's layers");
    for (size_t i = 0; i < count; i++) (*out)[i] = NAN;
    return SPIM_OK;
}

/* What was stored for another file is replaced by what was used. */
static spim_status settle_yielding(const spim_layout *layout, spim_scene *scene, spim_error *err)
{
    const spim_source *file = layout->inputs[0];
    while (file->input) file = file->input;
    if (spim_scene_yields(scene, SPIM_OPT_RAW))
        SPIM_TRY(spim_scene_set(scene, "raw", file->opened_as.raw, err));
    if (spim_scene_yields(scene, SPIM_OPT_TIME_INTERVAL) && !isnan(spim_source_time(file, 0)))
        SPIM_TRY(spim_scene_set(scene, "time-interval", NULL, err));
    if (!spim_scene_yields(scene, SPIM_OPT_VOXEL_SIZE)) return SPIM_OK;
    if (!spim_scene_resizes(scene, file)) return spim_scene_set(scene, "voxel-size", NULL, err);
    const spim_vec size = spim_scene_voxel_size(scene, file);
    return spim_scene_set_numbers(scene, "voxel-size", size.at, 3, err);
}

static spim_status resolve_scene(const spim_shot *shot, spim_frame *frame, spim_error *err)
{
    const spim_camera *camera = &shot->camera;
    const double size[2] = {camera->width, camera->height};
    const double factors[3] = {(double)shot->factors[0], (double)shot->factors[1],
                               (double)shot->factors[2]};
    SPIM_TRY(spim_scene_copy(shot->scene, &frame->scene, err));
    /* Beside a given size, the pixel size follows from the fit, and stays free to. */
    if (!spim_scene_has(shot->scene, SPIM_OPT_SIZE) &&
        !spim_scene_has(shot->scene, SPIM_OPT_MODELVIEW))
        SPIM_TRY(
            spim_scene_set_numbers(frame->scene, "pixel-size", &camera->unzoomed_pixel, 1, err));
    SPIM_TRY(settle_yielding(&shot->layout, frame->scene, err));
    const spim_open_params *opened = &shot->layout.inputs[0]->opened_as;
    const double series = opened->series, level = opened->level;
    if (series > 0) SPIM_TRY(spim_scene_set_numbers(frame->scene, "series", &series, 1, err));
    if (level > 0) SPIM_TRY(spim_scene_set_numbers(frame->scene, "level", &level, 1, err));
    if (shot->is_shared && level == 0) SPIM_TRY(spim_scene_set(frame->scene, "exact", "true", err));
    SPIM_TRY(spim_scene_set_numbers(frame->scene, "size", size, 2, err));
    if (!shot->stand_in.is_used)
        SPIM_TRY(spim_scene_set_numbers(frame->scene, "reduce", factors, 3, err));
    return spim_scene_set_numbers(frame->scene, "window", frame->windows,
                                  2 * (size_t)shot->layout.data_count, err);
}

static spim_status fill_in(const spim_shot *shot, spim_frame *frame, spim_error *err)
{
    size_t window_bytes = (size_t)shot->layout.data_count * sizeof *shot->windows;
    frame->windows = malloc(window_bytes);
    if (!frame->windows) return spim_fail_memory(err, "a frame");
    float background[4];
    SPIM_TRY(spim_background_parse(shot->scene->values[SPIM_OPT_BACKGROUND].atoms->word, background,
                                   err));
    frame->info =
        (spim_frame_info){.width = shot->camera.width,
                          .height = shot->camera.height,
                          .channels = shot->layout.data_count,
                          .bits = spim_shot_bits(shot),
                          .transparent = background[3] == 0,
                          .calibrated = shot->layout.world.calibrated,
                          .pixel_size = {shot->camera.pixel_size[0], shot->camera.pixel_size[1]},
                          .reduction = {shot->factors[0], shot->factors[1], shot->factors[2]},
                          .windows = memcpy(frame->windows, shot->windows, window_bytes),
                          .device = shot->device->facts.name,
                          .peak_device_bytes = spim_memory_peak(shot->device),
                          .loaded = shot->stand_in.loaded,
                          .level = shot->layout.channels[0].source->opened_as.level,
                          .skips_voxels = shot->stand_in.skips_voxels};
    for (int i = 0; i < 2 * shot->layout.data_count; i++)
        frame->windows[i] += shot->layout.channels[i / 2].offset;
    SPIM_TRY(spim_frame_note_facts(shot, frame, err));
    SPIM_TRY(resolve_scene(shot, frame, err));
    SPIM_TRY(spim_host_block_take(shot->device, pixels_of(frame) * (size_t)frame->info.bits / 2,
                                  &frame->pixels, err));
    SPIM_TRY(create_layer(shot, frame, SPIM_LAYER_VALUES, &frame->values, err));
    SPIM_TRY(create_layer(shot, frame, SPIM_LAYER_DEPTH, &frame->depth, err));
    return create_layer(shot, frame, SPIM_LAYER_NORMALS, &frame->normals, err);
}

spim_status spim_frame_create(const spim_shot *shot, spim_frame **out, spim_error *err)
{
    *out = NULL;
    spim_frame *frame = calloc(1, sizeof *frame);
    if (!frame) return spim_fail_memory(err, "a frame");
    frame->device = spim_device_hold(shot->device);
    spim_status status = fill_in(shot, frame, err);
    if (status)
        spim_frame_destroy(frame);
    else
        *out = frame;
    return status;
}

void spim_frame_destroy(spim_frame *frame)
{
    if (!frame) return;
    spim_host_block_give(frame->device, &frame->pixels);
    spim_device_release(frame->device);
    spim_scene_destroy(frame->scene);
    free(frame->channels);
    free(frame->windows);
    free(frame->values);
    free(frame->depth);
    free(frame->normals);
    free(frame);
}

float *spim_frame_plane(const spim_frame *frame, int channel, int plane)
{
    float *layer = plane == PLANE_VALUE ? frame->values
                                        : (plane == PLANE_DEPTH ? frame->depth : frame->normals);
    int index = plane < PLANE_NORMAL ? channel : 3 * channel + plane - PLANE_NORMAL;
    return layer ? layer + (size_t)index * pixels_of(frame) : NULL;
}

const spim_frame_info *spim_frame_describe(const spim_frame *frame)
{
    return frame ? &frame->info : NULL;
}

const void *spim_frame_pixels(const spim_frame *frame)
{
    return frame ? frame->pixels.data : NULL;
}

const float *spim_frame_layer(const spim_frame *frame, spim_layer layer, int channel)
{
    if (!frame || channel < 0 || channel >= frame->info.channels) return NULL;
    switch (layer) {
    case SPIM_LAYER_VALUES: return spim_frame_plane(frame, channel, PLANE_VALUE);
    case SPIM_LAYER_DEPTH: return spim_frame_plane(frame, channel, PLANE_DEPTH);
    case SPIM_LAYER_NORMALS: return spim_frame_plane(frame, channel, PLANE_NORMAL);
    }
    return NULL;
}

const spim_scene *spim_frame_scene(const spim_frame *frame)
{
    return frame ? frame->scene : NULL;
}

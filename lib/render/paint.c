/* From layers to colour. */
#include <stdlib.h>

#include "render/shot.h"

const spim_color *spim_shown_map(const spim_shown *shown)
{
    if (shown->mode == SPIM_MODE_ISO) return NULL;
    if (shown->color.map) return &shown->color;
    return shown->mode == SPIM_MODE_DEPTH ? spim_default_depth_map() : NULL;
}

static color_job job_for(const spim_shot *shot, int64_t tile)
{
    const spim_camera *camera = &shot->camera;
    spim_rect rect = spim_canvas_tile(shot->canvas, tile, true);
    double depths[2];
    spim_camera_depth_range(camera, shot->layout.world.cropped, depths);
    if (spim_scene_has(shot->scene, SPIM_OPT_SLAB)) {
        double half = spim_scene_number(shot->scene, SPIM_OPT_SLAB, 0) / 2;
        depths[0] = fmax(depths[0], -half);
        depths[1] = fmin(depths[1], half);
    }
    color_job job = {.right = spim_float4(camera->right, 0),
                     .down = spim_float4(camera->down, 0),
                     .forward = spim_float4(camera->forward, 0),
                     .depth_near = (float)depths[0],
                     .depth_scale = (float)(1 / (depths[1] - depths[0])),
                     .pixel_size = (float)camera->pixel_size[0],
                     .channels = shot->layout.count,
                     .bits = spim_shot_bits(shot),
                     .width = rect.size[0],
                     .height = rect.size[1],
                     .row = shot->canvas->row,
                     .plane = shot->canvas->plane,
                     .occlusion_radius = shot->canvas->needs.margin};
    spim_background_parse(shot->scene->values[SPIM_OPT_BACKGROUND].atoms->word, job.background.s,
                          NULL);
    return job;
}

spim_status spim_shot_occlude(spim_shot *shot, int channel, int64_t tile, spim_error *err)
{
    if (shot->planes[channel].count <= PLANE_OCCLUSION) return SPIM_OK;
    spim_kernel *kernel;
    SPIM_TRY(spim_kernel_get(shot->device, "occlusion.cl", "", "occlusion", &kernel, err));
    color_job job = job_for(shot, tile);
    spim_range range = {{job.width, job.height}, {16, 8}, NULL};
    return SPIM_LAUNCH(kernel, range, err, shot->canvas->buffers[SPIM_CANVAS_LAYERS],
                       shot->planes[channel].first * job.plane, SPIM_STRUCT(color_job, &job));
}

static int paint_of(const spim_shown *shown, spim_planes planes)
{
    if (shown->is_labels) return PAINT_LABELS;
    if (shown->mode == SPIM_MODE_ISO)
        return planes.count > PLANE_OCCLUSION ? PAINT_OCCLUDED : PAINT_SURFACE;
    if (shown->mode == SPIM_MODE_DEPTH) return PAINT_DEPTH;
    return shown->color.map ? PAINT_MAP : PAINT_TINT;
}

static void tabulate(const spim_color *map, float *planes)
{
    for (int entry = 0; entry < MAP_ENTRIES; entry++) {
        float rgb[3];
        spim_color_at(map, entry / (MAP_ENTRIES - 1.0), rgb);
        for (int part = 0; part < 3; part++) planes[part * MAP_ENTRIES + entry] = rgb[part];
    }
}

static float label_opacity(const spim_shot *shot)
{
    if (spim_scene_has(shot->scene, SPIM_OPT_LABEL_OPACITY))
        return (float)spim_scene_number(shot->scene, SPIM_OPT_LABEL_OPACITY, 0);
    for (int c = 0; c < shot->layout.count; c++)
        if (!shot->layout.channels[c].is_labels) return 0.5F;
    return 1;
}

static void describe_channels(const spim_shot *shot, color_channel *channels, float *maps)
{
    int map_floats = 0;
    for (int c = 0; c < shot->layout.count; c++) {
        const spim_shown *shown = &shot->layout.channels[c];
        const float *rgb = shown->color.rgb;
        const double *window = shot->windows[c];
        channels[c] = (color_channel){.tint = {{rgb[0], rgb[1], rgb[2], label_opacity(shot)}},
                                      .window_low = (float)window[0],
                                      .window_half = (float)((window[1] - window[0]) / 2),
                                      .gamma = (float)shown->gamma,
                                      .paint = paint_of(shown, shot->planes[c]),
                                      .layers = shot->planes[c].first * shot->canvas->plane,
                                      .map = map_floats};
        if (!spim_shown_map(shown)) continue;
        tabulate(spim_shown_map(shown), maps + map_floats);
        map_floats += 3 * MAP_ENTRIES;
    }
}

static spim_status upload_channels(spim_shot *shot, spim_error *err)
{
    size_t channel_bytes = (size_t)shot->layout.count * sizeof(color_channel);
    size_t map_bytes = (size_t)shot->canvas->needs.maps * 3 * MAP_ENTRIES * sizeof(float);
    color_channel *channels = malloc(channel_bytes + map_bytes);
    if (!channels) return spim_fail_memory(err, "the channels' colours");
    float *maps = (float *)(channels + shot->layout.count);
    describe_channels(shot, channels, maps);
    spim_status status =
        spim_canvas_upload(shot->canvas, SPIM_CANVAS_CHANNELS, channels, channel_bytes, err);
    if (!status) status = spim_canvas_upload(shot->canvas, SPIM_CANVAS_MAPS, maps, map_bytes, err);
    free(channels);
    return status;
}

spim_status spim_shot_paint(spim_shot *shot, int64_t tile, spim_error *err)
{
    SPIM_TRY(upload_channels(shot, err));
    int lanes = spim_device_lanes(shot->device);
    char defines[64];
    spim_format(defines, sizeof defines, "-DLANES=%d -DVOXEL_BYTES=4", lanes);
    spim_kernel *kernel;
    SPIM_TRY(spim_kernel_get(shot->device, "color.cl", defines, "color", &kernel, err));

    color_job job = job_for(shot, tile);
    spim_range range = {{spim_ceil_div(job.width, lanes), job.height}, {32, 4}, NULL};
    spim_memory *const *buffers = shot->canvas->buffers;
    return SPIM_LAUNCH(kernel, range, err, buffers[SPIM_CANVAS_LAYERS],
                       buffers[SPIM_CANVAS_CHANNELS], buffers[SPIM_CANVAS_MAPS],
                       buffers[SPIM_CANVAS_PIXELS], SPIM_STRUCT(color_job, &job));
}

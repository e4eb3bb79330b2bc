/* From layers to colour. */
#include <stdlib.h>

#include "render/shot.h"
#include "scene/look.h"

const spim_color *spim_shown_map(const spim_shown *shown)
{
    if (shown->mode == SPIM_MODE_ISO) return NULL;
    if (shown->color.map) return &shown->color;
    return shown->mode == SPIM_MODE_DEPTH ? spim_default_depth_map() : NULL;
}

void spim_painted_depths(const spim_scene *scene, const spim_layout *layout,
                         const spim_camera *camera, double depths[2])
{
    spim_camera_depth_range(camera, layout->world.cropped, depths);
    if (!spim_scene_has(scene, SPIM_OPT_SLAB)) return;
    double half = spim_scene_number(scene, SPIM_OPT_SLAB, 0) / 2;
    depths[0] = fmax(depths[0], -half);
    depths[1] = fmin(depths[1], half);
}

static color_job job_for(const spim_shot *shot, int64_t tile)
{
    const spim_camera *camera = &shot->camera;
    spim_rect rect = spim_canvas_tile(shot->canvas, tile, true);
    double depths[2];
    spim_painted_depths(shot->scene, &shot->layout, camera, depths);
    spim_look look = spim_look_of(shot->scene);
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
                     .occlusion_radius = shot->canvas->needs.margin,
                     .inverted = look.inverted};
    memcpy(job.background.s, look.background, sizeof look.background);
    return job;
}

static int paint_of(const spim_shown *shown)
{
    if (shown->color.hidden) return PAINT_NOTHING;
    if (shown->is_labels) return PAINT_LABELS;
    if (shown->mode == SPIM_MODE_ISO) return PAINT_SURFACE;
    if (shown->mode == SPIM_MODE_DEPTH) return PAINT_DEPTH;
    return shown->color.map ? PAINT_MAP : PAINT_TINT;
}

static float label_opacity(const spim_shot *shot)
{
    if (spim_scene_has(shot->scene, SPIM_OPT_LABEL_OPACITY))
        return (float)spim_scene_number(shot->scene, SPIM_OPT_LABEL_OPACITY, 0);
    for (int c = 0; c < shot->layout.count; c++)
        if (!shot->layout.channels[c].is_labels && !shot->layout.channels[c].color.hidden)
            return 0.5F;
    return 1;
}

static color_channel describe_channel(const spim_shot *shot, int c)
{
    const spim_shown *shown = &shot->layout.channels[c];
    const double *window = shot->windows[c];
    spim_look look = spim_look_of(shot->scene);
    color_channel channel = {.window_low = (float)window[0],
                             .window_half = (float)((window[1] - window[0]) / 2),
                             .gamma = (float)shown->gamma,
                             .paint = paint_of(shown),
                             .layers = shot->planes[c].first * shot->canvas->plane,
                             .occluded = shot->planes[c].count > PLANE_OCCLUSION};
    look.inverted &= channel.paint != PAINT_SURFACE;
    spim_look_sum_at(&look, &shown->color, 1, channel.tint.s);
    channel.tint.s[3] =
        shown->is_labels ? label_opacity(shot) : (float)spim_look_is_solid(&look, &shown->color);
    return channel;
}

spim_status spim_shot_occlude(spim_shot *shot, int channel, int64_t tile, spim_error *err)
{
    if (shot->planes[channel].count <= PLANE_OCCLUSION) return SPIM_OK;
    bool is_surface = shot->layout.channels[channel].mode == SPIM_MODE_ISO;
    spim_kernel *kernel;
    SPIM_TRY(spim_kernel_get(shot->device, "occlusion.cl", "",
                             is_surface ? "occlude_surface" : "shade_blend", &kernel, err));
    color_job job = job_for(shot, tile);
    color_channel described = describe_channel(shot, channel);
    spim_range range = {{job.width, job.height}, {16, 8}, NULL};
    return SPIM_LAUNCH(kernel, range, err, shot->canvas->buffers[SPIM_CANVAS_LAYERS],
                       SPIM_STRUCT(color_channel, &described), SPIM_STRUCT(color_job, &job));
}

static void tabulate(const spim_look *look, const spim_shown *shown, float *planes)
{
    for (int entry = 0; entry < MAP_ENTRIES; entry++) {
        float rgb[3];
        (shown->mode == SPIM_MODE_DEPTH ? spim_look_depth_at : spim_look_sum_at)(
            look, spim_shown_map(shown), entry / (MAP_ENTRIES - 1.0), rgb);
        for (int part = 0; part < 3; part++) planes[part * MAP_ENTRIES + entry] = rgb[part];
    }
}

static void describe_channels(const spim_shot *shot, color_channel *channels, float *maps)
{
    spim_look look = spim_look_of(shot->scene);
    int map_floats = 0;
    for (int c = 0; c < shot->layout.count; c++) {
        channels[c] = describe_channel(shot, c);
        channels[c].black = spim_shot_black(shot, c);
        channels[c].map = map_floats;
        if (!spim_shown_map(&shot->layout.channels[c])) continue;
        tabulate(&look, &shot->layout.channels[c], maps + map_floats);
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

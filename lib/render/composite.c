/* From films to colour. */
#include <stdlib.h>

#include "render/cast.h"

/* Values up to this one round to black, and are painted as none. An automatic window starts just
 * inside the noise, so that skipping them too makes a frame several times as fast. */
static float black_of(const spim_view *view, int channel)
{
    const spim_channel_desc *own = &view->desc->channels[channel];
    const double *window = view->windows[channel];
    if (!spim_mode_is_maximum(own->mode) || own->color.map || view->desc->bits > 8)
        return -INFINITY;
    return (float)(window[0] + (window[1] - window[0]) * pow(0.499 / 255, 1 / own->gamma));
}

float spim_skip_threshold(const spim_view *view, int channel, bool by_gamma)
{
    const spim_channel_desc *own = &view->desc->channels[channel];
    const bool hides_low_end = own->mode->shows == SPIM_SHOWS_DEPTH ||
                               spim_look_hides_low_end(&view->desc->look, &own->color);
    if (own->mode->extreme <= 0 || !hides_low_end) return -INFINITY;
    return fmaxf((float)view->windows[channel][0], by_gamma ? black_of(view, channel) : -INFINITY);
}

static color_job job_for(const spim_framebuffer *framebuffer, const spim_render_desc *desc,
                         int64_t tile)
{
    const spim_camera *camera = &desc->camera;
    const spim_rect rect = spim_framebuffer_tile(framebuffer, tile, true);
    double depths[2];
    spim_painted_depths(desc, depths);
    color_job job = {.right = spim_float4(camera->right, 0),
                     .down = spim_float4(camera->down, 0),
                     .forward = spim_float4(camera->forward, 0),
                     .depth_near = (float)depths[0],
                     .depth_scale = (float)(1 / (depths[1] - depths[0])),
                     .pixel_size = (float)camera->pixel_size[0],
                     .channels = desc->channel_count,
                     .bits = desc->bits,
                     .width = rect.size[0],
                     .height = rect.size[1],
                     .row = framebuffer->row,
                     .plane = framebuffer->plane,
                     .occlusion_radius = framebuffer->needs.margin,
                     .inverted = desc->look.inverted};
    memcpy(job.background.s, desc->look.background, sizeof desc->look.background);
    return job;
}

static int paint_of(const spim_render_desc *desc, int channel)
{
    const spim_channel_desc *own = &desc->channels[channel];
    if (!spim_channel_is_painted(desc, channel) || own->mode->shares_ray) return PAINT_NOTHING;
    if (spim_body_of(desc, channel) == SPIM_SOLID) return PAINT_SURFACE;
    if (own->is_labels) return own->is_outlined ? PAINT_OUTLINES : PAINT_LABELS;
    if (own->mode->shows == SPIM_SHOWS_DEPTH) return PAINT_DEPTH;
    return own->color.map ? PAINT_MAP : PAINT_TINT;
}

static float label_opacity(const spim_render_desc *desc, const spim_channel_desc *labels)
{
    if (!isnan(desc->label_opacity)) return (float)desc->label_opacity;
    for (int c = 0; c < desc->channel_count && !labels->is_outlined; c++)
        if (!desc->channels[c].is_labels && spim_channel_is_painted(desc, c)) return 0.5F;
    return 1;
}

static color_channel describe_channel(const spim_framebuffer *framebuffer, const spim_view *view,
                                      int channel)
{
    const spim_channel_desc *own = &view->desc->channels[channel];
    const spim_film *film = &view->films[channel];
    const double *window = view->windows[channel];
    color_channel described = {.window_low = (float)window[0],
                               .window_half = (float)((window[1] - window[0]) / 2),
                               .gamma = (float)own->gamma,
                               .paint = paint_of(view->desc, channel),
                               .layers = film->first_plane * framebuffer->plane,
                               .occluded = spim_is_occluded(view->desc, channel),
                               .black = black_of(view, channel),
                               .is_labels = own->is_labels,
                               .head_start = (float)spim_head_start(view->desc, channel)};
    spim_look look = view->desc->look;
    look.inverted &= described.paint != PAINT_SURFACE;
    spim_look_sum_at(&look, &own->color, 1, described.tint.s);
    described.tint.s[3] = own->is_labels ? label_opacity(view->desc, own)
                                         : (float)spim_look_is_solid(&look, &own->color);
    return described;
}

spim_status spim_occlude(spim_caster *caster, const spim_view *view, int channel, int64_t tile,
                         spim_error *err)
{
    if (!spim_is_occluded(view->desc, channel)) return SPIM_OK;
    spim_kernel *kernel;
    SPIM_TRY(spim_kernel_get(caster->device, "occlusion.cl", "",
                             view->desc->channels[channel].occlusion, &kernel, err));
    color_job job = job_for(caster->framebuffer, view->desc, tile);
    color_channel described = describe_channel(caster->framebuffer, view, channel);
    spim_range range = {{job.width, job.height}, {16, 8}, NULL};
    return SPIM_LAUNCH(kernel, range, err, caster->framebuffer->buffers[SPIM_BUFFER_LAYERS],
                       SPIM_STRUCT(color_channel, &described), SPIM_STRUCT(color_job, &job));
}

static void tabulate(const spim_look *look, const spim_channel_desc *channel, float *planes)
{
    for (int entry = 0; entry < MAP_ENTRIES; entry++) {
        float rgb[3];
        (channel->mode->shows == SPIM_SHOWS_DEPTH ? spim_look_depth_at : spim_look_sum_at)(
            look, spim_channel_map(channel), entry / (MAP_ENTRIES - 1.0), rgb);
        for (int part = 0; part < 3; part++) planes[part * MAP_ENTRIES + entry] = rgb[part];
    }
}

static spim_status upload_channels(spim_framebuffer *framebuffer, const spim_view *view,
                                   spim_error *err)
{
    const spim_render_desc *desc = view->desc;
    const size_t channel_bytes = (size_t)desc->channel_count * sizeof(color_channel);
    const size_t map_bytes = (size_t)framebuffer->needs.maps * 3 * MAP_ENTRIES * sizeof(float);
    color_channel *channels = malloc(channel_bytes + map_bytes);
    if (!channels) return spim_fail_memory(err, "the channels' colours");
    float *maps = (float *)(channels + desc->channel_count);
    for (int c = 0, map_floats = 0; c < desc->channel_count; c++) {
        channels[c] = describe_channel(framebuffer, view, c);
        channels[c].map = map_floats;
        if (!spim_channel_map(&desc->channels[c])) continue;
        tabulate(&desc->look, &desc->channels[c], maps + map_floats);
        map_floats += 3 * MAP_ENTRIES;
    }
    spim_status status =
        spim_framebuffer_upload(framebuffer, SPIM_BUFFER_CHANNELS, channels, channel_bytes, 0, err);
    if (!status)
        status = spim_framebuffer_upload(framebuffer, SPIM_BUFFER_MAPS, maps, map_bytes, 0, err);
    free(channels);
    return status;
}

spim_status spim_composite(spim_caster *caster, const spim_view *view, int64_t tile,
                           spim_error *err)
{
    SPIM_TRY(upload_channels(caster->framebuffer, view, err));
    const int lanes = spim_device_lanes(caster->device);
    char defines[64];
    spim_format(defines, sizeof defines, "-DLANES=%d -DVOXEL_BYTES=4", lanes);
    spim_kernel *kernel;
    SPIM_TRY(spim_kernel_get(caster->device, "color.cl", defines, "color", &kernel, err));
    color_job job = job_for(caster->framebuffer, view->desc, tile);
    job.lit = -1;
    for (int c = view->desc->channel_count - 1; c >= 0; c--)
        if (view->desc->channels[c].mode->shares_ray)
            job.lit = view->films[c].first_plane * caster->framebuffer->plane;
    spim_range range = {{spim_ceil_div(job.width, lanes), job.height}, {32, 4}, NULL};
    spim_memory *const *buffers = caster->framebuffer->buffers;
    return SPIM_LAUNCH(kernel, range, err, buffers[SPIM_BUFFER_LAYERS],
                       buffers[SPIM_BUFFER_CHANNELS], buffers[SPIM_BUFFER_MAPS],
                       buffers[SPIM_BUFFER_PIXELS], SPIM_STRUCT(color_job, &job));
}

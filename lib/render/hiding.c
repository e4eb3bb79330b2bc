/* How channels hide each other. The rays of a later body end at the nearest solid surface, and
 * those of a clear one also where a cloudy one has taken half the light. */
#include "os/system.h"

#include "render/cast.h"

spim_status spim_hiding_reserve(spim_view *view, spim_device *device, float **plane,
                                spim_error *err)
{
    if (*plane) return SPIM_OK;
    spim_hiding *hiding = &view->hiding;
    const uint64_t pixels =
        (uint64_t)view->desc->camera.width * (uint64_t)view->desc->camera.height;
    SPIM_TRY(spim_host_block_take(device, pixels * sizeof **plane,
                                  &hiding->blocks[hiding->block_count], err));
    if (!hiding->device) hiding->device = spim_device_hold(device);
    *plane = hiding->blocks[hiding->block_count++].data;
    return SPIM_OK;
}

void spim_hiding_clear(spim_hiding *hiding)
{
    while (hiding->block_count)
        spim_host_block_give(hiding->device, &hiding->blocks[--hiding->block_count]);
    spim_device_release(hiding->device);
    *hiding = (spim_hiding){0};
}

/* The latest body up to this one that has a plane of its own. Solid ones never do. */
static spim_body last_stopped(const spim_hiding *hiding, spim_body body)
{
    while (body > SPIM_SOLID && !hiding->stops[body]) body--;
    return body;
}

static spim_status take_plane(spim_caster *caster, spim_view *view, int plane, int64_t tile,
                              float **into, spim_error *err)
{
    SPIM_TRY(spim_hiding_reserve(view, caster->device, into, err));
    return spim_framebuffer_download(caster->framebuffer, SPIM_BUFFER_LAYERS, plane, tile, *into,
                                     (size_t)view->desc->camera.width * sizeof(float), err);
}

/* `stops` may be either of the others, and those may be the same. */
SPIM_WIDE_LOOP static void keep_nearer(float *stops, const float *depths, float lead,
                                       const float *before, int count)
{
    for (int u = 0; u < count; u++)
        stops[u] = depths[u] - lead < before[u] || isnan(before[u]) ? depths[u] - lead : before[u];
}

spim_status spim_hiding_add(spim_caster *caster, spim_view *view, int channel, int64_t tile,
                            spim_error *err)
{
    spim_hiding *hiding = &view->hiding;
    const spim_film *film = &view->films[channel];
    const spim_body later = spim_body_of(view->desc, channel) + 1,
                    last = last_stopped(hiding, later - 1);
    if (!hiding->stops[later]) {
        hiding->openers[later] = channel;
        hiding->keys[later] = hiding->keys[last];
    }
    hiding->keys[later] = spim_hash(hiding->keys[later], &film->key, sizeof film->key);
    const bool opens = hiding->openers[later] == channel;
    float **depths = opens ? &hiding->stops[later] : &hiding->depths;
    SPIM_TRY(take_plane(caster, view, film->first_plane + PLANE_DEPTH, tile, depths, err));

    const float *before = hiding->stops[opens ? last : later];
    const float lead = (float)spim_head_start(view->desc, channel);
    const spim_rect rect = spim_framebuffer_tile(caster->framebuffer, tile, false);
    for (int v = 0; v < rect.size[1] && (before || lead > 0); v++) {
        const size_t at =
            (size_t)(rect.start[1] + v) * (size_t)view->desc->camera.width + (size_t)rect.start[0];
        keep_nearer(hiding->stops[later] + at, *depths + at, lead, (before ? before : *depths) + at,
                    rect.size[0]);
    }

    spim_veil *veil = &hiding->veil;
    veil->wall = hiding->stops[SPIM_CLOUDY];
    if (later != SPIM_CLEAR || !view->desc->has_annotations) return SPIM_OK;
    SPIM_TRY(take_plane(caster, view, film->first_plane + PLANE_NEAR, tile, &veil->near, err));
    SPIM_TRY(take_plane(caster, view, film->first_plane + PLANE_FAR, tile, &veil->far, err));
    return take_plane(caster, view, film->first_plane + PLANE_VALUE, tile, &veil->opacity, err);
}

static spim_body stopped_as(const spim_view *view, int channel)
{
    return spim_is_hidden(view->desc, channel)
               ? last_stopped(&view->hiding, spim_body_of(view->desc, channel))
               : SPIM_SOLID;
}

const float *spim_stops_of(const spim_view *view, int channel)
{
    return view->hiding.stops[stopped_as(view, channel)];
}

uint64_t spim_stops_key(const spim_view *view, int channel)
{
    return view->hiding.keys[stopped_as(view, channel)];
}

spim_status spim_stops_upload(spim_caster *caster, const spim_view *view, int channel,
                              spim_rect rect, spim_rays *rays, spim_error *err)
{
    const float *stops = spim_stops_of(view, channel);
    if (!stops) return SPIM_OK;
    cast_job *job = &rays->job;
    for (int side = 0; side < 2; side++) {
        const int64_t per_pixel = rays->grid.per_pixel[side];
        job->stop_pixel.s[side] =
            (float)(rect.start[side] * per_pixel - rays->grid.reference[side]);
        job->stop_pixel.s[2 + side] = 1.0F / (float)per_pixel;
    }
    job->stop_plane = (cl_int4){{rect.size[0], rect.size[1], SPIM_MAX_CUTS}};
    job->stop_delay = (float)spim_head_start(view->desc, channel);

    const size_t pitch = (size_t)view->desc->camera.width, width = (size_t)rect.size[0];
    const size_t rows = (size_t)rect.size[1], bytes = width * rows * sizeof *stops;
    stops += (size_t)rect.start[1] * pitch + (size_t)rect.start[0];
    spim_host_block packed = {0};
    if (width < pitch) SPIM_TRY(spim_host_block_take(caster->device, bytes, &packed, err));
    for (size_t v = 0; v < rows && packed.data; v++)
        memcpy((float *)packed.data + v * width, stops + v * pitch, width * sizeof *stops);
    const spim_status status = spim_buffer_write(caster->framebuffer->buffers[SPIM_BUFFER_CUTS],
                                                 SPIM_MAX_CUTS * sizeof(cl_float4),
                                                 packed.data ? packed.data : stops, bytes, err);
    spim_host_block_give(caster->device, &packed);
    return status;
}

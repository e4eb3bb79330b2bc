/* How channels hide each other. The rays of a later body end at the nearest solid surface, and
 * those of a clear one also where a cloudy one has taken half the light. */
#include <stdlib.h>

#include "render/cast.h"

static size_t pixels_of(const spim_view *view)
{
    return (size_t)view->desc->camera.width * (size_t)view->desc->camera.height;
}

static spim_status create_plane(const spim_view *view, float **plane, spim_error *err)
{
    if (!*plane) *plane = malloc(pixels_of(view) * sizeof **plane);
    return *plane ? SPIM_OK : spim_fail_memory(err, "the picture's depths");
}

/* The latest body up to this one that has a plane of its own. Solid ones never do. */
static spim_body last_stopped(const spim_hiding *hiding, spim_body body)
{
    while (body > SPIM_SOLID && !hiding->stops[body]) body--;
    return body;
}

spim_status spim_hiding_reserve(spim_view *view, spim_body body, spim_error *err)
{
    spim_hiding *hiding = &view->hiding;
    if (hiding->stops[body]) return SPIM_OK;
    const spim_body before = last_stopped(hiding, body);
    SPIM_TRY(create_plane(view, &hiding->stops[body], err));
    for (size_t i = 0, count = pixels_of(view); i < count; i++)
        hiding->stops[body][i] = hiding->stops[before] ? hiding->stops[before][i] : INFINITY;
    hiding->keys[body] = hiding->keys[before];
    hiding->veil.wall = hiding->stops[SPIM_CLOUDY];
    return SPIM_OK;
}

static spim_status take_plane(const spim_view *view, int plane, spim_framebuffer *framebuffer,
                              int64_t tile, float **into, spim_error *err)
{
    SPIM_TRY(create_plane(view, into, err));
    return spim_framebuffer_download(framebuffer, SPIM_BUFFER_LAYERS, plane, tile, *into,
                                     (size_t)view->desc->camera.width * sizeof(float), err);
}

spim_status spim_hiding_add(spim_view *view, int channel, spim_framebuffer *framebuffer,
                            int64_t tile, spim_error *err)
{
    spim_hiding *hiding = &view->hiding;
    const spim_film *film = &view->films[channel];
    const spim_body later = spim_body_of(view->desc, channel) + 1;
    SPIM_TRY(spim_hiding_reserve(view, later, err));
    SPIM_TRY(
        take_plane(view, film->first_plane + PLANE_DEPTH, framebuffer, tile, &hiding->depths, err));
    const float lead = (float)spim_head_start(view->desc, channel);
    const spim_rect rect = spim_framebuffer_tile(framebuffer, tile, false);
    for (int v = rect.start[1]; v < rect.start[1] + rect.size[1]; v++) {
        const size_t first = (size_t)v * (size_t)view->desc->camera.width + (size_t)rect.start[0];
        float *stops = hiding->stops[later] + first;
        const float *depths = hiding->depths + first;
        for (int u = 0; u < rect.size[0]; u++)
            stops[u] = depths[u] - lead < stops[u] ? depths[u] - lead : stops[u];
    }
    hiding->keys[later] = spim_hash(hiding->keys[later], &film->key, sizeof film->key);
    if (later != SPIM_CLEAR || !view->desc->has_annotations) return SPIM_OK;

    spim_veil *veil = &hiding->veil;
    SPIM_TRY(take_plane(view, film->first_plane + PLANE_NEAR, framebuffer, tile, &veil->near, err));
    SPIM_TRY(take_plane(view, film->first_plane + PLANE_FAR, framebuffer, tile, &veil->far, err));
    return take_plane(view, film->first_plane + PLANE_VALUE, framebuffer, tile, &veil->opacity,
                      err);
}

void spim_hiding_clear(spim_hiding *hiding)
{
    for (int body = 0; body < SPIM_BODY_COUNT; body++) free(hiding->stops[body]);
    free(hiding->depths);
    free(hiding->veil.near);
    free(hiding->veil.far);
    free(hiding->veil.opacity);
    *hiding = (spim_hiding){0};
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

spim_status spim_stops_upload(const spim_view *view, int channel, spim_rect rect,
                              spim_framebuffer *framebuffer, spim_rays *rays, spim_error *err)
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
    const size_t width = (size_t)rect.size[0], bytes = width * (size_t)rect.size[1] * sizeof(float);
    const float lead = (float)spim_head_start(view->desc, channel);
    float *rows = malloc(bytes), *next = rows;
    if (!rows) return spim_fail_memory(err, "the picture's depths");
    for (int v = rect.start[1]; v < rect.start[1] + rect.size[1]; v++) {
        const float *from = stops + (size_t)v * (size_t)view->desc->camera.width + rect.start[0];
        for (size_t u = 0; u < width; u++) *next++ = from[u] + lead;
    }
    const spim_status status =
        spim_buffer_write(framebuffer->buffers[SPIM_BUFFER_CUTS], SPIM_MAX_CUTS * sizeof(cl_float4),
                          rows, bytes, err);
    free(rows);
    return status;
}

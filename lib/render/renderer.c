/* What a renderer keeps between frames, and how a frame begins. */
#include "render/renderer.h"

#include <stdlib.h>

#include "base/abi.h"
#include "compute/context.h"
#include "source/boxes.h"
#include "volume/coding.h"

spim_status spim_renderer_create(spim_context *ctx, spim_renderer **out, spim_error *err)
{
    SPIM_REQUIRE(out, err);
    *out = NULL;
    SPIM_REQUIRE(ctx, err);
    spim_renderer *renderer = calloc(1, sizeof *renderer);
    if (!renderer) return spim_fail_memory(err, "a renderer");
    renderer->ctx = spim_context_hold(ctx);
    renderer->logger = ctx->logger;
    renderer->logger.once = true;
    renderer->ceiling = UINT64_MAX;
    spim_residency_init(&renderer->residency);
    *out = renderer;
    return SPIM_OK;
}

void spim_renderer_leave_device(spim_renderer *renderer)
{
    for (int i = 0; i < SPIM_VIEWPORTS; i++) spim_canvas_clear(&renderer->canvases[i]);
    spim_residency_clear(&renderer->residency);
    spim_wishes_clear(&renderer->playing);
    if (renderer->device) spim_memory_reserve(renderer->device, 0);
    spim_device_release(renderer->device);
    renderer->device = renderer->residency.device = NULL;
}

spim_status spim_renderer_take_device(spim_renderer *renderer, spim_error *err)
{
    if (renderer->device && renderer->device->failed) spim_renderer_leave_device(renderer);
    if (!renderer->device) SPIM_TRY(spim_context_device(renderer->ctx, &renderer->device, err));
    renderer->residency.device = renderer->device;
    return SPIM_OK;
}

void spim_renderer_forget_censuses(spim_renderer *renderer)
{
    while (renderer->census_count) spim_census_clear(&renderer->censuses[--renderer->census_count]);
    free(renderer->censuses);
    renderer->censuses = NULL;
}

void spim_renderer_reset(spim_renderer *renderer)
{
    if (!renderer) return;
    spim_renderer_leave_device(renderer);
    spim_renderer_forget_censuses(renderer);
    for (int i = 0; i < SPIM_VIEWPORTS; i++) spim_sheets_clear(&renderer->sheets[i]);
    spim_detail_clear(&renderer->detail);
    spim_inputs_clear(&renderer->inputs);
    for (int i = 0; i < SPIM_MAX_SHOWN; i++) spim_source_destroy(renderer->offsets[i].source);
    memset(renderer->offsets, 0, sizeof renderer->offsets);
    renderer->ceiling = UINT64_MAX;
}

void spim_renderer_destroy(spim_renderer *renderer)
{
    if (!renderer) return;
    spim_renderer_reset(renderer);
    spim_residency_destroy(&renderer->residency);
    spim_context_destroy(renderer->ctx);
    free(renderer);
}

spim_logger *spim_renderer_logger(spim_renderer *renderer)
{
    return &renderer->logger;
}

spim_status spim_renderer_layout(spim_renderer *renderer, const spim_scene *scene,
                                 spim_progress progress, spim_layout *layout, spim_error *err)
{
    *layout = (spim_layout){0};
    SPIM_TRY(spim_inputs_update(&renderer->inputs, renderer->ctx, scene, progress, err));
    return spim_layout_build(scene, &renderer->inputs.shown, layout, err);
}

void spim_renderer_prefetch(spim_renderer *renderer, const int64_t *times, size_t count)
{
    enum { MOST_TIMES = 256 };
    if (!renderer || !renderer->device) return;
    const spim_wishes *playing = &renderer->playing;
    count = times ? spim_size_min(count, MOST_TIMES) : 0;
    spim_volume_wish *wishes = malloc(count * (size_t)playing->count * sizeof *wishes + 1);
    int wanted = 0;
    for (size_t i = 0; i < count && wishes; i++)
        for (const spim_volume_wish *now = playing->at; now < playing->at + playing->count; now++) {
            if (times[i] < 0 || times[i] >= now->spec.source->info.shape.t) continue;
            wishes[wanted] = *now;
            wishes[wanted++].spec.region.time = times[i];
        }
    spim_residency_foresee(&renderer->residency, SPIM_FOR_NEXT, wishes, wanted);
    free(wishes);
}

static spim_status read_params(spim_render_params *own, const spim_render_params *params,
                               spim_error *err)
{
    SPIM_TRY(spim_params_read(own, sizeof *own, params, err));
    if (!own->parts) own->parts = 1;
    if (own->part < 0 || own->part >= own->parts || own->parts > SPIM_MAX_PARTS)
        return spim_fail(
            err, SPIM_ERR_ARGUMENT,
            "there is no part %d of %d; a picture may have 1 to %d parts, counted from 0",
            own->part, own->parts, SPIM_MAX_PARTS);
    if (own->viewport < 0 || own->viewport >= SPIM_MAX_VIEWPORTS)
        return spim_fail(err, SPIM_ERR_ARGUMENT, "there is no viewport %d; choose from 0 to %d",
                         own->viewport, SPIM_MAX_VIEWPORTS - 1);
    if (own->layers & ~(uint64_t)(SPIM_LAYER_VALUES | SPIM_LAYER_DEPTH | SPIM_LAYER_NORMALS))
        return spim_fail(err, SPIM_ERR_ARGUMENT, "'layers' has a bit that is no spim_layer");
    if (own->flags & ~(SPIM_RENDER_DRAFT | SPIM_RENDER_PROGRESSIVE | SPIM_RENDER_ONCE |
                       SPIM_RENDER_STOP_LOADING))
        return spim_fail(err, SPIM_ERR_ARGUMENT, "'flags' has a bit that is no spim_render_flag");
    return SPIM_OK;
}

static spim_status take_offsets(spim_renderer *renderer, spim_layout *layout, spim_error *err)
{
    for (int i = 0; i < spim_layout_pieces(layout); i++) {
        spim_shown *shown = &layout->channels[i];
        __typeof__(*renderer->offsets) *known = &renderer->offsets[i % layout->count];
        if (shown->is_labels || shown->mode == SPIM_MODE_SUM) continue;
        if (i < layout->count && !spim_box_is_empty(shown->region.box) &&
            (known->source != shown->source || known->version != shown->version ||
             known->channel != shown->region.channel)) {
            SPIM_TRY(spim_offset_of(shown->source, shown->region, &known->offset, err));
            spim_source_hold(shown->source);
            spim_source_destroy(known->source);
            known->source = shown->source;
            known->version = shown->version;
            known->channel = shown->region.channel;
        }
        shown->offset = known->offset;
        shown->iso -= shown->offset;
        for (int end = 0; end < 2; end++)
            if (shown->window[end].kind == SPIM_ATOM_NUMBER)
                shown->window[end].number -= shown->offset;
    }
    return SPIM_OK;
}

static spim_status set_up(spim_renderer *renderer, const spim_render_params *params,
                          spim_shot *shot, spim_error *err)
{
    SPIM_TRY(read_params(&shot->params, params, err));
    SPIM_TRY(spim_renderer_layout(renderer, shot->scene, spim_shot_progress(shot, "opening"),
                                  &shot->layout, err));
    SPIM_TRY(spim_camera_build(shot->scene, &shot->layout, shot->logger, &shot->camera, err));
    SPIM_TRY(take_offsets(renderer, &shot->layout, err));
    size_t pieces = (size_t)spim_layout_pieces(&shot->layout);
    shot->volumes = calloc(pieces, sizeof(void *));
    shot->surveys = calloc(pieces, sizeof *shot->surveys);
    if (!shot->volumes || !shot->surveys) return spim_fail_memory(err, "a picture");
    shot->is_shared = renderer->ctx->team.size > 0;
    shot->stand_in.loaded = 1;

    /* Notes come only once the render can start, so that a failure stands alone. */
    SPIM_TRY(spim_renderer_take_device(renderer, err));
    spim_placement_explain(shot->scene, &renderer->inputs.shown, &shot->layout.world, shot->logger);
    return SPIM_OK;
}

spim_status spim_shot_open(spim_renderer *renderer, const spim_scene *scene,
                           const spim_render_params *params, spim_shot **out, spim_error *err)
{
    *out = NULL;
    SPIM_REQUIRE(renderer, err);
    SPIM_REQUIRE(scene, err);
    spim_shot *shot = calloc(1, sizeof *shot);
    if (!shot) return spim_fail_memory(err, "a picture");
    shot->scene = scene;
    shot->logger = &renderer->logger;
    spim_status status = set_up(renderer, params, shot, err);
    if (status)
        spim_shot_close(shot);
    else
        *out = shot;
    return status;
}

void spim_shot_close(spim_shot *shot)
{
    if (!shot) return;
    if (shot->watch.running) spim_stopwatch_stop(&shot->watch, shot->device, NULL);
    spim_sheets_clear(&shot->sheets);
    spim_layout_clear(&shot->layout);
    free(shot->volumes);
    free(shot->surveys);
    free(shot);
}

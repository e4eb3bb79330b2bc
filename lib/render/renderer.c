/* The renderer: keeps sources, volumes and the canvas between frames, and shares the device's
 * memory among them. */
#include <stdlib.h>
#include <string.h>

#include "base/abi.h"
#include "compute/context.h"
#include "render/inputs.h"
#include "render/renderer.h"
#include "render/shot.h"
#include "render/window.h"
#include "volume/reduction.h"
#include "volume/residency.h"

#define LARGEST_CANVAS (256 * SPIM_MIB)
enum { ATTEMPTS = 8 };

struct spim_renderer {
    spim_context *ctx;
    spim_logger logger;
    spim_inputs inputs;

    spim_device *device;
    uint64_t ceiling; /* lowered when the device fails to give what the budget allowed */
    spim_residency residency;
    spim_canvas canvas;
    spim_window_cache windows;
    spim_shot shot;
};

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
    *out = renderer;
    return SPIM_OK;
}

static void leave_device(spim_renderer *renderer)
{
    spim_canvas_clear(&renderer->canvas);
    spim_residency_clear(&renderer->residency);
    spim_device_release(renderer->device);
    renderer->device = NULL;
}

void spim_renderer_reset(spim_renderer *renderer)
{
    if (!renderer) return;
    leave_device(renderer);
    spim_inputs_clear(&renderer->inputs);
    renderer->ceiling = UINT64_MAX;
}

void spim_renderer_destroy(spim_renderer *renderer)
{
    if (!renderer) return;
    spim_renderer_reset(renderer);
    spim_context_destroy(renderer->ctx);
    free(renderer);
}

static spim_status take_device(spim_renderer *renderer, spim_error *err)
{
    if (renderer->device && renderer->device->failed) leave_device(renderer);
    return renderer->device ? SPIM_OK : spim_context_device(renderer->ctx, &renderer->device, err);
}

/* The canvas's share does not depend on the picture's size, so a resized window loads nothing.
 * Sets *planned to the device memory that the frame was going to use. */
static spim_status attempt(spim_renderer *renderer, spim_frame **out, uint64_t *planned,
                           spim_error *err)
{
    spim_shot *shot = &renderer->shot;
    SPIM_TRY(take_device(renderer, err));
    spim_device *device = shot->device = renderer->device;
    uint64_t own =
        spim_residency_bytes(&renderer->residency) + spim_canvas_bytes(&renderer->canvas);
    uint64_t budget = spim_size_min(spim_memory_room(device) + own, renderer->ceiling);

    spim_canvas_needs needs = spim_shot_plan(shot);
    uint64_t for_canvas = spim_size_min(budget / 8, LARGEST_CANVAS),
             least = spim_canvas_least_bytes(&needs);
    if (least >= budget)
        return spim_fail(err, SPIM_ERR_MEMORY,
                         "this picture needs more than %s of device memory, and %s is available; "
                         "raise --device-memory",
                         spim_bytes_phrase(least).text, spim_bytes_phrase(budget).text);
    if (for_canvas < least) for_canvas = least;
    uint64_t for_volumes = budget - for_canvas;

    int64_t asked[3];
    for (int axis = 0; axis < 3; axis++)
        shot->factors[axis] = asked[axis] =
            spim_scene_has(shot->scene, SPIM_OPT_REDUCE)
                ? (int64_t)spim_scene_number(shot->scene, SPIM_OPT_REDUCE, axis)
                : 1;
    SPIM_TRY(spim_reduction_choose(device, &shot->layout, for_volumes, shot->factors, err));
    spim_reduction_announce(device, &shot->layout, for_volumes, asked, shot->factors,
                            &renderer->logger);
    *planned = spim_reduction_bytes(device, &shot->layout, shot->factors);

    if (spim_canvas_bytes(&renderer->canvas) > for_canvas) spim_canvas_clear(&renderer->canvas);
    spim_progress progress =
        spim_progress_begin(shot->params.progress, shot->params.progress_user, "loading");
    SPIM_TRY(spim_residency_update(&renderer->residency, device, &shot->layout, shot->factors,
                                   for_volumes, progress, err));
    spim_status status = spim_canvas_prepare(&renderer->canvas, device, &needs, for_canvas, err);
    *planned += status ? for_canvas : spim_canvas_bytes(&renderer->canvas);
    return status ? status : spim_shot_take(shot, &renderer->windows, out, err);
}

/* A device reports its total memory, not what other programs have left of it. */
static spim_status render_within_memory(spim_renderer *renderer, spim_frame **out, spim_error *err)
{
    uint64_t first_ceiling = renderer->ceiling;
    for (int tries = 1;; tries++) {
        uint64_t planned = 0;
        unsigned refusals = renderer->device ? renderer->device->refusals : 0;
        spim_error problem;
        spim_status status = attempt(renderer, out, &planned, &problem);
        if (!status) return SPIM_OK;
        if (status != SPIM_ERR_CANCELLED) spim_canvas_clear(&renderer->canvas);

        bool refused =
            status == SPIM_ERR_MEMORY && planned && renderer->device->refusals != refusals;
        if (!refused || tries == ATTEMPTS) {
            renderer->ceiling = first_ceiling;
            return spim_fail(err, status, "%s", problem.message);
        }
        renderer->ceiling = planned / 8 * 5;
        spim_log(&renderer->logger, SPIM_LOG_WARNING,
                 "device '%s' could not provide %s of memory; trying again within %s",
                 renderer->device->facts.name, spim_bytes_phrase(planned).text,
                 spim_bytes_phrase(renderer->ceiling).text);
        leave_device(renderer);
    }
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
    if (own->layers & ~(uint64_t)(SPIM_LAYER_VALUES | SPIM_LAYER_DEPTH | SPIM_LAYER_NORMALS))
        return spim_fail(err, SPIM_ERR_ARGUMENT, "'layers' has a bit that is no spim_layer");
    return SPIM_OK;
}

spim_status spim_render_plain(spim_renderer *renderer, const spim_scene *scene,
                              const spim_render_params *params, spim_frame **out, spim_error *err)
{
    SPIM_REQUIRE(out, err);
    *out = NULL;
    SPIM_REQUIRE(renderer, err);
    SPIM_REQUIRE(scene, err);
    spim_shot *shot = &renderer->shot;
    shot->scene = scene;
    shot->logger = &renderer->logger;
    shot->volumes = renderer->residency.volumes;
    shot->canvas = &renderer->canvas;
    shot->watch = (spim_stopwatch){0};
    SPIM_TRY(read_params(&shot->params, params, err));
    SPIM_TRY(spim_inputs_update(
        &renderer->inputs, renderer->ctx, scene,
        spim_progress_begin(shot->params.progress, shot->params.progress_user, "opening"), err));

    spim_status status = spim_layout_build(scene, renderer->inputs.shown.at, &shot->layout, err);
    if (!status) status = spim_camera_build(scene, &shot->layout, shot->logger, &shot->camera, err);
    /* Notes come only once the render can start, so that a failure stands alone. */
    if (!status) status = take_device(renderer, err);
    if (!status) {
        spim_layout_explain(scene, renderer->inputs.shown.at, shot->logger);
        status = render_within_memory(renderer, out, err);
    }
    spim_layout_clear(&shot->layout);
    return status;
}

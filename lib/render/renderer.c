#include "render/renderer.h"

#include <stdlib.h>

#include "base/abi.h"
#include "compute/context.h"
#include "scene/clock.h"
#include "scene/miniature.h"
#include "source/boxes.h"

enum { MOST_TRIES = 8, MOST_PREFETCHED_TIMES = 256, LONG_LOAD = 1 << 27 /* voxels */ };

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
    renderer->lod = (spim_lod){ctx, &renderer->cache};
    spim_brick_cache_init(&renderer->cache);
    *out = renderer;
    return SPIM_OK;
}

static void release_framebuffers(spim_renderer *renderer, const spim_framebuffer *but)
{
    for (int i = 0; i < SPIM_VIEWPORTS; i++)
        if (&renderer->framebuffers[i] != but) spim_framebuffer_release(&renderer->framebuffers[i]);
}

static void leave_device(spim_renderer *renderer)
{
    release_framebuffers(renderer, NULL);
    spim_brick_cache_clear(&renderer->cache);
    spim_selection_clear(&renderer->playing);
    if (renderer->device) spim_memory_reserve(renderer->device, 0);
    spim_device_release(renderer->device);
    renderer->device = renderer->cache.device = NULL;
}

static spim_status take_device(spim_renderer *renderer, spim_error *err)
{
    if (renderer->device && renderer->device->failed) leave_device(renderer);
    if (!renderer->device) SPIM_TRY(spim_context_device(renderer->ctx, &renderer->device, err));
    renderer->cache.device = renderer->device;
    return SPIM_OK;
}

void spim_renderer_reset(spim_renderer *renderer)
{
    if (!renderer) return;
    leave_device(renderer);
    spim_streams_clear(&renderer->streams);
    for (int i = 0; i < SPIM_VIEWPORTS; i++) spim_films_clear(&renderer->framebuffers[i].films);
    for (int c = 0; c < SPIM_MAX_SHOWN; c++) spim_lattice_clear(&renderer->lattices[c]);
    spim_light_clear(&renderer->light);
    spim_lod_clear(&renderer->lod);
    spim_inputs_clear(&renderer->inputs);
    spim_marks_cache_clear(&renderer->marks);
    spim_codings_clear(&renderer->codings);
    renderer->ceiling = UINT64_MAX;
}

void spim_renderer_destroy(spim_renderer *renderer)
{
    if (!renderer) return;
    spim_renderer_reset(renderer);
    spim_brick_cache_destroy(&renderer->cache);
    spim_font_close(renderer->font);
    spim_context_destroy(renderer->ctx);
    free(renderer);
}

spim_status spim_render_params_read(spim_render_params *own, const spim_render_params *params,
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

spim_status spim_renderer_describe(spim_renderer *renderer, const spim_scene *scene,
                                   spim_progress progress, spim_render_desc *desc, spim_error *err)
{
    *desc = (spim_render_desc){0};
    SPIM_TRY(spim_inputs_update(&renderer->inputs, renderer->ctx, scene, progress, err));
    return spim_desc_build(scene, &renderer->inputs.shown, &(spim_logger){0}, desc, err);
}

spim_status spim_renderer_resolve(spim_renderer *renderer, const spim_scene *scene,
                                  const spim_render_params *params, spim_render_desc *desc,
                                  spim_error *err)
{
    *desc = (spim_render_desc){0};
    SPIM_TRY(spim_inputs_update(
        &renderer->inputs, renderer->ctx, scene,
        spim_progress_begin(params->progress, params->progress_user, "opening"), err));
    SPIM_TRY(spim_desc_build_picture(scene, &renderer->inputs.shown, &renderer->logger, desc, err));
    /* Notes come only once the render can start, so that a failure stands alone. */
    SPIM_TRY(take_device(renderer, err));
    spim_placement_explain(scene, &renderer->inputs.shown, &desc->world, &renderer->logger);
    spim_clock_explain(scene, desc, &renderer->logger);
    return SPIM_OK;
}

uint64_t spim_renderer_film_bytes(const spim_renderer *renderer)
{
    uint64_t bytes = 0;
    for (int i = 0; i < SPIM_VIEWPORTS; i++)
        bytes += spim_framebuffer_bytes(&renderer->framebuffers[i]);
    return bytes;
}

spim_status spim_renderer_terms(spim_renderer *renderer, const spim_render_params *params,
                                spim_plan_terms *terms, spim_error *err)
{
    SPIM_TRY(take_device(renderer, err));
    renderer->refusals = renderer->device->refusals;
    const uint64_t resident = spim_brick_cache_bytes(&renderer->cache);
    /* Filters that run in the background take and give memory all the time. */
    if (!spim_background_is_busy(&renderer->cache.background)) {
        spim_memory_reserve(renderer->device, 0);
        renderer->budget = spim_size_min(spim_memory_room(renderer->device) + resident +
                                             spim_renderer_film_bytes(renderer),
                                         renderer->ceiling);
    }
    *terms = (spim_plan_terms){renderer->device, renderer->budget, *params,
                               .ranks = renderer->ctx->team.size, .starts_cold = !resident};
    return SPIM_OK;
}

spim_caster spim_renderer_adopt(spim_renderer *renderer, const spim_plan *plan,
                                const spim_render_desc *desc)
{
    spim_framebuffer *framebuffer = &renderer->framebuffers[plan->terms.params.viewport];
    spim_memory_reserve(renderer->device, plan->for_films);
    renderer->cache.budget = plan->for_voxels;
    if (spim_renderer_film_bytes(renderer) > plan->for_films) release_framebuffers(renderer, NULL);
    /* Merging may take all that there is for films. */
    if (plan->streams || desc->channels->count > 1) release_framebuffers(renderer, framebuffer);
    if (plan->streams) {
        spim_selection_clear(&renderer->playing);
        spim_brick_cache_prefetch(&renderer->cache, SPIM_FOR_DETAIL, NULL, 0);
    }
    return (spim_caster){renderer->device,   framebuffer,       plan->for_films,
                         plan->terms.params, &renderer->logger, &renderer->light};
}

/* Has the driver compile a scene's kernels while its voxels load, by rendering a miniature. */
typedef struct {
    spim_context *ctx;
    spim_scene *miniature;
    uint64_t layers;
} warming_up;

static spim_status warm_up(void *user, spim_progress progress, spim_error *err)
{
    const warming_up *self = user;
    spim_renderer *renderer;
    spim_frame *frame = NULL;
    SPIM_TRY(spim_renderer_create(self->ctx, &renderer, err));
    renderer->logger = (spim_logger){0};
    renderer->ceiling = SPIM_MIB / 16;
    const spim_status status =
        spim_render(renderer, self->miniature,
                    SPIM_RENDER_PARAMS(.layers = self->layers, .progress = progress.callback,
                                       .progress_user = progress.user),
                    &frame, err);
    spim_frame_destroy(frame);
    spim_renderer_destroy(renderer);
    return status;
}

static spim_status load(spim_renderer *renderer, const spim_plan *plan, const spim_scene *scene,
                        const spim_render_desc *desc, const spim_selection *selection,
                        spim_supply *supply, spim_error *err)
{
    const spim_render_params *params = &plan->terms.params;
    const spim_instance *first = desc->instances;
    const bool takes_long = spim_box_voxels(first->region.box) >= LONG_LOAD &&
                            !spim_brick_cache_bytes(&renderer->cache) && !first->source->input;
    warming_up job = {renderer->ctx, .layers = params->layers};
    spim_chore chore = {warm_up, &job};
    spim_background background;
    spim_background_init(&background);
    if (takes_long && !spim_scene_miniature(scene, desc, &job.miniature, NULL))
        spim_background_add(&background, &chore);
    const spim_status status = spim_supply_require(
        supply, selection, &renderer->cache,
        spim_progress_begin(params->progress, params->progress_user, "loading"), err);
    spim_background_cancel(&background, &chore);
    spim_background_destroy(&background);
    spim_scene_destroy(job.miniature);
    return status;
}

spim_status spim_renderer_load(spim_renderer *renderer, const spim_plan *plan,
                               const spim_scene *scene, const spim_render_desc *desc,
                               spim_supply *supply, spim_error *err)
{
    const spim_render_params *params = &plan->terms.params;
    const bool is_main = !params->viewport;
    if (params->flags & SPIM_RENDER_PROGRESSIVE)
        return spim_lod_supply(&renderer->lod, desc, params, supply,
                               is_main ? &renderer->playing : NULL, err);

    spim_selection aside = {0}, *selection = is_main ? &renderer->playing : &aside;
    spim_status status = spim_selection_make(desc, plan->factors, selection, err);
    if (!status) status = load(renderer, plan, scene, desc, selection, supply, err);
    spim_selection_clear(&aside);
    SPIM_TRY(status);
    if (is_main) spim_brick_cache_prefetch(&renderer->cache, SPIM_FOR_DETAIL, NULL, 0);
    spim_supply_learn(supply);
    return SPIM_OK;
}

void spim_renderer_prefetch(spim_renderer *renderer, const int64_t *times, size_t count)
{
    if (!renderer || !renderer->device) return;
    const spim_selection *playing = &renderer->playing;
    count = times ? spim_size_min(count, MOST_PREFETCHED_TIMES) : 0;
    spim_volume_request *requests = malloc(count * (size_t)playing->count * sizeof *requests + 1);
    int wanted = 0;
    for (size_t i = 0; i < count && requests; i++)
        for (const spim_volume_request *now = playing->requests;
             now < playing->requests + playing->count; now++) {
            const int64_t time = spim_time_shown(renderer->inputs.lead, times[i], now->spec.source,
                                                 now->spec.is_labels);
            if (times[i] < 0 || time >= now->spec.source->info.shape.t) continue;
            requests[wanted] = *now;
            spim_volume_spec *spec = &requests[wanted++].spec;
            spec->region.time = time;
            spec->has_padding =
                !spec->is_labels && spim_region_has_padding(spec->source, spec->region);
        }
    spim_brick_cache_prefetch(&renderer->cache, SPIM_FOR_NEXT, requests, wanted);
    free(requests);
}

spim_status spim_renderer_prepare_framebuffer(spim_renderer *renderer, const spim_caster *caster,
                                              spim_framebuffer_needs needs, spim_error *err)
{
    uint64_t others =
        spim_renderer_film_bytes(renderer) - spim_framebuffer_bytes(caster->framebuffer);
    if (others + spim_needs_bytes(&needs, caster->allowance) > caster->allowance) {
        release_framebuffers(renderer, caster->framebuffer);
        others = 0;
    }
    return spim_framebuffer_prepare(caster->framebuffer, caster->device, &needs,
                                    caster->allowance - others, err);
}

spim_retries spim_retries_begin(const spim_renderer *renderer)
{
    return (spim_retries){renderer->ceiling};
}

spim_status spim_retries_judge(spim_retries *retries, spim_renderer *renderer, spim_status status,
                               const spim_error *problem, uint64_t planned, spim_error *err)
{
    if (!status) {
        *retries = spim_retries_begin(renderer);
        return SPIM_OK;
    }
    if (status != SPIM_ERR_CANCELLED) release_framebuffers(renderer, NULL);
    const bool is_refused =
        status == SPIM_ERR_MEMORY && planned && renderer->device->refusals != renderer->refusals;
    if (!is_refused || ++retries->count == MOST_TRIES) {
        renderer->ceiling = retries->first_ceiling;
        /* A ceiling that is too low is only the consequence. */
        if (retries->first.status && status == SPIM_ERR_MEMORY) problem = &retries->first;
        return spim_fail(err, status, "%s", problem->message);
    }
    if (!retries->first.status) retries->first = *problem;

    renderer->ceiling = planned / 8 * 5;
    spim_log(&renderer->logger, SPIM_LOG_WARNING,
             "device '%s' could not provide %s of memory; trying again within %s",
             renderer->device->facts.name, spim_bytes_phrase(planned).text,
             spim_bytes_phrase(renderer->ceiling).text);
    leave_device(renderer);
    return SPIM_OK;
}

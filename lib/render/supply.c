/* Shares the device's memory among volumes and canvases, and gets a shot its voxels. */
#include "render/collage.h"
#include "render/exact.h"
#include "source/boxes.h"
#include "volume/reduction.h"

#define LARGEST_CANVAS (256 * SPIM_MIB)
#define GLANCE_BYTES (48 * SPIM_MIB)
enum { ATTEMPTS = 8 };

static uint64_t canvas_bytes(const spim_renderer *renderer)
{
    uint64_t bytes = 0;
    for (int i = 0; i < SPIM_VIEWPORTS; i++) bytes += spim_canvas_bytes(&renderer->canvases[i]);
    return bytes;
}

static void clear_canvases(spim_renderer *renderer, const spim_canvas *but)
{
    for (int i = 0; i < SPIM_VIEWPORTS; i++)
        if (&renderer->canvases[i] != but) spim_canvas_clear(&renderer->canvases[i]);
}

static bool has_filters(const spim_layout *layout)
{
    for (int i = 0; i < layout->input_count; i++)
        if (layout->inputs[i]->input) return true;
    return false;
}

/* The canvases' share does not depend on the picture's size, so a resized window loads nothing. */
static spim_status share_memory(spim_renderer *renderer, spim_shot *shot, spim_error *err)
{
    /* Filters that run in the background take and give memory all the time. */
    if (!spim_background_is_busy(&renderer->residency.background)) {
        uint64_t own = spim_residency_bytes(&renderer->residency) + canvas_bytes(renderer);
        renderer->budget = spim_size_min(spim_memory_room(shot->device) + own, renderer->ceiling);
    }
    spim_canvas_needs needs = spim_shot_plan(shot);
    uint64_t budget = renderer->budget, least = spim_canvas_least_bytes(&needs);
    if (least >= budget)
        return spim_fail(err, SPIM_ERR_MEMORY,
                         "this picture needs more than %s of device memory, and %s is available; "
                         "raise --device-memory",
                         spim_bytes_phrase(least).text, spim_bytes_phrase(budget).text);
    renderer->for_canvas = spim_size_min(budget / 8, LARGEST_CANVAS);
    if (renderer->for_canvas < least) renderer->for_canvas = least;
    budget -= renderer->for_canvas;
    renderer->residency.budget = has_filters(&shot->layout) ? budget - budget / 4 : budget;
    return SPIM_OK;
}

/* A front view is copied from the surveys, and casts no ray. Small bricks that pass through the
 * same memory then save a CPU the page faults of a whole volume, which take longer than reading it.
 */
static bool needs_only_surveys(const spim_renderer *renderer, const spim_shot *shot)
{
    const spim_camera *camera = &shot->camera;
    bool only = (shot->params.flags & SPIM_RENDER_ONCE) && !shot->is_one_of_many &&
                shot->device->form == SPIM_FORM_BUFFER &&
                !spim_residency_bytes(&renderer->residency) && !has_filters(&shot->layout) &&
                !spim_is_reduced(shot->factors) && shot->layout.series == 1 && !camera->cut_count &&
                camera->forward.at[2] == 1;
    for (int c = 0; c < shot->layout.count; c++) {
        const spim_shown *shown = &shot->layout.channels[c];
        only &= shown->mode == SPIM_MODE_MAX && shot->planes[c].count == 1 &&
                camera->origin.per_u.at[0] == shown->world_from_voxel.column[0].at[0] &&
                camera->origin.per_v.at[1] == shown->world_from_voxel.column[1].at[1];
    }
    return only;
}

/* The level of a pyramid that the voxels come from, through any filters, if it may be averaged. */
static const spim_source *averaged_level_under(const spim_source *source)
{
    while (source->input) source = source->input;
    return source->opened_as.level > 0 && !source->levels_keep_maxima ? source : NULL;
}

spim_status spim_supply_plan(spim_renderer *renderer, spim_shot *shot, spim_error *err)
{
    const spim_scene *scene = shot->scene;
    SPIM_TRY(spim_renderer_take_device(renderer, err));
    shot->device = renderer->device;
    shot->canvas = &renderer->canvases[shot->params.viewport];
    SPIM_TRY(share_memory(renderer, shot, err));
    for (int axis = 0; axis < 3; axis++)
        shot->factors[axis] = spim_scene_has(scene, SPIM_OPT_REDUCE)
                                  ? (int64_t)spim_scene_number(scene, SPIM_OPT_REDUCE, axis)
                                  : 1;

    bool exact = spim_scene_number(scene, SPIM_OPT_EXACT, 0) != 0;
    for (int i = 0; i < shot->layout.input_count && exact; i++)
        if (averaged_level_under(shot->layout.inputs[i]))
            return spim_fail(err, SPIM_ERR_ARGUMENT,
                             "option 'exact' never uses a pyramid that may be averaged; leave out "
                             "--level, and downsample with --reduce if you must");
    uint64_t bytes = spim_reduction_bytes(shot->device, &shot->layout, shot->factors);
    bool fits = bytes <= renderer->residency.budget;
    bool glances = fits && bytes > 2 * GLANCE_BYTES && needs_only_surveys(renderer, shot);
    if (glances) renderer->residency.budget = GLANCE_BYTES;
    shot->streams = glances || shot->is_shared || renderer->serves_team ||
                    (exact && !fits && !(shot->params.flags & SPIM_RENDER_PROGRESSIVE));
    if (shot->streams) return spim_sheets_resize(&shot->sheets, shot->layout.count, err);
    return SPIM_OK;
}

/* Sets *planned to the device memory that the volumes take. */
static spim_status load_whole(spim_renderer *renderer, spim_shot *shot, spim_progress progress,
                              uint64_t *planned, spim_error *err)
{
    const spim_layout *layout = &shot->layout;
    const int64_t asked[3] = {shot->factors[0], shot->factors[1], shot->factors[2]};
    uint64_t budget = renderer->residency.budget;
    SPIM_TRY(spim_reduction_choose(shot->device, layout, budget, shot->factors, err));
    spim_reduction_announce(shot->device, layout, budget, asked, shot->factors, shot->logger);
    *planned = spim_reduction_bytes(shot->device, layout, shot->factors);

    bool is_main = !shot->params.viewport;
    spim_wishes aside = {0}, *wishes = is_main ? &renderer->playing : &aside;
    spim_status status = spim_wishes_for(layout, shot->factors, !is_main, wishes, err);
    if (!status)
        status = spim_residency_require(&renderer->residency, wishes->at, wishes->count, progress,
                                        shot->volumes, err);
    spim_wishes_clear(&aside);
    SPIM_TRY(status);
    if (is_main) spim_residency_foresee(&renderer->residency, SPIM_FOR_DETAIL, NULL, 0);
    spim_shot_note_surveys(shot, layout);
    return SPIM_OK;
}

/* A channel needs a sheet if it has several series, or no voxels at all. */
static spim_status join_series(spim_renderer *renderer, spim_shot *shot, int channel,
                               spim_error *err)
{
    const spim_layout *layout = &shot->layout;
    if (layout->series == 1 && shot->volumes[channel]) {
        spim_sheet_clear(&shot->sheets.at[channel]);
        return SPIM_OK;
    }
    float least = shot->params.layers ? -INFINITY : spim_shot_least(shot, channel);
    if (spim_collage_is_done(shot, channel, least)) return SPIM_OK;
    spim_progress progress = spim_shot_progress(shot, "rendering");
    spim_collage collage;
    SPIM_TRY(spim_collage_begin(shot, channel, least, renderer->for_canvas, &collage, err));
    for (int piece = channel, pieces = spim_layout_pieces(layout); piece < pieces;
         piece += layout->count)
        if (shot->volumes[piece])
            SPIM_TRY(spim_collage_add(&collage, piece, shot->volumes[piece], NULL,
                                      spim_progress_share(progress, piece, pieces), err));
    collage.sheet->key = spim_collage_key(shot, channel);
    return SPIM_OK;
}

static spim_status make_resident(spim_renderer *renderer, spim_shot *shot, uint64_t *planned,
                                 spim_error *err)
{
    spim_progress progress = spim_shot_progress(shot, "loading");
    if (shot->params.flags & SPIM_RENDER_PROGRESSIVE) {
        *planned = renderer->residency.budget;
        SPIM_TRY(spim_detail_supply(renderer, shot, progress, err));
    } else {
        SPIM_TRY(load_whole(renderer, shot, progress, planned, err));
    }
    SPIM_TRY(spim_windows_from_surveys(&shot->layout, shot->surveys, &renderer->windows,
                                       shot->windows, err));
    SPIM_TRY(spim_sheets_resize(&shot->sheets, shot->layout.count, err));
    if (shot->layout.series > 1) clear_canvases(renderer, shot->canvas);
    for (int c = 0; c < shot->layout.count; c++) SPIM_TRY(join_series(renderer, shot, c, err));
    return SPIM_OK;
}

static void warn_of_pyramid(const spim_shot *shot)
{
    for (int c = 0; c < shot->layout.count; c++) {
        const spim_source *source = averaged_level_under(shot->layout.channels[c].source);
        if (source && spim_mode_is_extreme(shot->layout.channels[c].mode))
            spim_log(shot->logger, SPIM_LOG_WARNING,
                     "'%s' is shown at level %d of its pyramid, which may be averaged and so dims "
                     "single voxels; --exact shows them all",
                     source->name, source->opened_as.level);
    }
}

/* Sets *planned to the device memory that the frame was going to use. */
static spim_status attempt(spim_renderer *renderer, spim_shot *const *shots, int count,
                           spim_frame **out, uint64_t *planned, spim_error *err)
{
    spim_shot *shot = shots[0];
    for (int i = count - 1; i >= 0; i--) SPIM_TRY(spim_supply_plan(renderer, shots[i], err));
    if (canvas_bytes(renderer) > renderer->for_canvas) clear_canvases(renderer, NULL);
    if (shot->streams) {
        const spim_layout *layout = &shot->layout;
        spim_reduction_announce(shot->device, layout, 0, shot->factors, shot->factors,
                                shot->logger);
        clear_canvases(renderer, shot->canvas);
        spim_wishes_clear(&renderer->playing);
        *planned = shot->is_shared ? 0 : renderer->residency.budget;
        SPIM_TRY(spim_exact_fill(renderer, shots, count, err));
    } else {
        SPIM_TRY(make_resident(renderer, shot, planned, err));
    }
    warn_of_pyramid(shot);

    spim_canvas_needs needs = spim_shot_plan(shot);
    uint64_t others = canvas_bytes(renderer) - spim_canvas_bytes(shot->canvas);
    if (others + spim_canvas_wanted_bytes(&needs, renderer->for_canvas) > renderer->for_canvas) {
        clear_canvases(renderer, shot->canvas);
        others = 0;
    }
    spim_status status =
        spim_canvas_prepare(shot->canvas, shot->device, &needs, renderer->for_canvas - others, err);
    if (!shot->is_shared) *planned += status ? renderer->for_canvas : canvas_bytes(renderer);
    return status ? status : spim_shot_take(shot, out, err);
}

/* A device reports its total memory, not what other programs have left of it. */
spim_status spim_supply_and_take(spim_renderer *renderer, spim_shot *const *shots, int count,
                                 spim_frame **out, spim_error *err)
{
    uint64_t first_ceiling = renderer->ceiling;
    spim_error refusal = {0};
    for (int tries = 1;; tries++) {
        uint64_t planned = 0;
        unsigned refusals = renderer->device ? renderer->device->refusals : 0;
        spim_error problem;
        spim_status status = attempt(renderer, shots, count, out, &planned, &problem);
        for (int i = 0; i < count; i++)
            spim_stopwatch_stop(&shots[i]->watch, renderer->device, NULL);
        if (!status) return SPIM_OK;
        if (status != SPIM_ERR_CANCELLED) clear_canvases(renderer, NULL);

        bool refused = status == SPIM_ERR_MEMORY && planned && !shots[0]->stand_in.is_used &&
                       renderer->device->refusals != refusals;
        if (!refused || tries == ATTEMPTS) {
            renderer->ceiling = first_ceiling;
            /* A ceiling that is too low is only the consequence. */
            if (refusal.status && status == SPIM_ERR_MEMORY) problem = refusal;
            return spim_fail(err, status, "%s", problem.message);
        }
        if (!refusal.status) refusal = problem;
        renderer->ceiling = planned / 8 * 5;
        spim_log(&renderer->logger, SPIM_LOG_WARNING,
                 "device '%s' could not provide %s of memory; trying again within %s",
                 renderer->device->facts.name, spim_bytes_phrase(planned).text,
                 spim_bytes_phrase(renderer->ceiling).text);
        spim_renderer_leave_device(renderer);
    }
}

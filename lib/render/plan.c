/* Shares the device's memory among volumes and canvases, and decides whether a shot streams. */
#include "render/renderer.h"
#include "volume/reduction.h"

#define LARGEST_CANVAS (256 * SPIM_MIB)
#define GLANCE_BYTES (48 * SPIM_MIB)

uint64_t spim_renderer_canvas_bytes(const spim_renderer *renderer)
{
    uint64_t bytes = 0;
    for (int i = 0; i < SPIM_VIEWPORTS; i++) bytes += spim_canvas_bytes(&renderer->canvases[i]);
    return bytes;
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
        spim_memory_reserve(shot->device, 0);
        uint64_t own =
            spim_residency_bytes(&renderer->residency) + spim_renderer_canvas_bytes(renderer);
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
    spim_memory_reserve(shot->device, renderer->for_canvas);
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

void spim_warn_of_pyramid(const spim_shot *shot)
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

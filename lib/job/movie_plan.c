/* What a movie settles before it reads a voxel: its frames, its times, and one size and scale. */
#include "job/movie_plan.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "figure/margins.h"
#include "render/renderer.h"

enum { DEFAULT_FRAMES = 120 };

spim_progress spim_movie_plan_progress(const spim_movie_plan *plan, const char *task)
{
    return spim_progress_begin(plan->params.progress, plan->params.progress_user, task);
}

spim_status spim_movie_plan_describe(const spim_movie_plan *plan, const spim_scene *scene,
                                     spim_render_desc *desc, spim_error *err)
{
    *desc = (spim_render_desc){0};
    return spim_renderer_describe(plan->renderer, scene, spim_movie_plan_progress(plan, "opening"),
                                  desc, err);
}

/* Fills in the parts of "start:stop:step" that are not left out. */
static bool parse_times(const char *text, double parts[3])
{
    char copy[128], *rest = copy;
    if (spim_same_word(text, "all")) return true;
    if (!strchr(text, ':') || spim_format(copy, sizeof copy, "%s", text) >= sizeof copy)
        return false;
    for (int i = 0; i < 3 && rest; i++) {
        const char *part = spim_trim(spim_split(&rest, ':'));
        if (*part && !spim_parse_number(part, &parts[i])) return false;
        if (!(parts[i] >= (i == 2) && parts[i] <= INT32_MAX) || parts[i] != floor(parts[i]))
            return false;
    }
    return !rest;
}

static spim_status choose_times(spim_movie_plan *plan, int64_t available, spim_error *err)
{
    const char *text = plan->params.times;
    double parts[3] = {0, (double)available, 1};
    if (!parse_times(text, parts))
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "option 'time': '%s' is no range; expected all or start:stop:step, as in "
                         "0:100:2",
                         text);
    int64_t stop = spim_min((int64_t)parts[1], available);
    plan->first_time = (int64_t)parts[0];
    plan->time_step = (int64_t)parts[2];
    if (plan->first_time >= stop)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "option 'time': '%s' holds none of the time points, which span 0:%" PRId64,
                         text, available);
    if (parts[1] > (double)available)
        spim_log(&plan->renderer->logger, SPIM_LOG_WARNING,
                 "the movie ends with time point %" PRId64 ", where the data does", available - 1);
    plan->times = spim_ceil_div(stop - plan->first_time, plan->time_step);
    return SPIM_OK;
}

static spim_status count_times(spim_movie_plan *plan, spim_error *err)
{
    if (spim_keyframes_drive(plan->keyframes, SPIM_OPT_TIME))
        spim_log(&plan->renderer->logger, SPIM_LOG_NOTE,
                 "the range of time points replaces the keyframes' times");
    SPIM_TRY(spim_scene_set(plan->scene, "time", NULL, err));
    spim_render_desc desc;
    spim_status status = spim_movie_plan_describe(plan, plan->scene, &desc, err);
    const int64_t available = desc.time_count;
    spim_desc_clear(&desc);
    return status ? status : choose_times(plan, available, err);
}

static spim_status count_frames(spim_movie_plan *plan, spim_error *err)
{
    const spim_keyframes *keyframes = plan->keyframes;
    if (plan->params.times) SPIM_TRY(count_times(plan, err));
    plan->frames = plan->params.frames;
    if (!plan->frames && keyframes)
        plan->frames = keyframes->at[keyframes->count - 1].info.frame + 1;
    if (!plan->frames) plan->frames = plan->times ? plan->times : DEFAULT_FRAMES;
    if (plan->frames < 1 || plan->frames > SPIM_MAX_FRAMES)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "option 'frames': %" PRId64 " is outside the range from 1 to %d",
                         plan->frames, SPIM_MAX_FRAMES);
    if (plan->frames < plan->times)
        spim_log(&plan->renderer->logger, SPIM_LOG_WARNING,
                 "%" PRId64 " frames leave out some of the %" PRId64 " time points", plan->frames,
                 plan->times);
    return SPIM_OK;
}

static spim_status settle_key(spim_movie_plan *plan, int index, spim_movie_plan_fill fill,
                              spim_error *err)
{
    spim_keyframe *key = &plan->keyframes->at[index];
    spim_scene *scene;
    SPIM_TRY(
        spim_keyframes_scene(plan->keyframes, plan->scene, (double)key->info.frame, &scene, err));
    spim_render_desc desc;
    spim_status status = spim_movie_plan_describe(plan, scene, &desc, err);
    if (!status) status = fill(plan, scene, &desc, err);
    for (spim_option_id id = 0; id < SPIM_OPT_COUNT && !status; id++)
        if ((key->states[id] || index == 0) && spim_keyframes_drive(plan->keyframes, id))
            status = spim_keyframe_take(key, scene, id, err);
    spim_desc_clear(&desc);
    spim_scene_destroy(scene);
    return status;
}

spim_status spim_movie_plan_settle(spim_movie_plan *plan, spim_movie_plan_fill fill,
                                   spim_error *err)
{
    for (int i = 0; plan->keyframes && i < plan->keyframes->count; i++)
        SPIM_TRY(settle_key(plan, i, fill, err));
    return SPIM_OK;
}

static int64_t crop_end(const spim_scene *scene, int index, int64_t open)
{
    const spim_value *crop = &scene->values[SPIM_OPT_CROP];
    bool is_given = crop->count && crop->atoms[index].kind == SPIM_ATOM_NUMBER;
    return is_given ? (int64_t)crop->atoms[index].number : open;
}

/* Also gathers the box that holds all crops. */
static spim_status fill_geometry(spim_movie_plan *plan, spim_scene *scene,
                                 const spim_render_desc *desc, spim_error *err)
{
    spim_vec middle = spim_bounds_middle(desc->world.cropped);
    if (!spim_scene_has(scene, SPIM_OPT_CENTER))
        SPIM_TRY(spim_scene_set_numbers(scene, "center", middle.at, 3, err));
    double ends[3][2];
    bool is_first = plan->crop.stop[0] == 0;
    for (int axis = 0; axis < 3; axis++) {
        int64_t start = crop_end(scene, 2 * axis, 0), side = desc->world.grid_shape[axis];
        int64_t stop = spim_min(crop_end(scene, 2 * axis + 1, side), side);
        ends[axis][0] = (double)start;
        ends[axis][1] = (double)stop;
        plan->crop.start[axis] = is_first ? start : spim_min(plan->crop.start[axis], start);
        plan->crop.stop[axis] = spim_max(plan->crop.stop[axis], stop);
    }
    return spim_scene_set_numbers(scene, "crop", ends[0], 6, err);
}

/* `pixel` is 0, or serves a frame that has no pixel size of its own. `margins` may be NULL. */
static spim_status measure(const spim_movie_plan *plan, int64_t frame, double pixel,
                           spim_grid *grid, int *margins, spim_error *err)
{
    spim_scene *scene;
    SPIM_TRY(spim_movie_plan_scene(plan, frame, &scene, err));
    spim_render_desc desc = {0};
    spim_status status = SPIM_OK;
    if (pixel > 0 && !spim_scene_has(scene, SPIM_OPT_PIXEL_SIZE))
        status = spim_scene_set_numbers(scene, "pixel-size", &pixel, 1, err);
    if (!status) status = spim_movie_plan_describe(plan, scene, &desc, err);
    /* The frames' own sizes are given, so only this camera can tell what they lose. */
    if (!status)
        status = spim_camera_build(scene, &desc.world, &plan->renderer->logger, &desc.camera, err);
    if (!status) status = spim_grid_measure(scene, &desc, grid, err);
    if (!status && margins) status = spim_margins_widen(scene, &desc, grid, margins, err);
    spim_desc_clear(&desc);
    spim_scene_destroy(scene);
    return status;
}

/* First the pixel that suits every frame, then the size that holds every frame at that pixel. */
static spim_status fit(spim_movie_plan *plan, spim_error *err)
{
    spim_progress progress = spim_movie_plan_progress(plan, "planning");
    spim_grid fitted, grid;
    SPIM_TRY(measure(plan, 0, 0, &fitted, NULL, err));
    if (fitted.kind == SPIM_PANELS_CHANNELS)
        SPIM_TRY(spim_scene_set_numbers(plan->scene, "columns", &(double){fitted.columns}, 1, err));
    for (int64_t frame = 1; frame < plan->frames; frame++) {
        SPIM_TRY(spim_progress_report(spim_progress_share(progress, frame, plan->frames), 0, err));
        SPIM_TRY(measure(plan, frame, 0, &grid, NULL, err));
        fitted.pixel = fmax(fitted.pixel, grid.pixel);
    }
    for (int64_t frame = 0; frame < plan->frames && !spim_scene_has(plan->scene, SPIM_OPT_SIZE);
         frame++) {
        SPIM_TRY(spim_progress_report(spim_progress_share(progress, frame, plan->frames), 0, err));
        SPIM_TRY(measure(plan, frame, fitted.pixel, &grid, NULL, err));
        for (int side = 0; side < 2; side++)
            fitted.size[side] = (int)spim_max(frame ? fitted.size[side] : 0, grid.size[side]);
    }
    plan->grid = fitted;
    return SPIM_OK;
}

/* Only keyframes change the overlays. */
static spim_status make_room(spim_movie_plan *plan, spim_error *err)
{
    if (!spim_margins_are_automatic(plan->scene)) return SPIM_OK;
    spim_grid grid;
    int margins[4] = {0};
    for (int64_t frame = 0; frame < (plan->keyframes ? plan->frames : 1); frame++)
        SPIM_TRY(measure(plan, frame, 0, &grid, margins, err));
    return spim_grid_add_margins(&plan->grid, margins, err);
}

static spim_status choose_motion(spim_movie_plan *plan, spim_error *err)
{
    spim_movie_params *params = &plan->params;
    if (!(fabs(params->rock) <= 1e6))
        return spim_fail(err, SPIM_ERR_ARGUMENT, "option 'rock': %g is no angle", params->rock);
    if (!isfinite(params->spin_axis[0] + params->spin_axis[1] + params->spin_axis[2]))
        return spim_fail(err, SPIM_ERR_ARGUMENT, "option 'spin-axis': it is no direction");
    if (params->keyframes && !params->keyframes->count)
        return spim_fail(err, SPIM_ERR_ARGUMENT, "the list of keyframes is empty; add some");
    bool has_axis =
        params->spin_axis[0] != 0 || params->spin_axis[1] != 0 || params->spin_axis[2] != 0;
    if (params->rock == 0 && (has_axis || (!params->keyframes && !params->times)))
        params->turntable = true;
    return params->keyframes ? spim_keyframes_copy(params->keyframes, &plan->keyframes, err)
                             : SPIM_OK;
}

spim_status spim_movie_plan_begin(spim_movie_plan *plan, const spim_scene *scene, spim_error *err)
{
    SPIM_TRY(choose_motion(plan, err));
    SPIM_TRY(spim_scene_copy(scene, &plan->scene, err));
    SPIM_TRY(count_frames(plan, err));
    SPIM_TRY(spim_movie_plan_settle(plan, fill_geometry, err));
    SPIM_TRY(fit(plan, err));
    return make_room(plan, err);
}

void spim_movie_plan_clear(spim_movie_plan *plan)
{
    spim_scene_destroy(plan->scene);
    spim_scene_destroy(plan->sample);
    for (int64_t i = 0; i < plan->mode_count; i++) {
        spim_value_clear(&plan->by_mode[i].modes);
        spim_value_clear(&plan->by_mode[i].window);
    }
    free(plan->by_mode);
    spim_keyframes_destroy(plan->keyframes);
}

/* One frame's scene: keyframes first, then time, then the turn, then the fit. */
#include "job/movie_plan.h"
#include "scene/camera.h"

static bool spin_axis_of(const spim_movie_plan *plan, spim_vec *axis)
{
    memcpy(axis->at, plan->params.spin_axis, sizeof axis->at);
    bool is_given = spim_vec_length(*axis) > 0;
    *axis = is_given ? spim_vec_unit(*axis) : (spim_vec){{0, 1, 0}};
    return is_given;
}

static spim_status turn_matrix(spim_scene *scene, spim_vec axis, double degrees, spim_error *err)
{
    double matrix[16];
    for (int i = 0; i < 16; i++) matrix[i] = spim_scene_number(scene, SPIM_OPT_MODELVIEW, i);
    spim_orientation_to_matrix(
        spim_orientation_turn(spim_orientation_of_matrix(matrix), axis, degrees), matrix);
    return spim_scene_set_numbers(scene, "modelview", matrix, 16, err);
}

static spim_status turn(const spim_movie_plan *plan, spim_scene *scene, double degrees,
                        spim_error *err)
{
    spim_vec axis;
    bool is_given = spin_axis_of(plan, &axis);
    if (spim_scene_has(scene, SPIM_OPT_MODELVIEW)) return turn_matrix(scene, axis, degrees, err);
    if (is_given)
        return spim_orientation_store(
            spim_orientation_turn(spim_orientation_of(scene), axis, degrees), scene, err);
    degrees += spim_scene_number(scene, SPIM_OPT_AZIMUTH, 0);
    return spim_scene_set_numbers(scene, "azimuth", &degrees, 1, err);
}

static spim_status move(const spim_movie_plan *plan, int64_t frame, spim_scene *scene,
                        spim_error *err)
{
    if (plan->times) {
        int64_t point = plan->first_time + frame * plan->times / plan->frames * plan->time_step;
        SPIM_TRY(spim_scene_set_numbers(scene, "time", &(double){(double)point}, 1, err));
    }
    double phase = 360 * (double)frame / (double)plan->frames;
    double degrees = (plan->params.turntable ? phase : 0) +
                     round(plan->params.rock * sin(phase * (SPIM_PI / 180)) * 1e12) / 1e12;
    if (degrees != 0) SPIM_TRY(turn(plan, scene, degrees, err));
    return plan->grid.count ? spim_grid_store(&plan->grid, scene, err) : SPIM_OK;
}

static spim_status take_window(const spim_movie_plan *plan, spim_scene *scene, spim_error *err)
{
    const spim_value *chosen = spim_movie_plan_window(plan, scene);
    if (!chosen || spim_keyframes_drive(plan->keyframes, SPIM_OPT_WINDOW)) return SPIM_OK;
    return spim_value_replace(chosen, &scene->values[SPIM_OPT_WINDOW], err);
}

spim_status spim_movie_plan_scene(const spim_movie_plan *plan, int64_t frame, spim_scene **out,
                                  spim_error *err)
{
    if (plan->keyframes) {
        /* With another number of frames, the last keyframe is still the last frame. */
        int64_t last = plan->keyframes->at[plan->keyframes->count - 1].info.frame;
        double place = (double)(frame * last) / (double)spim_max(plan->frames - 1, 1);
        SPIM_TRY(spim_keyframes_scene(plan->keyframes, plan->scene, place, out, err));
    } else {
        SPIM_TRY(spim_scene_copy(plan->scene, out, err));
    }
    spim_status status = take_window(plan, *out, err);
    if (!status) status = move(plan, frame, *out, err);
    if (status) {
        spim_scene_destroy(*out);
        *out = NULL;
    }
    return status;
}

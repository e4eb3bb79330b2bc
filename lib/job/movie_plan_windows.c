/* One window for each mode of a movie, from a few frames across it. */
#include <stdlib.h>

#include "base/growing.h"
#include "job/movie_plan.h"
#include "math/sorting.h"
#include "render/render.h"

enum { SAMPLES = SPIM_WINDOW_SAMPLES };
/* A window this many times wider than all others comes from a speck or a flash. */
#define OUTLIER 4

typedef struct {
    spim_movie_plan *plan;
    const spim_scene *model; /* has the modes that are sampled */
    spim_scene *scenes[SAMPLES];
    int count, channels;
    double ends[2 * SPIM_MAX_SHOWN][SAMPLES];
} sampling;

static spim_render_params *render_params(const spim_movie_plan *plan, spim_render_params *params)
{
    *params = *SPIM_RENDER_PARAMS(.progress = plan->params.progress,
                                  .progress_user = plan->params.progress_user);
    return params;
}

const spim_value *spim_movie_plan_window(const spim_movie_plan *plan, const spim_scene *scene)
{
    const spim_value *modes = &scene->values[SPIM_OPT_MODE];
    for (int64_t i = 0; i < plan->mode_count; i++) {
        const spim_mode_windows *known = &plan->by_mode[i];
        bool is_same = known->modes.count == modes->count;
        for (int c = 0; c < modes->count && is_same; c++)
            is_same = known->modes.atoms[c].number == modes->atoms[c].number;
        if (is_same) return &known->window;
    }
    return NULL;
}

static bool needs_window(const spim_movie_plan *plan)
{
    if (spim_value_is_numeric(&plan->scene->values[SPIM_OPT_WINDOW])) return false;
    if (!spim_keyframes_drive(plan->keyframes, SPIM_OPT_WINDOW)) return true;
    for (int i = 0; i < plan->keyframes->count; i++) {
        const spim_keyframe *key = &plan->keyframes->at[i];
        if (key->states[SPIM_OPT_WINDOW] &&
            !spim_value_is_numeric(&key->values->values[SPIM_OPT_WINDOW]))
            return true;
    }
    return false;
}

static bool depends_on_camera(const spim_scene *scene)
{
    for (int i = 0; i < scene->values[SPIM_OPT_MODE].count; i++)
        if (spim_modes[(int)spim_scene_number(scene, SPIM_OPT_MODE, i)].window_from_film)
            return true;
    return false;
}

/* With the scene's own wish for the window, and a crop that holds those of all frames: that box
 * then stays resident, and serves them all. */
static spim_status prepare(const sampling *self, spim_scene *scene, spim_error *err)
{
    const spim_movie_plan *plan = self->plan;
    SPIM_TRY(spim_scene_take(scene, plan->scene, SPIM_OPT_WINDOW, err));
    SPIM_TRY(spim_scene_take(scene, self->model, SPIM_OPT_MODE, err));
    if (!spim_keyframes_drive(plan->keyframes, SPIM_OPT_CROP)) return SPIM_OK;
    double ends[3][2];
    for (int axis = 0; axis < 3; axis++) {
        ends[axis][0] = (double)plan->crop.start[axis];
        ends[axis][1] = (double)plan->crop.stop[axis];
    }
    return spim_scene_set_numbers(scene, "crop", ends[0], 6, err);
}

static bool is_new(const sampling *self, const spim_scene *scene)
{
    for (int i = 0; i < self->count && !depends_on_camera(self->model); i++)
        if (spim_scene_number(scene, SPIM_OPT_TIME, 0) ==
            spim_scene_number(self->scenes[i], SPIM_OPT_TIME, 0))
            return false;
    return true;
}

/* The last is at the first frame's time, which thus stays resident. */
static spim_status choose_samples(sampling *self, int wanted, spim_error *err)
{
    self->plan->sampled_count = 0;
    for (int i = wanted - 1; i >= 0; i--) {
        spim_scene *scene;
        SPIM_TRY(spim_movie_plan_scene(
            self->plan, llround((double)(i * (self->plan->frames - 1)) / (SAMPLES - 1)), &scene,
            err));
        if (!is_new(self, scene)) {
            spim_scene_destroy(scene);
            continue;
        }
        self->scenes[self->count++] = scene;
        self->plan->sampled_times[self->plan->sampled_count++] =
            (int64_t)spim_scene_number(scene, SPIM_OPT_TIME, 0);
        SPIM_TRY(prepare(self, scene, err));
    }
    return SPIM_OK;
}

static spim_status take_sample(void *user, size_t index, const spim_scene *settled, spim_error *err)
{
    sampling *self = user;
    self->channels = settled->values[SPIM_OPT_WINDOW].count / 2;
    for (int i = 0; i < 2 * self->channels; i++)
        self->ends[i][index] = spim_scene_number(settled, SPIM_OPT_WINDOW, i);
    spim_status status =
        self->plan->sample ? SPIM_OK : spim_scene_copy(settled, &self->plan->sample, err);
    if (self->count > 1)
        spim_renderer_prefetch(self->plan->renderer, self->plan->sampled_times,
                               self->plan->sampled_count);
    return status;
}

static spim_status agree(sampling *self, spim_error *err)
{
    double windows[2 * SPIM_MAX_SHOWN];
    for (int i = 0; i < 2 * self->channels; i++)
        spim_sort_doubles(self->ends[i], (size_t)self->count);
    for (int i = 0; i < 2 * self->channels; i += 2) {
        double low = self->ends[i][(self->count - 1) / 2];
        const double *top = &self->ends[i + 1][self->count - 1];
        if (self->count > 2 && top[0] - low > OUTLIER * (top[-1] - low)) top--;
        windows[i] = low;
        windows[i + 1] = *top;
    }
    SPIM_TRY(spim_scene_set_numbers(self->scenes[0], "window", windows, 2 * (size_t)self->channels,
                                    err));
    spim_movie_plan *plan = self->plan;
    SPIM_TRY(SPIM_RESERVE(plan->by_mode, plan->mode_capacity, plan->mode_count, err));
    spim_mode_windows *added = &plan->by_mode[plan->mode_count++];
    *added = (spim_mode_windows){0};
    SPIM_TRY(spim_value_copy(&self->model->values[SPIM_OPT_MODE], &added->modes, err));
    return spim_value_copy(&self->scenes[0]->values[SPIM_OPT_WINDOW], &added->window, err);
}

static spim_status sample_frames(spim_movie_plan *plan, const spim_scene *model, bool for_window,
                                 spim_error *err)
{
    sampling *self = calloc(1, sizeof *self);
    if (!self) return spim_fail_memory(err, "the windows");
    self->plan = plan;
    self->model = model;
    spim_status status = choose_samples(self, for_window ? SAMPLES : 1, err);
    if (!status)
        status = spim_render_settle(
            plan->renderer, (const spim_scene *const *)self->scenes, (size_t)self->count,
            render_params(plan, &(spim_render_params){0}), take_sample, self, err);
    if (!status && for_window) status = agree(self, err);
    for (int i = 0; i < self->count; i++) spim_scene_destroy(self->scenes[i]);
    free(self);
    return status;
}

static spim_status take_window(void *user, size_t index, const spim_scene *settled, spim_error *err)
{
    (void)index;
    return spim_value_replace(&settled->values[SPIM_OPT_WINDOW], user, err);
}

/* A keyframe's percentiles are those of its own scene, and its automatic window is the movie's. */
static spim_status fill_window(spim_movie_plan *plan, spim_scene *scene, spim_error *err)
{
    spim_value *window = &scene->values[SPIM_OPT_WINDOW];
    if (window->count == 2 && spim_atom_is_auto(window->atoms)) spim_value_clear(window);
    const spim_value *chosen = spim_movie_plan_window(plan, scene);
    if (!window->count)
        return spim_value_copy(chosen ? chosen : &plan->scene->values[SPIM_OPT_WINDOW], window,
                               err);
    if (spim_value_is_numeric(window)) return SPIM_OK;
    return spim_render_settle(plan->renderer, &(const spim_scene *){scene}, 1,
                              render_params(plan, &(spim_render_params){0}), take_window, window,
                              err);
}

static spim_status fill_levels(spim_movie_plan *plan, spim_scene *scene,
                               const spim_render_desc *desc, spim_error *err)
{
    (void)desc;
    SPIM_TRY(fill_window(plan, scene, err));
    if (spim_scene_has(scene, SPIM_OPT_ISO)) return SPIM_OK;
    double middles[SPIM_MAX_SHOWN];
    int count = scene->values[SPIM_OPT_WINDOW].count / 2;
    for (int c = 0; c < count; c++)
        middles[c] = spim_scene_number(scene, SPIM_OPT_WINDOW, 2 * c) / 2 +
                     spim_scene_number(scene, SPIM_OPT_WINDOW, 2 * c + 1) / 2;
    return spim_scene_set_numbers(scene, "iso", middles, (size_t)count, err);
}

/* What suits a projection would fog a lit volume, and what suits that would burn a projection out.
 */
static spim_status sample_modes(spim_movie_plan *plan, bool for_window, spim_error *err)
{
    if (!spim_keyframes_drive(plan->keyframes, SPIM_OPT_MODE))
        return sample_frames(plan, plan->scene, for_window, err);
    for (int i = 0; i < (for_window ? plan->keyframes->count : 1); i++) {
        const spim_keyframe *key = &plan->keyframes->at[i];
        if (key->states[SPIM_OPT_MODE] && !spim_movie_plan_window(plan, key->values))
            SPIM_TRY(sample_frames(plan, key->values, for_window, err));
    }
    return SPIM_OK;
}

spim_status spim_movie_plan_choose_windows(spim_movie_plan *plan, spim_error *err)
{
    bool for_window = needs_window(plan);
    /* A sample also loads a moving crop whole, and tells the resolution that frames must have to
     * be kept. An exact movie has no use for either. */
    bool for_more = spim_scene_number(plan->scene, SPIM_OPT_EXACT, 0) == 0 &&
                    (plan->params.resume || spim_keyframes_drive(plan->keyframes, SPIM_OPT_CROP));
    if (for_window || for_more) SPIM_TRY(sample_modes(plan, for_window, err));
    spim_value *window = &plan->scene->values[SPIM_OPT_WINDOW];
    if (plan->mode_count) SPIM_TRY(spim_value_replace(&plan->by_mode->window, window, err));
    return spim_movie_plan_settle(plan, fill_levels, err);
}

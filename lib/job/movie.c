/* From a movie plan's scenes to a video or to numbered PNGs. */
#include <inttypes.h>

#include "base/abi.h"
#include "base/error_scope.h"
#include "job/frame_files.h"
#include "job/resume.h"
#include "job/still.h"
#include "job/video.h"
#include "os/path.h"
#include "render/renderer.h"
#include "scene/look.h"
#include "scene/scene_json.h"

/* The scenes that the renderer gets at once. With `exact`, they can share a pass over the data. */
enum { REEL = 1024, TIMES_AHEAD = 2 };

typedef struct {
    spim_movie_plan plan;
    spim_frame_files files;
    spim_video *video; /* or */
    spim_work_queue *writers;
    spim_resumption resumption;
    spim_output report; /* of the first frame; it gets its name once the movie is whole */

    spim_scene *scenes[REEL];
    int64_t numbers[REEL];
    size_t count;
    int64_t own, before; /* the shard's frames, and those of earlier reels */
    double shown;        /* the fraction that was last reported */
} production;

static spim_progress progress_at(production *self, const char *task, double frames_in_reel)
{
    const spim_movie_params *params = &self->plan.params;
    double done = (double)(self->before + self->resumption.kept) + frames_in_reel;
    self->shown = fmax(self->shown, done / (double)self->own);
    return (spim_progress){params->progress, params->progress_user, task, self->shown, self->shown};
}

/* Once the frames come, the short tasks within them are all one. An exact pass is not short. */
static bool forward_progress(void *user, const char *task, double fraction)
{
    production *self = user;
    const spim_movie_params *params = &self->plan.params;
    bool is_exact = spim_scene_number(self->plan.scene, SPIM_OPT_EXACT, 0) != 0;
    bool is_short = strcmp(task, "rendering") == 0 || strcmp(task, "smoothing") == 0;
    if ((self->shown == 0 || is_exact) && !is_short)
        return !params->progress || params->progress(params->progress_user, task, fraction);
    return !spim_progress_report(progress_at(self, "rendering", 0), 0, NULL);
}

static bool is_among(int64_t time, const int64_t *times, size_t count)
{
    while (count && times[count - 1] != time) count--;
    return count > 0;
}

/* The next time points load while the present one is cast, and those that were loaded for the
 * windows stay until they are shown. */
static void look_ahead(const production *self, size_t index)
{
    const spim_movie_plan *plan = &self->plan;
    int64_t times[1 + TIMES_AHEAD + SPIM_WINDOW_SAMPLES];
    size_t count = 0;
    for (; index < self->count; index++) {
        int64_t time = (int64_t)spim_scene_number(self->scenes[index], SPIM_OPT_TIME, 0);
        if (!is_among(time, times, count) &&
            (count <= TIMES_AHEAD || is_among(time, plan->sampled_times, plan->sampled_count)))
            times[count++] = time;
    }
    if (count > 1) spim_renderer_prefetch(plan->renderer, times + 1, count - 1);
}

static void release_frame(void *frame)
{
    spim_frame_destroy(frame);
}

static spim_status write_report(production *self, const spim_frame *frame, spim_error *err)
{
    SPIM_TRY(spim_output_open(&self->report, self->plan.params.report, err));
    SPIM_TRY(spim_frame_write_report(frame, &self->report, err));
    return spim_output_finish(&self->report, err);
}

static spim_status take_frame(void *user, size_t index, spim_frame *frame, spim_error *err)
{
    production *self = user;
    const spim_movie_params *params = &self->plan.params;
    spim_work_item item = {self->numbers[index], spim_frame_pixels(frame), frame, release_frame};
    spim_progress progress = progress_at(self, "rendering", (double)index + 1);
    look_ahead(self, index);
    if (params->report && self->before == 0 && index == 0) {
        spim_status status = write_report(self, frame, err);
        if (status) spim_frame_destroy(frame);
        if (status) return status;
    }
    return self->video ? spim_video_add(self->video, item, progress, err)
                       : spim_work_queue_give(self->writers, item, progress, err);
}

static void empty_reel(production *self)
{
    self->before += (int64_t)self->count;
    while (self->count) spim_scene_destroy(self->scenes[--self->count]);
}

static spim_status shoot_reel(production *self, spim_error *err)
{
    SPIM_TRY(
        spim_render_many(self->plan.renderer, (const spim_scene *const *)self->scenes, self->count,
                         SPIM_RENDER_PARAMS(.progress = forward_progress, .progress_user = self),
                         take_frame, self, err));
    empty_reel(self);
    return SPIM_OK;
}

static spim_status shoot(production *self, spim_error *err)
{
    const spim_movie_plan *plan = &self->plan;
    for (int64_t frame = plan->params.shard; frame < plan->frames; frame += plan->params.shards) {
        spim_scene *scene;
        SPIM_TRY(spim_movie_plan_scene(plan, frame, &scene, err));
        bool is_for_report = plan->params.report && self->resumption.kept + 1 == self->own;
        if (plan->params.resume && !is_for_report &&
            spim_resume_keeps(&self->resumption, frame, scene)) {
            spim_scene_destroy(scene);
            SPIM_TRY(spim_progress_report(progress_at(self, "resuming", 0), 0, err));
            continue;
        }
        self->numbers[self->count] = frame;
        self->scenes[self->count++] = scene;
        if (self->count == REEL) SPIM_TRY(shoot_reel(self, err));
    }
    spim_resume_announce(&self->resumption, self->own);
    SPIM_TRY(shoot_reel(self, err));
    spim_progress progress = progress_at(self, "rendering", 0);
    return self->video ? spim_video_finish(self->video, progress, err)
                       : spim_work_queue_finish(self->writers, progress, err);
}

static spim_status open_video(production *self, spim_error *err)
{
    spim_movie_plan *plan = &self->plan;
    spim_logger *logger = &plan->renderer->logger;
    const char *path = plan->params.output;
    spim_look look = spim_look_of(plan->scene);
    spim_video_spec spec = {path,
                            plan->params.fps,
                            plan->frames,
                            plan->grid.size[0],
                            plan->grid.size[1],
                            look.background[3] == 0};
    memcpy(spec.background, look.background, sizeof spec.background);
    if (spec.transparent && !spim_video_keeps_alpha(path)) {
        spim_log(logger, SPIM_LOG_WARNING, "'%s' is opaque; .webm and PNGs keep transparency",
                 path);
        SPIM_TRY(spim_scene_set(plan->scene, "background", NULL, err));
        spec.transparent = false;
    }
    if (spim_scene_number(plan->scene, SPIM_OPT_BITS, 0) != 0)
        spim_log(logger, SPIM_LOG_WARNING, "'%s' has 8 bits; PNGs keep 16", path);
    SPIM_TRY(spim_scene_set(plan->scene, "bits", "8", err));
    return spim_video_open(spec, logger, &self->video, err);
}

static spim_status check_output(production *self, const spim_scene *scene, spim_error *err)
{
    spim_movie_params *params = &self->plan.params;
    SPIM_REQUIRE(params->output, err);
    if (!params->shards) params->shards = 1;
    if (params->shard < 0 || params->shard >= params->shards || params->shards > SPIM_MAX_FRAMES)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "option 'shard': there is no shard %" PRId64 " of %" PRId64
                         "; they are counted from 0",
                         params->shard, params->shards);
    if (params->report) {
        SPIM_TRY(spim_outputs_check_names(scene, SPIM_OUTPUTS(.report = params->report), err));
        SPIM_TRY(spim_output_check(params->report, err));
    }
    if (!spim_video_is_named(params->output))
        return spim_frame_names_parse(params->output, &self->files.names)
                   ? SPIM_OK
                   : spim_fail(err, SPIM_ERR_ARGUMENT,
                               "cannot write '%s': a movie is an .mp4, .webm or .gif, or numbered "
                               "PNGs such as frames/%%04d.png",
                               params->output);
    if (params->shards > 1 || params->resume)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "'%s' cannot be sharded or resumed; write frames/%%04d.png, and join them "
                         "with 'spimray encode'",
                         params->output);
    SPIM_TRY(spim_scene_guard_inputs(scene, params->output, SPIM_SAVES_RESULT, err));
    return spim_video_check(params->output, params->fps, err);
}

static spim_status guard_inputs(const spim_movie_plan *plan, spim_error *err)
{
    const char *report = plan->params.report,
               *origin = plan->params.keyframes ? plan->params.keyframes->origin : NULL;
    if (report && ((origin && spim_path_same_file(report, origin)) ||
                   spim_path_same_file(report, plan->params.output)))
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "'%s' is named for more than the report; choose another name", report);
    spim_render_desc desc;
    spim_status status = spim_movie_plan_describe(plan, plan->scene, &desc, err);
    if (!status && report) status = spim_desc_guard_sources(&desc, report, err);
    if (!status && spim_video_is_named(plan->params.output))
        status = spim_desc_guard_sources(&desc, plan->params.output, err);
    spim_desc_clear(&desc);
    return status;
}

static spim_status produce(production *self, const spim_scene *scene, spim_error *err)
{
    spim_movie_plan *plan = &self->plan;
    SPIM_TRY(SPIM_IN_ERROR_SCOPE(check_output(self, scene, err), err));
    SPIM_TRY(spim_movie_plan_begin(plan, scene, err));
    SPIM_TRY(SPIM_IN_ERROR_SCOPE(guard_inputs(plan, err), err));
    if (plan->params.shard >= plan->frames) return SPIM_OK;
    self->own = spim_ceil_div(plan->frames - plan->params.shard, plan->params.shards);
    if (spim_video_is_named(plan->params.output)) {
        SPIM_TRY(open_video(self, err)); /* ffmpeg starts up while the data loads */
    } else {
        self->files.plan = plan;
        SPIM_TRY(spim_frame_files_check(&self->files, err));
        SPIM_TRY(spim_frame_files_start(&self->files, &self->writers, err));
    }
    self->resumption = (spim_resumption){plan, &self->files.names};
    if (plan->params.resume) SPIM_TRY(spim_resume_begin(&self->resumption, err));
    SPIM_TRY(spim_movie_plan_choose_windows(plan, err));
    SPIM_TRY(shoot(self, err));
    return plan->params.report ? spim_output_publish(&self->report, err) : SPIM_OK;
}

spim_status spim_render_movie(spim_renderer *renderer, const spim_scene *scene,
                              const spim_movie_params *params, spim_error *err)
{
    SPIM_REQUIRE(renderer, err);
    SPIM_REQUIRE(scene, err);
    production self = {.plan.renderer = renderer};
    SPIM_TRY(spim_params_read(&self.plan.params, sizeof self.plan.params, params, err));
    spim_status status = produce(&self, scene, err);
    spim_renderer_prefetch(renderer, NULL, 0); /* the caller may free its voxels now */
    spim_video_close(self.video);
    spim_work_queue_destroy(self.writers);
    spim_output_close(&self.report);
    empty_reel(&self);
    spim_movie_plan_clear(&self.plan);
    return status;
}

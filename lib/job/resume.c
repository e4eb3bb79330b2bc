#include "job/resume.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/error_scope.h"
#include "formats/png.h"
#include "job/frame_link.h"
#include "render/renderer.h"
#include "scene/scene_json.h"
#include "source/files.h"

static char *take_in_path(const char *path, void *latest)
{
    spim_change_of_file(latest, path);
    return spim_text_copy(path);
}

static spim_status find_change(spim_resumption *self, spim_error *err)
{
    const spim_movie_plan *plan = self->plan;
    const spim_progress progress = spim_movie_plan_progress(plan, "resuming");
    spim_render_desc desc;
    spim_status status = spim_movie_plan_describe(plan, plan->scene, &desc, err);
    for (int i = 0; !status && spim_desc_source(&desc, i); i++)
        status = spim_source_last_change(spim_desc_source(&desc, i), &self->inputs, progress, err);
    spim_desc_clear(&desc);
    return status ? status : spim_scene_visit_paths(plan->scene, take_in_path, &self->inputs, err);
}

spim_status spim_resume_begin(spim_resumption *self, spim_error *err)
{
    return SPIM_IN_ERROR_SCOPE(find_change(self, err), err);
}

/* Spells the scene as a rendered frame does: with its resolution, and each channel's window. */
static bool resolve(const spim_movie_plan *plan, spim_scene *scene, const spim_scene *stored)
{
    static const spim_option_id resolution[] = {SPIM_OPT_REDUCE, SPIM_OPT_LEVEL};
    for (int i = 0; i < SPIM_COUNT(resolution); i++)
        if ((plan->sample || !spim_scene_has(scene, resolution[i])) &&
            spim_scene_take(scene, plan->sample ? plan->sample : stored, resolution[i], NULL))
            return false;

    spim_render_desc desc;
    double windows[SPIM_MAX_SHOWN][2];
    bool resolved = !spim_movie_plan_describe(plan, scene, &desc, NULL);
    for (int c = 0; c < desc.data_count && resolved; c++)
        for (int end = 0; end < 2; end++) windows[c][end] = desc.channels[c].window[end].number;
    resolved = resolved && !spim_scene_set_numbers(scene, "window", windows[0],
                                                   2 * (size_t)desc.data_count, NULL);
    spim_desc_clear(&desc);
    return resolved;
}

/* Arrays in memory all have one name, so it proves nothing. */
static bool has_named_inputs(const spim_scene *scene)
{
    for (int i = 0; i < scene->input_count; i++)
        if (strcmp(scene->inputs[i].path, SPIM_ARRAY_PATH) == 0) return false;
    for (int id = 0; id < SPIM_OPT_COUNT; id++)
        if (scene->tables[id]) return false;
    const char *labels = spim_scene_text(scene, SPIM_OPT_LABELS);
    return !labels || strcmp(labels, SPIM_ARRAY_PATH) != 0;
}

static bool holds_scene(const spim_movie_plan *plan, const char *path, const spim_scene *scene)
{
    char *found = NULL, *expected = NULL;
    spim_file *file = NULL;
    spim_scene *stored = NULL, *resolved = NULL;
    bool holds = has_named_inputs(scene) && !spim_file_open(path, &file, NULL) &&
                 spim_png_is_whole(file) && !spim_png_read_scene(file, &found, NULL) &&
                 !spim_scene_from_json(found, NULL, &stored, NULL) &&
                 !spim_scene_copy(scene, &resolved, NULL) && resolve(plan, resolved, stored) &&
                 !spim_scene_json_for(resolved, path, &expected, NULL) &&
                 strcmp(found, expected) == 0;
    spim_scene_destroy(resolved);
    spim_scene_destroy(stored);
    spim_file_close(file);
    free(expected);
    free(found);
    return holds;
}

static bool has_link(const spim_movie_plan *plan, int64_t frame, const char *path)
{
    spim_frame_link found, expected;
    return !spim_frame_link_read(path, &found, NULL) &&
           !spim_frame_link_make(plan, frame, path, &expected, NULL) &&
           memcmp(&found, &expected, sizeof found) == 0;
}

bool spim_resume_keeps(spim_resumption *self, int64_t frame, const spim_scene *scene)
{
    char *path = spim_frame_name(self->names, frame);
    const bool is_alike =
        path && holds_scene(self->plan, path, scene) && has_link(self->plan, frame, path);
    const bool keeps = is_alike && spim_is_written_after(path, &self->inputs);
    self->kept += keeps;
    self->outdated += is_alike && !keeps;
    free(path);
    return keeps;
}

void spim_resume_announce(const spim_resumption *self, int64_t frames)
{
    spim_logger *logger = &self->plan->renderer->logger;
    if (self->outdated)
        spim_log(logger, SPIM_LOG_WARNING,
                 "'%s' has changed since %" PRId64 " of %" PRId64
                 " frames were written, so they are rendered again",
                 self->inputs.path.text, self->outdated, frames);
    if (self->kept)
        spim_log(logger, SPIM_LOG_NOTE,
                 "kept %" PRId64 " of %" PRId64 " frames, which hold the same scene", self->kept,
                 frames);
}

/* A picture of each input, all through the same windows. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/abi.h"
#include "base/error_scope.h"
#include "base/text.h"
#include "job/still.h"
#include "os/names.h"
#include "os/path.h"
#include "render/render.h"
#include "scene/scene.h"

static const char placeholder[] = "{name}";

typedef struct {
    int channels;        /* 0 unless its windows were measured */
    spim_error *failure; /* or NULL */
} outcome;

typedef struct {
    spim_renderer *renderer;
    spim_outputs patterns;
    spim_scene *scene; /* with one input at a time */
    spim_names inputs;
    outcome *outcomes;
    double windows[SPIM_MAX_SHOWN][2];
    int channels, last_channels; /* the most of any input, and those of the one last measured */
    spim_progress progress;      /* of the present input */
} batch;

static spim_status list_inputs(batch *self, const spim_scene *scene, spim_error *err)
{
    for (int i = 0; i < scene->input_count; i++) {
        const char *path = scene->inputs[i].path;
        int64_t before = self->inputs.count;
        if (scene->inputs[i].source)
            return spim_fail(err, SPIM_ERR_ARGUMENT,
                             "a batch takes paths, and '%s' is open already", path);
        if (!spim_path_exists(path)) SPIM_TRY(spim_names_matching(&self->inputs, path, err));
        if (self->inputs.count == before) SPIM_TRY(spim_names_add(&self->inputs, path, err));
    }
    if (!self->inputs.count) return spim_fail(err, SPIM_ERR_ARGUMENT, "the batch has no input");
    self->outcomes = calloc((size_t)self->inputs.count, sizeof *self->outcomes);
    return self->outcomes ? SPIM_OK : spim_fail_memory(err, "a batch");
}

/* The pattern, with the input's name less its extension for each placeholder. NULL if memory runs
 * out. */
static char *output_for(const char *pattern, const char *input)
{
    char *path = spim_path_trimmed(input);
    if (!path) return NULL;
    const char *name = spim_path_name(path);
    for (int pass = 0; pass < 2; pass++) {
        char *dot = strrchr(name, '.');
        if (dot && dot > name && (!pass || spim_same_word(dot, ".ome"))) *dot = '\0';
    }
    int length = (int)strlen(name) - spim_path_ends_with(name, ":");
    spim_builder output = {0};
    for (const char *mark; (mark = strstr(pattern, placeholder));
         pattern = mark + strlen(placeholder))
        spim_builder_add(&output, "%.*s%.*s", (int)(mark - pattern), pattern, length, name);
    spim_builder_add(&output, "%s", pattern);
    free(path);
    return spim_builder_finish(&output);
}

/* `paths` comes to own the texts of `outputs`. */
static spim_status outputs_for(batch *self, const char *input, spim_outputs *outputs,
                               spim_names *paths, spim_error *err)
{
    *outputs = self->patterns;
    for (int kind = 0; kind < SPIM_OUTPUT_KINDS; kind++) {
        const char **slot = spim_outputs_path(outputs, kind);
        if (!*slot) continue;
        if (!strstr(*slot, placeholder))
            return spim_fail(err, SPIM_ERR_ARGUMENT,
                             "'%s' would be the same file for every input; put %s in it, as in "
                             "'out/%s.png'",
                             *slot, placeholder, placeholder);
        char *path = output_for(*slot, input);
        spim_status status =
            path ? spim_names_add(paths, path, err) : spim_fail_memory(err, "a path");
        free(path);
        if (status) return status;
        *slot = paths->items[paths->count - 1];
    }
    return SPIM_OK;
}

static spim_status refuse_repeats(spim_names *paths, spim_error *err)
{
    for (int64_t i = 0; i < paths->count; i++) {
        char *absolute = spim_path_absolute(paths->items[i]);
        if (!absolute) return spim_fail_memory(err, "a path");
        free(paths->items[i]);
        paths->items[i] = absolute;
    }
    spim_names_sort(paths);
    for (int64_t i = 1; i < paths->count; i++)
        if (strcmp(paths->items[i - 1], paths->items[i]) == 0)
            return spim_fail(err, SPIM_ERR_ARGUMENT,
                             "'%s' would be replaced: it is an input, or the output of two inputs "
                             "with one name; choose other output names",
                             paths->items[i]);
    return SPIM_OK;
}

static spim_status check_outputs(batch *self, spim_error *err)
{
    spim_names paths = {0};
    spim_status status = spim_outputs_check_names(self->scene, &self->patterns, err);
    for (int64_t i = 0; i < self->inputs.count && !status; i++) {
        status = outputs_for(self, self->inputs.items[i], &(spim_outputs){0}, &paths, err);
        if (!status) status = spim_names_add(&paths, self->inputs.items[i], err);
    }
    if (!status) status = refuse_repeats(&paths, err);
    spim_names_clear(&paths);
    return status;
}

/* The tasks within an input are too short to show. */
static bool forward_progress(void *user, const char *task, double fraction)
{
    (void)task;
    (void)fraction;
    return !spim_progress_report(((batch *)user)->progress, 0, NULL);
}

static spim_status widen_windows(void *user, size_t index, const spim_scene *settled,
                                 spim_error *err)
{
    (void)index, (void)err;
    batch *self = user;
    self->last_channels = settled->values[SPIM_OPT_WINDOW].count / 2;
    for (int c = 0; c < self->last_channels; c++) {
        const double low = spim_scene_number(settled, SPIM_OPT_WINDOW, 2 * c),
                     high = spim_scene_number(settled, SPIM_OPT_WINDOW, 2 * c + 1);
        const bool is_first = c >= self->channels;
        self->windows[c][0] = is_first ? low : fmin(low, self->windows[c][0]);
        self->windows[c][1] = is_first ? high : fmax(high, self->windows[c][1]);
    }
    self->channels = (int)spim_max(self->channels, self->last_channels);
    return SPIM_OK;
}

static spim_status measure(batch *self, int64_t index, spim_error *err)
{
    const spim_scene *scene = self->scene;
    SPIM_TRY(
        spim_render_settle(self->renderer, &scene, 1,
                           SPIM_RENDER_PARAMS(.progress = forward_progress, .progress_user = self),
                           widen_windows, self, err));
    self->outcomes[index].channels = self->last_channels;
    return SPIM_OK;
}

static spim_status render(batch *self, int64_t index, spim_error *err)
{
    size_t channels = (size_t)self->outcomes[index].channels;
    if (channels)
        SPIM_TRY(
            spim_scene_set_numbers(self->scene, "window", self->windows[0], 2 * channels, err));
    spim_names paths = {0};
    spim_outputs outputs;
    spim_status status = outputs_for(self, self->inputs.items[index], &outputs, &paths, err);
    outputs.progress = forward_progress;
    outputs.progress_user = self;
    for (int64_t i = 0; i < paths.count && !status; i++)
        status = spim_output_make_folder(paths.items[i], err);
    if (!status) status = spim_render_to_files(self->renderer, self->scene, &outputs, err);
    spim_names_clear(&paths);
    return status;
}

/* Runs a step on the inputs that have not failed. Only what would fail them all ends it. */
static spim_status for_each(batch *self, const char *task,
                            spim_status (*step)(batch *, int64_t, spim_error *), spim_error *err)
{
    spim_progress whole =
        spim_progress_begin(self->patterns.progress, self->patterns.progress_user, task);
    for (int64_t i = 0; i < self->inputs.count; i++) {
        if (self->outcomes[i].failure) continue;
        self->progress = spim_progress_share(whole, i, self->inputs.count);
        SPIM_TRY(spim_progress_report(self->progress, 0, err));
        spim_scene_clear_inputs(self->scene);
        SPIM_TRY(spim_scene_add_path(self->scene, self->inputs.items[i], err));
        spim_error problem;
        spim_status status = step(self, i, &problem);
        if (status == SPIM_ERR_CANCELLED || status == SPIM_ERR_DEVICE ||
            (status && self->renderer->has_lost_team))
            return spim_fail(err, status, "%s", problem.message);
        if (!status) continue;
        if (!strstr(problem.message, self->inputs.items[i]))
            spim_error_wrap(&problem, status, "'%s'", self->inputs.items[i]);
        self->outcomes[i].failure = malloc(sizeof problem);
        if (!self->outcomes[i].failure) return spim_fail_memory(err, "a message");
        *self->outcomes[i].failure = problem;
    }
    return SPIM_OK;
}

static spim_status share_windows(batch *self, spim_error *err)
{
    if (spim_value_is_numeric(&self->scene->values[SPIM_OPT_WINDOW])) return SPIM_OK;
    SPIM_TRY(for_each(self, "measuring", measure, err));
    if (!self->channels) return SPIM_OK;
    char *text;
    SPIM_TRY(spim_scene_set_numbers(self->scene, "window", self->windows[0],
                                    2 * (size_t)self->channels, err));
    SPIM_TRY(spim_scene_get(self->scene, "window", &text, err));
    spim_log(&self->renderer->logger, SPIM_LOG_NOTE, "all pictures have --window %s", text);
    free(text);
    return SPIM_OK;
}

static spim_status run(batch *self, const spim_scene *scene, spim_error *err)
{
    SPIM_TRY(SPIM_IN_ERROR_SCOPE(list_inputs(self, scene, err), err));
    SPIM_TRY(spim_scene_copy(scene, &self->scene, err));
    SPIM_TRY(SPIM_IN_ERROR_SCOPE(check_outputs(self, err), err));
    SPIM_TRY(share_windows(self, err));
    return for_each(self, "rendering", render, err);
}

spim_status spim_render_each(spim_renderer *renderer, const spim_scene *scene,
                             const spim_outputs *outputs, spim_failure_fn failed, void *user,
                             spim_error *err)
{
    SPIM_REQUIRE(renderer, err);
    SPIM_REQUIRE(scene, err);
    batch self = {.renderer = renderer};
    SPIM_TRY(spim_params_read(&self.patterns, sizeof self.patterns, outputs, err));
    self.patterns.struct_size = sizeof self.patterns;
    spim_status status = run(&self, scene, err);

    int64_t failures = 0;
    for (int64_t i = 0; self.outcomes && i < self.inputs.count; i++) {
        spim_error *failure = self.outcomes[i].failure;
        if (failure && failed) failed(user, self.inputs.items[i], failure);
        failures += failure != NULL;
        free(failure);
    }
    if (!status && failures)
        status = spim_fail(err, SPIM_ERR_IO, "%" PRId64 " of %" PRId64 " inputs failed", failures,
                           self.inputs.count);
    free(self.outcomes);
    spim_names_clear(&self.inputs);
    spim_scene_destroy(self.scene);
    return status;
}

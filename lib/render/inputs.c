#include "render/inputs.h"

#include <stdlib.h>

#include "scene/open.h"

typedef struct {
    spim_context *ctx;
    const spim_inputs *before;
    spim_inputs now;
} opening;

static uint64_t key_of(const spim_input *input, const spim_open_params *params)
{
    const char *texts[] = {input->path, params->pattern, params->input_axes, params->dataset,
                           params->raw};
    uintptr_t numbers[] = {(uintptr_t)input->source, (uintptr_t)params->series,
                           (uintptr_t)params->level};
    uint64_t key = spim_hash(0, numbers, sizeof numbers);
    for (int i = 0; i < SPIM_COUNT(texts); i++)
        key = texts[i] ? spim_hash(key, texts[i], strlen(texts[i]) + 1) : spim_hash(key, "", 1);
    return key;
}

/* *out is borrowed from self->now. */
static spim_status open_one(opening *self, const spim_input *input, const spim_open_params *params,
                            spim_source **out, spim_error *err)
{
    spim_inputs *now = &self->now;
    spim_opened *grown = realloc(now->opened, (size_t)(now->opened_count + 1) * sizeof *grown);
    if (!grown) return spim_fail_memory(err, "an input");
    now->opened = grown;

    spim_opened entry = {.key = key_of(input, params)};
    for (int i = 0; i < self->before->opened_count && !entry.source; i++)
        if (self->before->opened[i].key == entry.key)
            entry.source = spim_source_hold(self->before->opened[i].source);
    if (!entry.source) SPIM_TRY(spim_input_open(self->ctx, input, params, &entry.source, err));
    now->opened[now->opened_count++] = entry;
    *out = entry.source;
    return SPIM_OK;
}

static spim_status open_all(opening *self, const spim_scene *scene, spim_progress progress,
                            spim_error *err)
{
    spim_sources *shown = &self->now.shown;
    spim_open_params params = spim_scene_open_params(scene);
    spim_source *first;
    SPIM_TRY(open_one(self, scene->inputs, &params, &first, err));
    shown->series = spim_scene_shows_all_series(scene) ? first->info.series_count : 1;
    shown->at = calloc((size_t)shown->series * (size_t)scene->input_count, sizeof(void *));
    if (!shown->at) return spim_fail_memory(err, "the inputs");

    shown->at[0] = first;
    for (int i = 1; i < shown->series * scene->input_count; i++) {
        SPIM_TRY(
            spim_progress_report(progress, i / (double)(shown->series * scene->input_count), err));
        if (shown->series > 1) params.series = i / scene->input_count;
        SPIM_TRY(
            open_one(self, &scene->inputs[i % scene->input_count], &params, &shown->at[i], err));
    }
    spim_input labels = {.path = (char *)spim_scene_text(scene, SPIM_OPT_LABELS)};
    return labels.path ? open_one(self, &labels, SPIM_OPEN_PARAMS(), &shown->labels, err) : SPIM_OK;
}

spim_status spim_inputs_update(spim_inputs *inputs, spim_context *ctx, const spim_scene *scene,
                               spim_progress progress, spim_error *err)
{
    if (!scene->input_count)
        return spim_fail(err, SPIM_ERR_ARGUMENT, "the scene has no input; give a file, or demo:");
    opening self = {.ctx = ctx, .before = inputs};
    spim_status status = open_all(&self, scene, progress, err);
    spim_inputs_clear(status ? &self.now : inputs);
    if (!status) *inputs = self.now;
    return status;
}

void spim_inputs_clear(spim_inputs *inputs)
{
    for (int i = 0; i < inputs->opened_count; i++) spim_source_destroy(inputs->opened[i].source);
    free(inputs->opened);
    free(inputs->shown.at);
    *inputs = (spim_inputs){0};
}

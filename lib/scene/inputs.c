#include "scene/inputs.h"

#include <stdlib.h>

#include "filter/pipeline.h"
#include "formats/format.h"
#include "scene/clock.h"
#include "scene/open.h"

typedef struct {
    spim_context *ctx;
    const spim_scene *scene;
    const spim_inputs *before;
    spim_inputs now;
    bool is_edit; /* some data was open already, so a user is trying things out */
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

/* Adds an entry, whose source is that of the last frame, or else still to be made. */
static spim_status enter(opening *self, uint64_t key, spim_source ***place, spim_error *err)
{
    spim_inputs *now = &self->now;
    spim_opened *grown = realloc(now->opened, (size_t)(now->opened_count + 1) * sizeof *grown);
    if (!grown) return spim_fail_memory(err, "an input");
    now->opened = grown;

    spim_opened *entry = &now->opened[now->opened_count++];
    *entry = (spim_opened){.key = key};
    for (int i = 0; i < self->before->opened_count && !entry->source; i++)
        if (self->before->opened[i].key == key)
            entry->source = spim_source_hold(self->before->opened[i].source);
    *place = &entry->source;
    return SPIM_OK;
}

/* *out is borrowed from self->now. `sibling` is another series of the input, or NULL. */
static spim_status open_one(opening *self, const spim_input *input, const spim_open_params *params,
                            const spim_source *sibling, spim_source **out, spim_error *err)
{
    spim_source **source;
    SPIM_TRY(enter(self, key_of(input, params), &source, err));
    self->is_edit |= *source != NULL;
    if (!*source && sibling && sibling->container && !input->source)
        SPIM_TRY(spim_source_open_beside(self->ctx, sibling, params->series, params->level, source,
                                         err));
    if (!*source) SPIM_TRY(spim_input_open(self->ctx, self->scene, input, params, source, err));
    *out = *source;
    return SPIM_OK;
}

/* A source that is held keeps its address to itself. */
static uint64_t key_after(uint64_t key, const spim_source *source)
{
    const uintptr_t address = (uintptr_t)source;
    return spim_hash(key, &address, sizeof address);
}

/* Each beginning of the pipeline is an entry, so those before a changed step live on, and with
 * them what they have kept on the device. `inputs` are those of one series. */
static spim_status filter_one(opening *self, const spim_scene *scene, spim_source *const *inputs,
                              int index, spim_source **out, spim_error *err)
{
    const spim_value *steps = &scene->values[SPIM_OPT_FILTER];
    const spim_value *size = &scene->values[SPIM_OPT_VOXEL_SIZE];
    const int facts[] = {index, scene->code_forbidden, spim_scene_places_separately(scene),
                         spim_scene_yields(scene, SPIM_OPT_VOXEL_SIZE)};
    uint64_t key = spim_hash(0, facts, sizeof facts);
    for (int i = 0; i < scene->input_count; i++) key = key_after(key, inputs[i]);
    for (int i = 0; i < size->count; i++)
        key = spim_hash(key, &size->atoms[i].number, sizeof(double));

    spim_source **source;
    SPIM_TRY(enter(self, key, &source, err));
    if (!*source) SPIM_TRY(spim_scene_begin_steps(self->ctx, scene, inputs, index, source, err));
    *out = *source;
    spim_pipeline_keep(*out, SPIM_KEEP_CHEAP_RESULTS);
    for (int step = 0; step < steps->count; step++) {
        key = spim_hash(key, steps->atoms[step].word, strlen(steps->atoms[step].word) + 1);
        SPIM_TRY(enter(self, key, &source, err));
        if (!*source && self->is_edit) spim_pipeline_keep(*out, SPIM_KEEP_ALL_RESULTS);
        if (!*source) SPIM_TRY(spim_scene_add_step(scene, step, inputs, index, *out, source, err));
        *out = *source;
    }
    return SPIM_OK;
}

static spim_status filter_all(opening *self, const spim_scene *scene, spim_error *err)
{
    spim_sources *shown = &self->now.shown;
    const size_t count = (size_t)scene->input_count;
    for (spim_source **series = shown->at; series < shown->at + (size_t)shown->series * count;
         series += count) {
        spim_source *inputs[SPIM_MAX_SHOWN];
        memcpy(inputs, series, count * sizeof(void *));
        for (int i = 0; i < scene->input_count; i++)
            SPIM_TRY(filter_one(self, scene, inputs, i, &series[i], err));
    }
    if (!shown->labels) return SPIM_OK;

    /* The last entry's key covers all inputs and steps. */
    spim_source **labels;
    uint64_t key = self->now.opened[self->now.opened_count - 1].key;
    SPIM_TRY(enter(self, key_after(key, shown->labels), &labels, err));
    if (!*labels) SPIM_TRY(spim_labels_align(shown->at[0], shown->labels, labels, err));
    shown->labels = *labels;
    return SPIM_OK;
}

static spim_status open_all(opening *self, const spim_scene *scene, spim_progress progress,
                            spim_error *err)
{
    spim_sources *shown = &self->now.shown;
    spim_open_params params = spim_scene_open_params(scene);
    spim_source *first;
    SPIM_TRY(open_one(self, scene->inputs, &params, NULL, &first, err));
    shown->series = spim_scene_shows_all_series(scene) ? first->info.series_count : 1;
    shown->at = calloc((size_t)shown->series * (size_t)scene->input_count, sizeof(void *));
    if (!shown->at) return spim_fail_memory(err, "the inputs");

    shown->at[0] = first;
    for (int i = 1; i < shown->series * scene->input_count; i++) {
        SPIM_TRY(
            spim_progress_report(progress, i / (double)(shown->series * scene->input_count), err));
        if (shown->series > 1) params.series = i / scene->input_count;
        int input = i % scene->input_count;
        SPIM_TRY(
            open_one(self, &scene->inputs[input], &params, shown->at[input], &shown->at[i], err));
    }
    spim_input labels = {(char *)spim_scene_text(scene, SPIM_OPT_LABELS), scene->labels};
    return labels.path ? open_one(self, &labels, SPIM_OPEN_PARAMS(), NULL, &shown->labels, err)
                       : SPIM_OK;
}

spim_status spim_inputs_update(spim_inputs *inputs, spim_context *ctx, const spim_scene *scene,
                               spim_progress progress, spim_error *err)
{
    if (!scene->input_count)
        return spim_fail(err, SPIM_ERR_ARGUMENT, "the scene has no input; give a file, or demo:");
    opening self = {.ctx = ctx, .scene = scene, .before = inputs};
    spim_status status = open_all(&self, scene, progress, err);
    if (!status && spim_scene_has(scene, SPIM_OPT_FILTER)) status = filter_all(&self, scene, err);
    if (!status) self.now.lead = spim_clock_lead(scene, &self.now.shown);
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

#include "scene/inputs.h"

#include <stdlib.h>

#include "compute/context.h"
#include "filter/pipeline.h"
#include "filter/step.h"
#include "formats/format.h"
#include "scene/clock.h"
#include "scene/open.h"

typedef struct {
    spim_context *ctx;
    const spim_scene *scene;
    const spim_inputs *before;
    spim_inputs now;
    bool is_edit;               /* some data was open already, so a user is trying things out */
    spim_source *const *firsts; /* NULL for a picture; see spim_inputs_open_fused */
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
    /* Mostly it has the place that it had. */
    for (int i = 0, count = self->before->opened_count; i < count && !entry->source; i++) {
        const spim_opened *known = &self->before->opened[(now->opened_count - 1 + i) % count];
        if (known->key == key) entry->source = spim_source_hold(known->source);
    }
    *place = &entry->source;
    return SPIM_OK;
}

/* *out is borrowed from self->now. `sibling` is another series of the input, or NULL. */
static spim_status open_one(opening *self, const spim_input *input, const spim_open_params *params,
                            const spim_source *sibling, spim_source **out, spim_error *err)
{
    spim_source **source;
    SPIM_TRY(enter(self, key_of(input, params), &source, err));
    self->is_edit |= *source && !self->firsts;
    if (!*source && self->firsts && !sibling)
        *source = spim_source_hold(self->firsts[input - self->scene->inputs]);
    if (!*source && sibling)
        SPIM_TRY(spim_source_open_beside(self->ctx, sibling, params->series, params->level, source,
                                         err));
    if (!*source) SPIM_TRY(spim_input_open(self->ctx, self->scene, input, params, source, err));
    *out = *source;
    return SPIM_OK;
}

/* Each beginning of the pipeline is an entry, so those before a changed step live on, and with
 * them what they have kept on the device. `inputs` are those of one series, or the fused ones. */
static spim_status filter_one(opening *self, const int range[2], spim_source *const *inputs,
                              int index, spim_source **out, spim_error *err)
{
    const spim_scene *scene = self->scene;
    const spim_value *steps = &scene->values[SPIM_OPT_FILTER];
    const spim_value *size = &scene->values[SPIM_OPT_VOXEL_SIZE];
    const int facts[] = {index, range[0], scene->code_forbidden,
                         spim_scene_places_separately(scene),
                         spim_scene_yields(scene, SPIM_OPT_VOXEL_SIZE)};
    uint64_t key = spim_hash(0, facts, sizeof facts);
    for (int i = 0; i < scene->input_count; i++) key = spim_source_hash(key, inputs[i]);
    for (int i = 0; i < size->count; i++)
        key = spim_hash(key, &size->atoms[i].number, sizeof(double));

    spim_source **source;
    SPIM_TRY(enter(self, key, &source, err));
    if (!*source) SPIM_TRY(spim_scene_begin_steps(self->ctx, scene, inputs, index, source, err));
    *out = *source;
    if (!self->firsts) spim_pipeline_keep(*out, SPIM_KEEP_CHEAP_RESULTS);
    for (int step = range[0]; step < range[1]; step++) {
        key = spim_hash(key, steps->atoms[step].word, strlen(steps->atoms[step].word) + 1);
        const spim_deskew scan = spim_scene_scan_for(scene, step);
        key = spim_hash(key, (double[]){scan.angle, scan.axis, scan.step, scan.spacing},
                        4 * sizeof(double));
        SPIM_TRY(enter(self, key, &source, err));
        if (!*source && self->is_edit) spim_pipeline_keep(*out, SPIM_KEEP_ALL_RESULTS);
        if (!*source) SPIM_TRY(spim_scene_add_step(scene, step, inputs, index, *out, source, err));
        *out = *source;
    }
    return SPIM_OK;
}

/* Applies the steps from range[0] up to range[1]. */
static spim_status filter_all(opening *self, const int range[2], spim_error *err)
{
    spim_sources *shown = &self->now.shown;
    const int count = self->scene->input_count;
    for (int series = 0; series < shown->series && range[0] < range[1]; series++) {
        spim_source *inputs[SPIM_MAX_SHOWN], **own = shown->at + (ptrdiff_t)series * count;
        memcpy(inputs, own, (size_t)count * sizeof(void *));
        for (int i = 0; i < count; i++) SPIM_TRY(filter_one(self, range, inputs, i, &own[i], err));
    }
    return SPIM_OK;
}

/* The fused volumes take the place of the series. */
static spim_status fuse_all(opening *self, spim_error *err)
{
    spim_sources *shown = &self->now.shown;
    spim_source *fused[SPIM_MAX_SHOWN];
    for (int i = 0; i < self->scene->input_count; i++) {
        spim_source **source;
        SPIM_TRY(spim_fuse_tiles(self->scene, shown, i, &fused[i], err));
        const spim_status status = enter(self, spim_source_hash(0, fused[i]), &source, err);
        const bool is_new = !status && !*source;
        if (is_new) *source = fused[i];
        if (!is_new) spim_source_destroy(fused[i]);
        SPIM_TRY(status);
        if (is_new && !i)
            spim_placement_explain(self->scene, &(spim_sources){shown->at, shown->series}, NULL,
                                   &self->ctx->logger);
    }
    memcpy(shown->at, fused, (size_t)self->scene->input_count * sizeof(void *));
    shown->series = 1;
    return SPIM_OK;
}

/* Steps that speak of the camera's frames take each tile, and so do all before them. */
static int steps_of_tiles(const spim_scene *scene)
{
    const spim_value *steps = &scene->values[SPIM_OPT_FILTER];
    int count = steps->count;
    while (count && !spim_scene_places_separately(scene) &&
           !(((const spim_filter_row *)spim_filter_find(steps->atoms[count - 1].word))->traits &
             SPIM_TAKES_TILES))
        count--;
    return count;
}

static spim_status filter_and_fuse(opening *self, spim_error *err)
{
    spim_sources *shown = &self->now.shown;
    const int count = self->scene->values[SPIM_OPT_FILTER].count,
              before = self->firsts || shown->series > 1 ? steps_of_tiles(self->scene) : count;
    SPIM_TRY(filter_all(self, (const int[]){0, before}, err));
    if (self->firsts || before < count) SPIM_TRY(fuse_all(self, err));
    SPIM_TRY(filter_all(self, (const int[]){before, count}, err));
    if (!count || !shown->labels) return SPIM_OK;

    /* The last entry's key covers all inputs and steps. */
    spim_source **labels;
    uint64_t key = self->now.opened[self->now.opened_count - 1].key;
    SPIM_TRY(enter(self, spim_source_hash(key, shown->labels), &labels, err));
    if (!*labels) SPIM_TRY(spim_labels_align(shown->at[0], shown->labels, labels, err));
    shown->labels = *labels;
    return SPIM_OK;
}

static spim_status open_all(opening *self, spim_progress progress, spim_error *err)
{
    const spim_scene *scene = self->scene;
    const int count = scene->input_count;
    if (count < 1)
        return spim_fail(err, SPIM_ERR_ARGUMENT, "the scene has no input; give a file, or demo:");
    spim_sources *shown = &self->now.shown;
    spim_open_params params = spim_scene_open_params(scene);
    spim_source *firsts[SPIM_MAX_SHOWN];
    shown->series = 1;
    for (int i = 0; i < count; i++) {
        SPIM_TRY(spim_progress_report(progress, 0, err));
        SPIM_TRY(open_one(self, &scene->inputs[i], &params, NULL, &firsts[i], err));
        shown->series = (int)spim_max(shown->series, spim_scene_series_count(scene, i, firsts[i]));
    }
    const int shifts = scene->values[SPIM_OPT_TILE_SHIFTS].count / 3;
    if (shifts && shown->series > 1 && shifts != shown->series)
        return spim_fail(
            err, SPIM_ERR_ARGUMENT,
            "option 'tile-shifts' has %d triples for the %d tiles of '%s'; give one for "
            "each, or 'auto' for none",
            shifts, shown->series, firsts[0]->name);
    shown->at = calloc((size_t)shown->series * (size_t)count, sizeof(void *));
    if (!shown->at) return spim_fail_memory(err, "the inputs");
    for (params.series = 0; params.series < shown->series; params.series++)
        for (int i = 0; i < count; i++) {
            spim_source **own = &shown->at[params.series * count + i];
            *own = firsts[i];
            if (!params.series || spim_scene_series_count(scene, i, firsts[i]) == 1) continue;
            SPIM_TRY(spim_progress_report(progress, params.series / (double)shown->series, err));
            SPIM_TRY(open_one(self, &scene->inputs[i], &params, firsts[i], own, err));
        }
    spim_input labels = {(char *)spim_scene_text(scene, SPIM_OPT_LABELS), scene->labels};
    return labels.path && !self->firsts
               ? open_one(self, &labels, SPIM_OPEN_PARAMS(), NULL, &shown->labels, err)
               : SPIM_OK;
}

static bool is_open(void *user, const spim_source *source)
{
    const spim_inputs *inputs = user;
    for (int i = 0; i < inputs->opened_count; i++)
        if (inputs->opened[i].source == source) return true;
    return false;
}

spim_status spim_inputs_update(spim_inputs *inputs, spim_context *ctx, const spim_scene *scene,
                               spim_progress progress, spim_error *err)
{

    inputs->fusions.logger = &ctx->logger;
    opening self = {ctx, scene, inputs};
    self.now.shown.fusions = &inputs->fusions;
    spim_status status = open_all(&self, progress, err);
    if (!status) status = filter_and_fuse(&self, err);
    if (!status) self.now.lead = spim_clock_lead(scene, &self.now.shown);
    spim_fusions_prune(&inputs->fusions, is_open, status ? inputs : &self.now);
    if (!status) {
        self.now.fusions = inputs->fusions;
        inputs->fusions.count = 0;
    }
    spim_inputs_clear(status ? &self.now : inputs);
    if (!status) *inputs = self.now;
    return status;
}

spim_status spim_inputs_open_tiles(spim_inputs *tiles, spim_context *ctx, const spim_scene *scene,
                                   spim_source *const *firsts, spim_progress progress,
                                   spim_error *err)
{
    opening self = {ctx, scene, &(spim_inputs){.opened = NULL}, .firsts = firsts};
    spim_status status = open_all(&self, progress, err);
    if (!status) status = filter_all(&self, (const int[]){0, steps_of_tiles(scene)}, err);
    *tiles = self.now;
    return status;
}

spim_status spim_inputs_open_fused(const spim_inputs *tiles, spim_context *ctx,
                                   const spim_scene *scene, spim_source *const *firsts, int index,
                                   spim_source **out, spim_error *err)
{
    opening self = {ctx, scene, tiles, .firsts = firsts};
    self.now.fusions.logger = &ctx->logger;
    self.now.shown.fusions = &self.now.fusions;
    spim_status status = open_all(&self, (spim_progress){0}, err);
    if (!status) status = filter_and_fuse(&self, err);
    *out = status ? NULL : spim_source_hold(self.now.shown.at[index]);
    spim_inputs_clear(&self.now);
    return status;
}

void spim_inputs_clear(spim_inputs *inputs)
{
    spim_fusions_prune(&inputs->fusions, NULL, NULL);
    for (int i = 0; i < inputs->opened_count; i++) spim_source_destroy(inputs->opened[i].source);
    free(inputs->opened);
    free(inputs->shown.at);
    *inputs = (spim_inputs){0};
}

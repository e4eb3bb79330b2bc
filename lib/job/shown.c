#include "job/shown.h"

#include <stdlib.h>

#include "compute/context.h"
#include "filter/channels.h"
#include "filter/pipeline.h"
#include "math/deskew.h"
#include "scene/camera.h"
#include "scene/open.h"

/* One input, as far as it is on show. */
typedef struct {
    spim_source *source;
    int index;
    bool *chosen;
    int64_t first_channel, chosen_count;
    spim_affine world_from_voxel;
    spim_box box;
} part;

static part part_of(spim_showing *self, int index)
{
    part one = {self->inputs[index], index};
    for (int i = 0; i < index; i++) one.first_channel += self->inputs[i]->info.shape.c;
    one.chosen = self->chosen + one.first_channel;
    one.world_from_voxel =
        spim_placement(self->scene, &(spim_sources){self->inputs, 1}, index, 0, 0);
    one.box = spim_crop_of(self->scene, &self->world, one.source, &one.world_from_voxel);
    for (int64_t c = 0; c < one.source->info.shape.c && !spim_box_is_empty(one.box); c++)
        one.chosen_count += one.chosen[c];
    return one;
}

static spim_status choose_channels(spim_showing *self, spim_error *err)
{
    const spim_value *named = &self->scene->values[SPIM_OPT_CHANNELS];
    const int count = self->scene->input_count;
    int64_t channels = 0, shown = 0;
    for (int i = 0; i < count; i++) channels += self->inputs[i]->info.shape.c;
    self->chosen = calloc((size_t)channels + 1, sizeof *self->chosen);
    if (!self->chosen) return spim_fail_memory(err, "the channels");
    if (!named->count || (named->count == 1 && spim_same_word(named->atoms->word, "all"))) {
        memset(self->chosen, true, (size_t)channels);
        return SPIM_OK;
    }
    for (int i = 0; i < count; i++)
        for (int word = 0; word < named->count; word++)
            if (spim_channel_choose((const spim_source *const *)self->inputs, count, i,
                                    named->atoms[word].word, part_of(self, i).chosen, err))
                return spim_fail_within(err, SPIM_ERR_ARGUMENT, "option 'channels'");
    for (int64_t c = 0; c < channels; c++) shown += self->chosen[c];
    if (shown < channels)
        spim_log(&self->ctx->logger, SPIM_LOG_NOTE, "taking the %d of %d channels that are on show",
                 (int)shown, (int)channels);
    return SPIM_OK;
}

static spim_status find_cuts(spim_showing *self, spim_error *err)
{
    const spim_scene *scene = self->scene;
    for (int i = 0; i < scene->values[SPIM_OPT_CLIP].count; i += 4)
        self->cuts[self->cut_count++] =
            (spim_half_space){spim_scene_vec(scene, SPIM_OPT_CLIP, i),
                              spim_scene_number(scene, SPIM_OPT_CLIP, i + 3)};
    if (spim_scene_has(scene, SPIM_OPT_SLAB)) {
        spim_camera camera;
        SPIM_TRY(spim_camera_build(scene, &self->world, &self->ctx->logger, &camera, err));
        for (int side = -1; side <= 1; side += 2) {
            const spim_vec normal = spim_vec_scale(camera.forward, side);
            self->cuts[self->cut_count++] =
                (spim_half_space){normal, spim_vec_dot(normal, camera.center) +
                                              0.5 * spim_scene_number(scene, SPIM_OPT_SLAB, 0)};
        }
    }
    if (self->cut_count)
        spim_log(&self->ctx->logger, SPIM_LOG_NOTE,
                 "what the scene's clipping planes or slab hide counts as no data");
    return SPIM_OK;
}

spim_status spim_showing_open(spim_showing *self, spim_error *err)
{
    for (int i = 0; i < spim_max(self->scene->input_count, 1); i++)
        SPIM_TRY(spim_scene_open(self->ctx, self->scene, i, &self->inputs[i], err));
    SPIM_TRY(spim_world_measure(self->scene, &(spim_sources){self->inputs, 1}, &self->world, err));
    SPIM_TRY(choose_channels(self, err));
    return find_cuts(self, err);
}

void spim_showing_close(spim_showing *self)
{
    for (int i = 0; i < self->scene->input_count; i++) spim_source_destroy(self->inputs[i]);
    free(self->chosen);
}

/* These three replace a source that the caller holds. */

static spim_status cut(const spim_showing *self, const spim_affine *world_from_voxel,
                       spim_source **source, spim_error *err)
{
    if (!self->cut_count) return SPIM_OK;
    spim_padding hidden = {0};
    spim_status status = SPIM_OK;
    for (int i = 0; i < self->cut_count && !status; i++) {
        const spim_half_space kept = spim_half_space_before(world_from_voxel, self->cuts[i]);
        /* A centre on the plane is kept. */
        const double margin = 1e-6 * spim_vec_length(kept.normal);
        if (margin == 0 && kept.offset >= 0) continue;
        const spim_half_space rest = {spim_vec_scale(kept.normal, -1), -kept.offset - margin};
        status = spim_padding_add(&hidden, (spim_pad){SPIM_EVERY, SPIM_EVERY, 1, {rest}}, err);
    }
    spim_source *whole = *source;
    *source = NULL;
    if (!status) status = spim_source_add_padding(self->ctx, whole, &hidden, source, err);
    spim_source_destroy(whole);
    free(hidden.pads);
    return status;
}

static spim_status add_step(const spim_showing *self, const char *title, const char *step,
                            spim_source **source, spim_error *err)
{
    spim_source *before;
    spim_status status = spim_pipeline_of(self->ctx, *source, &before, err);
    spim_source_destroy(*source);
    *source = NULL;
    if (!status)
        status = spim_pipeline_add(before, step, &(spim_step_context){.title = title}, source, err);
    spim_source_destroy(before);
    return status;
}

static spim_status pick_channels(const part *one, spim_source **source, spim_error *err)
{
    if (one->chosen_count == one->source->info.shape.c) return SPIM_OK;
    spim_source *all = *source;
    spim_status status = spim_source_pick_channels(all, one->chosen, source, err);
    spim_source_destroy(all);
    return status;
}

/* False for fused tiles too, which are upright already. */
static bool find_deskew(const spim_showing *self, const part *one, spim_deskew *deskew)
{
    return spim_scene_deskew(self->scene, one->source, self->inputs[0], deskew) &&
           spim_placement_skews(self->scene, &(spim_sources){(spim_source **)self->inputs, 1},
                                one->index);
}

static bool states_step(const spim_deskew *deskew)
{
    return !isnan(deskew->step) || !isnan(deskew->spacing);
}

static spim_status shape_part(const spim_showing *self, const part *one, spim_source **source,
                              spim_error *err)
{
    char step[160];
    const int64_t *start = one->box.start, *stop = one->box.stop;
    SPIM_TRY(cut(self, &one->world_from_voxel, source, err));
    spim_format(step, sizeof step, "crop:start=%d,%d,%d:stop=%d,%d,%d", (int)start[0],
                (int)start[1], (int)start[2], (int)stop[0], (int)stop[1], (int)stop[2]);
    if (!spim_box_equal(one->box, spim_source_box(one->source)))
        SPIM_TRY(add_step(self, "option 'crop'", step, source, err));
    spim_deskew deskew;
    /* A skew that the file states is passed on with the raw planes. */
    if (spim_scene_has(self->scene, SPIM_OPT_DESKEW) && find_deskew(self, one, &deskew)) {
        size_t used = spim_format(step, sizeof step, "deskew:angle=%.17g:axis=%c", deskew.angle,
                                  'x' + deskew.axis);
        /* The option's step is that of a pyramid's finest level. */
        if (states_step(&deskew))
            spim_format(step + used, sizeof step - used, ":step=%.17g",
                        one->world_from_voxel.column[2].at[deskew.axis]);
        SPIM_TRY(add_step(self, "option 'deskew'", step, source, err));
    }
    return pick_channels(one, source, err);
}

spim_status spim_showing_volume(spim_showing *self, spim_source **out, spim_error *err)
{
    *out = NULL;
    part only = {0};
    int shown = 0;
    for (int i = 0; i < self->scene->input_count; i++) {
        const part one = part_of(self, i);
        shown += one.chosen_count > 0;
        if (one.chosen_count) only = one;
    }
    if (shown != 1)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "a file takes the channels of one input, but %d are on show; choose those "
                         "of one with --channels, or hide the others",
                         shown);
    *out = spim_source_hold(only.source);
    return shape_part(self, &only, out, err);
}

/* Its data after only the geometry steps. */
static spim_status unfiltered(spim_source *input, spim_source **out, spim_error *err)
{
    if (spim_source_has_steps(input))
        return spim_pipeline_follow(input, spim_pipeline_data(input), false, out, err);
    *out = spim_source_hold(input);
    return SPIM_OK;
}

/* The other inputs on show. The caller destroys their sources, after a failure too. */
static spim_status list_others(spim_showing *self, const part *one, spim_measured_input *others,
                               int *count, spim_error *err)
{
    for (int i = 0; i < self->scene->input_count; i++) {
        const part other = part_of(self, i);
        if (i == one->index || !other.chosen_count) continue;
        others[*count] = (spim_measured_input){
            NULL, other.chosen, other.first_channel,
            spim_affine_between(&other.world_from_voxel, &one->world_from_voxel)};
        SPIM_TRY(unfiltered(other.source, &others[(*count)++].source, err));
    }
    return SPIM_OK;
}

/* `stored` is NULL for the input's own labels. */
static spim_status measure_part(spim_showing *self, const part *one, spim_source *stored,
                                spim_progress progress, spim_object_table **table, spim_error *err)
{
    spim_measure_params params = {.progress = progress.callback, .progress_user = progress.user};
    spim_source *labels = spim_source_hold(stored ? stored : one->source);
    const spim_affine world_from_labels =
        stored
            ? spim_placement(self->scene, &(spim_sources){(spim_source **)self->inputs, 1, stored},
                             SPIM_THE_LABELS, 0, 0)
            : one->world_from_voxel;
    const spim_affine labels_from_voxel =
        spim_affine_between(&world_from_labels, &one->world_from_voxel);
    spim_measured_input *others = calloc((size_t)self->scene->input_count, sizeof *others);
    spim_measure_scope scope = {one->box, one->chosen, one->first_channel,
                                .labels_from_voxel = &labels_from_voxel, .others = others};
    spim_status status = others ? list_others(self, one, others, &scope.other_count, err)
                                : spim_fail_memory(err, "the inputs");
    if (!status && stored) status = unfiltered(one->source, &params.intensities, err);
    spim_deskew deskew;
    const bool is_skewed = find_deskew(self, one, &deskew);
    scope.has_step = is_skewed && states_step(&deskew);
    /* Otherwise the lengths are those that the labels know. */
    if (is_skewed || spim_source_is_calibrated(one->source) || !spim_source_is_calibrated(labels))
        scope.world_from_voxel = &one->world_from_voxel;
    if (!status) status = cut(self, &world_from_labels, &labels, err);
    if (!status) status = spim_measure_into(labels, &params, &scope, table, err);
    for (int i = 0; i < scope.other_count; i++) spim_source_destroy(others[i].source);
    free(others);
    spim_source_destroy(params.intensities);
    spim_source_destroy(labels);
    return status;
}

static spim_status open_labels(const spim_showing *self, spim_source **out, spim_error *err)
{
    const char *path = spim_scene_text(self->scene, SPIM_OPT_LABELS);
    spim_source *file = NULL, *marked = *out = NULL;
    if (!path) return SPIM_OK;
    SPIM_TRY(spim_input_open(self->ctx, self->scene,
                             &(spim_input){(char *)path, self->scene->labels}, NULL, &file, err));
    spim_status status = spim_source_mark_labels(file, &self->ctx->logger, &marked, err);
    if (!status) status = spim_labels_align(self->inputs[0], marked, out, err);
    spim_source_destroy(marked);
    spim_source_destroy(file);
    if (status) return status;

    const spim_sources sources = {(spim_source **)self->inputs, 1, *out};
    if (spim_placement_fit(self->scene, &sources, SPIM_THE_LABELS) == SPIM_FIT_NONE)
        return spim_refuse_unplaced(*out, self->inputs[0], err);
    spim_placement_warn(self->scene, &sources, &self->ctx->logger);
    return SPIM_OK;
}

static bool shows_labels(const part *one)
{
    for (int64_t c = 0; c < one->source->info.shape.c; c++)
        if (one->chosen[c] && one->source->channels[c].is_labels) return true;
    return false;
}

spim_status spim_showing_measure(spim_showing *self, spim_progress progress,
                                 spim_object_table **out, spim_error *err)
{
    *out = NULL;
    spim_source *stored;
    spim_status status = open_labels(self, &stored, err);
    for (int i = 0; i < self->scene->input_count && !status; i++) {
        const part one = part_of(self, i);
        if (one.chosen_count && (stored || shows_labels(&one)))
            status = measure_part(self, &one, stored, progress, out, err);
    }
    spim_source_destroy(stored);
    if (status || *out) return status;
    return spim_fail(err, SPIM_ERR_ARGUMENT,
                     "'%s' shows no labels to measure; end its filters with label, watershed, "
                     "voronoi-otsu or find-spots, or give --labels",
                     self->inputs[0]->name);
}

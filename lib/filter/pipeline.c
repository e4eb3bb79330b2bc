/* Making a pipeline's stages: which channels a step takes, and what its result is like. */
#include <stdlib.h>

#include "base/abi.h"
#include "compute/context.h"
#include "filter/channels.h"
#include "filter/padding.h"
#include "filter/stage.h"
#include "source/patches.h"

enum { HALOS_IN_CHUNK = 10 };

static spim_status begin(spim_context *ctx, spim_source *data, bool are_labels, spim_source **out,
                         spim_error *err)
{
    *out = NULL;
    spim_stage *stage = calloc(1, sizeof *stage);
    spim_workshop *shop = stage ? calloc(1, sizeof *shop) : NULL;
    if (!shop) {
        free(stage);
        return spim_fail_memory(err, "a filter");
    }
    shop->ctx = spim_context_hold(ctx);
    shop->data = spim_source_hold(data);
    spim_lock_init(&shop->running);
    spim_lock_init(&shop->device_lock);
    stage->shop = shop;

    are_labels = are_labels && !spim_source_has_labels(data);
    spim_build build = {.parts = &stage->parts, .err = err};
    spim_node *readers[SPIM_LABELS + 1] = {0};
    stage->results = spim_build_allocate(&build, (uint64_t)data->info.shape.c * sizeof(void *));
    for (int64_t c = 0; c < data->info.shape.c && !build.status; c++) {
        spim_content content = data->info.dtype == SPIM_DTYPE_BOOL ? SPIM_MASK : SPIM_INTENSITIES;
        if (are_labels || data->channels[c].is_labels) content = SPIM_LABELS;
        if (!readers[content]) readers[content] = spim_node_reading(&build, data, content);
        if (readers[content]) readers[content]->is_result = true;
        if (readers[content]) readers[content]->padding = data->padding;
        stage->results[c] = readers[content];
    }
    if (!build.status) return spim_stage_source(stage, data->info, data, out, err);
    spim_stage_destroy(stage);
    return build.status;
}

spim_status spim_pipeline_begin(spim_context *ctx, spim_source *data, spim_source **out,
                                spim_error *err)
{
    return begin(ctx, data, false, out, err);
}

static void choose_channels(spim_build *build, const spim_step_context *context, bool *chosen)
{
    const char *list = spim_step_setting(build->step, "channels")->text;
    if (!list || spim_same_word(list, "all")) {
        memset(chosen, true, (size_t)build->source->info.shape.c);
        return;
    }
    char *rest = spim_build_allocate(build, strlen(list) + 1);
    if (rest) memcpy(rest, list, strlen(list) + 1);
    const spim_source *const *inputs =
        context->inputs ? (const spim_source *const *)context->inputs : &build->source;
    while (rest && !build->status)
        if (spim_channel_choose(inputs, (int)spim_max(context->input_count, 1), context->index,
                                spim_trim(spim_split(&rest, ',')), chosen, build->err))
            build->status = spim_fail_within(build->err, SPIM_ERR_ARGUMENT, "key 'channels'");
}

/* The smallest type that holds both. Unless the data has more digits than a float, 32-bit integers
 * are labels that a step has counted, and float32 stands for them too. */
static spim_dtype common_type(spim_dtype a, spim_dtype b, spim_dtype data)
{
    for (spim_dtype type = SPIM_DTYPE_BOOL; type < SPIM_DTYPE_FLOAT64; type++) {
        bool holds = true;
        for (int end = 0; end < 4; end++) {
            double extreme = spim_saturate(end < 2 ? a : b, end % 2 ? INFINITY : -INFINITY);
            holds &= spim_saturate(type, extreme) == extreme;
        }
        if (holds && type != SPIM_DTYPE_FLOAT32) return type;
    }
    bool has_double = a == SPIM_DTYPE_FLOAT64 || b == SPIM_DTYPE_FLOAT64 ||
                      (spim_dtype_is_wide(data) && spim_dtype_is_wide(a) != spim_dtype_is_wide(b));
    return !has_double && (a == SPIM_DTYPE_FLOAT32 || b == SPIM_DTYPE_FLOAT32) ? SPIM_DTYPE_FLOAT32
                                                                               : SPIM_DTYPE_FLOAT64;
}

/* Steps that keep the type pick or move values, so what looked like labels before them still is. */
static bool has_values_of_data(const spim_source *source)
{
    const spim_dtype dtype = source->info.dtype;
    while (spim_source_has_steps(source) && source->info.dtype == dtype) source = source->input;
    return source->info.dtype == dtype;
}

static void look_for_patches(spim_build *build, spim_stage *stage)
{
    spim_node *const *inputs = ((const spim_stage *)stage->before->state)->results;
    const int64_t channels = stage->before->info.shape.c;
    stage->has_patches = spim_build_allocate(build, (uint64_t)channels);
    if (!(stage->step.row->traits & SPIM_RESAMPLES) || !has_values_of_data(stage->before)) return;
    for (int64_t c = 0; c < channels && !build->status; c++)
        if (stage->chosen[c] && inputs[c]->content == SPIM_INTENSITIES)
            build->status = spim_source_looks_like_labels(stage->shop->data, c,
                                                          &stage->has_patches[c], build->err);
}

/* An earlier channel that goes the same way, or the channel itself. */
static int64_t first_alike(const spim_stage *stage, spim_node *const *inputs, int64_t channel)
{
    int64_t first = 0;
    while (inputs[first] != inputs[channel] || stage->chosen[first] != stage->chosen[channel] ||
           stage->has_patches[first] != stage->has_patches[channel])
        first++;
    return first;
}

static spim_node *build_step(spim_build *build, spim_node *input)
{
    const spim_filter_row *row = build->step->row;
    const bool is_geometry = spim_filter_moves(row);
    const bool computes = row->traits & SPIM_COMPUTES;
    build->keeps_scale = row->traits & SPIM_KEEPS_SCALE || is_geometry;
    spim_node *result = row->build(build, computes ? spim_node_computable(build, input) : input);
    if (computes) result = spim_node_cast(build, result, SPIM_DTYPE_FLOAT32);
    return spim_node_blanked(build, result, is_geometry ? result->padding : input->padding, 0);
}

static bool has_intensities(const spim_source *source)
{
    for (int64_t c = 0; c < source->info.shape.c; c++)
        if (!source->channels[c].is_labels) return true;
    return false;
}

/* A step that would not keep labels is meant for the other channels, if there are any and it names
 * none. Other inputs count only beside a file of labels, since their own steps may label them too.
 */
static spim_node *sparing_labels(const spim_build *build, const spim_step_context *context,
                                 spim_node *input, spim_node *result)
{
    const spim_filter_row *row = build->step->row;
    if (build->status || input->content != SPIM_LABELS ||
        (result->content == SPIM_LABELS && !(row->traits & SPIM_RELABELS)))
        return result;
    bool has_others = has_intensities(build->source);
    for (int i = 0;
         i < context->input_count && spim_source_has_labels(spim_pipeline_data(build->source)); i++)
        has_others |= i != context->index && has_intensities(context->inputs[i]);
    if (has_others && !spim_step_has(build->step, "channels")) {
        spim_log(&build->ctx->logger, SPIM_LOG_NOTE,
                 "%s: labels pass unchanged, unless channels= names them", build->title);
        return input;
    }
    if (result->content == SPIM_INTENSITIES && row->info.group != spim_voxel_filters->info.group)
        spim_log(&build->ctx->logger, SPIM_LOG_WARNING,
                 "%s: it mixes the numbers of labels, which then are labels no more", build->title);
    return result;
}

static void build_channels(spim_build *build, const spim_step_context *context, spim_stage *stage)
{
    spim_node *const *inputs = ((const spim_stage *)stage->before->state)->results;
    spim_node **results = stage->results;
    const int64_t channels = stage->before->info.shape.c;
    const spim_build start = *build;
    spim_dtype dtype = 0;
    for (int64_t c = 0; c < channels && !build->status; c++) {
        if (first_alike(stage, inputs, c) < c) continue;
        if (stage->chosen[c]) *build = start;
        build->has_patches = stage->has_patches[c];
        results[c] = stage->chosen[c]
                         ? sparing_labels(build, context, inputs[c], build_step(build, inputs[c]))
                         : inputs[c];
        dtype = common_type(dtype ? dtype : results[c]->dtype, results[c]->dtype,
                            stage->shop->data->info.dtype);
        if (memcmp(results[c]->size, results[0]->size, sizeof results[c]->size) != 0)
            spim_build_fail(build, "it changes the size, so it must take all channels of an input");
    }
    for (int64_t c = 0; c < channels && !build->status; c++) {
        int64_t first = first_alike(stage, inputs, c);
        results[c] =
            first < c ? results[first] : spim_node_cast_keeping_labels(build, results[c], dtype);
        if (results[c] != inputs[c]) results[c]->is_result = true;
    }
}

/* A step that turns or mirrors does so to the specimen, so the result's axes run as the input's.
 * One that names its channels is meant to move those against the others. */
static void place_result(spim_source *result, const spim_build *before, const spim_build *after)
{
    const spim_affine *taken_from = &after->input_from_output, same = spim_affine_identity();
    spim_affine lies_at = *taken_from;
    if (!spim_affine_is_upright(taken_from)) {
        lies_at = (spim_affine){.shift = after->corner};
        for (int axis = 0; axis < 3; axis++)
            lies_at.column[axis].at[axis] = after->sides[axis] / before->sides[axis];
    }
    spim_descent *descent = &result->descent;
    descent->has_moved |= after->cuts || !spim_affine_equal(taken_from, &same);
    descent->is_deskewed |= after->step->row->traits & SPIM_TAKES_TILES &&
                            after->step->row->info.group == spim_geometry_group;
    if (spim_step_has(after->step, "channels")) taken_from = &lies_at;
    descent->taken_from = spim_affine_compose(&descent->taken_from, taken_from);
    descent->lies_at = spim_affine_compose(&descent->lies_at, &lies_at);
    if (after->cuts && !after->follows && !result->position && !isnan(result->info.origin_um[0]))
        spim_log(
            &after->ctx->logger, SPIM_LOG_WARNING,
            "%s: without a voxel size, the stage position of '%s' is lost (--voxel-size sets it)",
            after->title, result->name);
    if (after->cuts) spim_source_count_from_corner(result);
    spim_source_remap(result, NULL, &lies_at);
}

/* Takes the stage. */
static spim_status publish(spim_stage *stage, const spim_build *before, const spim_build *after,
                           spim_source **out, spim_error *err)
{
    const spim_node *result = stage->results[0];
    spim_source_info info = stage->before->info;
    info.dtype = result->dtype;
    info.shape =
        (spim_axes){info.shape.t, info.shape.c, result->size[2], result->size[1], result->size[0]};
    for (int axis = 0; axis < 3; axis++)
        info.voxel_size_um[axis] = after->in_um[axis] ? after->sides[axis] : 0;
    SPIM_TRY(spim_stage_source(stage, info, stage->before, out, err));
    for (int64_t c = 0; c < info.shape.c && !after->keeps_scale; c++)
        if (stage->chosen[c])
            memset((*out)->channels[c].window, 0, sizeof(*out)->channels[c].window);
    for (int axis = 0; axis < 3; axis++)
        (*out)->chunk[axis] =
            spim_max((*out)->chunk[axis], spim_round_up(HALOS_IN_CHUNK * after->halo[axis], 64));
    place_result(*out, before, after);
    return SPIM_OK;
}

/* A step that follows `model` takes its number and its channels. */
static spim_status add(spim_source *before, const char *text, const spim_step_context *context,
                       const spim_stage *model, spim_source **out, spim_error *err)
{
    *out = NULL;
    spim_stage *stage = spim_stage_after(before);
    if (!stage) return spim_fail_memory(err, "a filter");
    stage->number = model ? model->number : (int)spim_max(context->number, stage->number + 1);
    stage->text = spim_text_copy(text);
    spim_status status = spim_step_read(text, stage->number, &stage->step, err);
    if (!status && !stage->text) status = spim_fail_memory(err, "a filter");
    if (status) {
        spim_stage_destroy(stage);
        return status;
    }
    stage->title = spim_step_title(stage->step.words.name, stage->number);
    if (context->title)
        spim_format(stage->title.text, sizeof stage->title.text, "%s", context->title);
    const spim_phrase title = stage->title;
    spim_build build = {stage->shop->ctx,
                        &stage->step,
                        &context->params,
                        context->foreign_paths,
                        before,
                        stage->title.text,
                        &stage->parts,
                        .follows = model,
                        .followed = model ? &model->parts : NULL,
                        .inputs = context->inputs,
                        .input_count = context->input_count,
                        .scan = context->scan,
                        .input_from_output = spim_affine_identity(),
                        .err = err};
    for (int axis = 0; axis < 3; axis++) {
        build.in_um[axis] = before->info.voxel_size_um[axis] > 0;
        build.sides[axis] = build.in_um[axis]
                                ? before->info.voxel_size_um[axis]
                                : spim_vec_length(before->world_from_voxel.column[axis]);
    }
    const spim_build start = build;
    if (stage->number > SPIM_MAX_STEPS && !context->title)
        spim_build_fail(&build, "there may be %d steps", SPIM_MAX_STEPS);
    if (context->code_forbidden && spim_step_holds_code(&stage->step))
        spim_build_fail(&build, "it holds code that came with a scene; read it, and if you trust "
                                "it, pass --allow-code");
    const int64_t channels = before->info.shape.c;
    stage->chosen = spim_build_allocate(&build, (uint64_t)channels);
    stage->results = spim_build_allocate(&build, (uint64_t)channels * sizeof(void *));
    if (!build.status && !model) choose_channels(&build, context, stage->chosen);
    for (int64_t c = 0; c < channels && model && !build.status; c++)
        stage->chosen[c] = model->chosen[spim_min(c, model->before->info.shape.c - 1)];
    if (!build.status) look_for_patches(&build, stage);
    if (!build.status) build_channels(&build, context, stage);

    if (build.status) spim_stage_destroy(stage);
    status = build.status ? build.status : publish(stage, &start, &build, out, err);
    return status ? spim_fail_within(err, status, "%s", title.text) : SPIM_OK;
}

spim_status spim_pipeline_add(spim_source *before, const char *step,
                              const spim_step_context *context, spim_source **out, spim_error *err)
{
    return add(before, step, context, NULL, out, err);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the pipeline is long */
static spim_status follow(const spim_source *model, spim_source *data, bool are_labels,
                          spim_source **out, spim_error *err)
{
    const spim_stage *stage = model->state;
    if (!stage->before) {
        SPIM_TRY(begin(stage->shop->ctx, data, are_labels, out, err));
        memcpy((*out)->info.voxel_size_um, model->info.voxel_size_um,
               sizeof model->info.voxel_size_um);
        spim_source_move_to(*out, &model->world_from_voxel, model->position);
        /* The steps then keep track of which sides the labels know, though they go by the model's.
         */
        for (int axis = 0; axis < 3 && are_labels && !spim_source_is_calibrated(model); axis++)
            if (data->info.voxel_size_um[axis] > 0)
                (*out)->info.voxel_size_um[axis] =
                    spim_vec_length(model->world_from_voxel.column[axis]);
        return SPIM_OK;
    }
    SPIM_TRY(follow(stage->before, data, are_labels, out, err));
    if (!stage->step.row || !spim_filter_moves(stage->step.row)) return SPIM_OK;
    spim_source *before = *out;
    spim_status status = add(before, stage->text, &(spim_step_context){0}, stage, out, err);
    spim_source_destroy(before);
    return status;
}

/* Gives labels the voxel size that the steps have made of their own. A sheared voxel has none. */
static void restore_size(spim_source *labels, const spim_source *unfiltered)
{
    const spim_affine map =
        spim_affine_compose(&unfiltered->world_from_voxel, &labels->descent.taken_from);
    spim_vec sides;
    for (int axis = 0; axis < 3; axis++) sides.at[axis] = spim_vec_length(map.column[axis]);
    const double volume =
        fabs(spim_vec_dot(map.column[0], spim_vec_cross(map.column[1], map.column[2])));
    const bool is_box = volume > (1 - 1e-9) * sides.at[0] * sides.at[1] * sides.at[2];
    double *known = labels->info.voxel_size_um;
    for (int axis = 0; axis < 3; axis++)
        known[axis] = is_box && known[axis] > 0 ? sides.at[axis] : 0;
    const spim_affine upright = spim_affine_scaling(sides);
    if (is_box) spim_source_move_to(labels, &upright, SPIM_POSITION_NONE);
}

spim_status spim_pipeline_follow(const spim_source *model, spim_source *data, bool are_labels,
                                 spim_source **out, spim_error *err)
{
    SPIM_TRY(follow(model, data, are_labels, out, err));
    if (!spim_source_is_calibrated(model) && spim_source_is_calibrated(*out))
        restore_size(*out, data);
    return SPIM_OK;
}

spim_status spim_source_filter(spim_context *ctx, spim_source *source, const char *const *steps,
                               const spim_filter_params *params, spim_source **out, spim_error *err)
{
    SPIM_REQUIRE(out, err);
    *out = NULL;
    SPIM_REQUIRE(ctx, err);
    SPIM_REQUIRE(source, err);
    SPIM_REQUIRE(steps, err);
    spim_step_context context = {0};
    SPIM_TRY(spim_params_read(&context.params, sizeof context.params, params, err));
    for (int i = 0; context.params.operand_names && context.params.operand_names[i]; i++) {
        SPIM_REQUIRE(params->operands, err);
        SPIM_REQUIRE(params->operands[i], err);
    }
    for (int i = 0; steps[i]; i++) spim_step_find_scan(steps[i], &context.scan);
    spim_status status = spim_pipeline_begin(ctx, source, out, err);
    for (; *steps && !status; steps++) {
        spim_source *before = *out;
        status = spim_pipeline_add(before, *steps, &context, out, err);
        spim_source_destroy(before);
    }
    return status;
}

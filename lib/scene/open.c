#include "scene/open.h"

#include <stdlib.h>

#include "filter/pipeline.h"
#include "scene/placement.h"
#include "scene/stored.h"

spim_open_params spim_scene_open_params(const spim_scene *scene)
{
    bool has_level = spim_scene_has(scene, SPIM_OPT_LEVEL);
    return *SPIM_OPEN_PARAMS(.series = (int)fmax(spim_scene_number(scene, SPIM_OPT_SERIES, 0), 0),
                             .level =
                                 has_level ? (int)spim_scene_number(scene, SPIM_OPT_LEVEL, 0) : 0,
                             .pattern = spim_scene_text(scene, SPIM_OPT_PATTERN),
                             .input_axes = spim_scene_text(scene, SPIM_OPT_INPUT_AXES),
                             .dataset = spim_scene_text(scene, SPIM_OPT_DATASET),
                             .raw = spim_scene_text(scene, SPIM_OPT_RAW));
}

spim_status spim_input_open(spim_context *ctx, const spim_scene *scene, const spim_input *input,
                            const spim_open_params *params, spim_source **out, spim_error *err)
{
    *out = spim_source_hold(input->source);
    if (*out) return SPIM_OK;
    if (strcmp(input->path, SPIM_ARRAY_PATH) == 0)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "the scene was made from an array in memory; give it an input");
    SPIM_TRY(spim_scene_check_hosts(scene, err));
    spim_open_params own = params ? *params : *SPIM_OPEN_PARAMS();
    own.stays_local = spim_scene_path_is_foreign(scene, input->path);
    /* Any file can be read as bare voxels, so one that describes itself must come first. */
    if (own.raw && spim_scene_yields(scene, SPIM_OPT_RAW)) {
        spim_open_params described = own;
        described.raw = NULL;
        if (!spim_source_open(ctx, input->path, &described, out, NULL)) return SPIM_OK;
    }
    return spim_source_open(ctx, input->path, &own, out, err);
}

/* The option speaks of the finest level. Several series keep their places. */
static void resize_voxels(const spim_scene *scene, const spim_source *data, spim_source *source)
{
    const spim_affine finest_from_level = spim_finest_from_level(data);
    const spim_affine world_from_finest = spim_affine_scaling(spim_scene_voxel_size(scene, data));
    const spim_affine wanted = spim_affine_compose(&world_from_finest, &finest_from_level);
    spim_vec factors;
    for (int axis = 0; axis < 3; axis++) {
        source->info.voxel_size_um[axis] = wanted.column[axis].at[axis];
        factors.at[axis] =
            wanted.column[axis].at[axis] / spim_vec_length(data->world_from_voxel.column[axis]);
    }
    if (!spim_scene_shows_all_series(scene)) {
        source->world_from_voxel = wanted;
        free(source->placements);
        source->placements = NULL;
        return;
    }
    const spim_affine stretch = spim_affine_scaling(factors);
    source->world_from_voxel = spim_affine_compose(&stretch, &source->world_from_voxel);
    for (int64_t i = 0; source->placements && i < source->info.shape.t * source->info.shape.c; i++)
        source->placements[i] = spim_affine_compose(&stretch, &source->placements[i]);
}

spim_status spim_scene_begin_steps(spim_context *ctx, const spim_scene *scene, spim_source *data,
                                   spim_source **out, spim_error *err)
{
    SPIM_TRY(spim_pipeline_begin(ctx, data, out, err));
    if (spim_scene_resizes(scene, data)) resize_voxels(scene, data, *out);
    return SPIM_OK;
}

spim_status spim_scene_add_step(const spim_scene *scene, int step, spim_source *const *inputs,
                                int index, spim_source *before, spim_source **out, spim_error *err)
{
    SPIM_TRY(spim_scene_check_hosts(scene, err));
    spim_step_context context = {.inputs = inputs,
                                 .input_count = scene->input_count,
                                 .index = index,
                                 .code_forbidden = scene->code_forbidden,
                                 .foreign_paths = &scene->foreign_paths};
    return spim_pipeline_add(before, scene->values[SPIM_OPT_FILTER].atoms[step].word, &context, out,
                             err);
}

spim_status spim_labels_align(const spim_source *filtered, spim_source *labels, spim_source **out,
                              spim_error *err)
{
    if (spim_source_has_steps(filtered) &&
        spim_box_equal(spim_source_box(labels), spim_source_box(spim_pipeline_data(filtered))))
        return spim_pipeline_follow(filtered, labels, true, out, err);
    *out = spim_source_hold(labels);
    return SPIM_OK;
}

static spim_status open_filtered(spim_context *ctx, const spim_scene *scene, int index,
                                 spim_source **inputs, spim_source **out, spim_error *err)
{
    const int steps = scene->values[SPIM_OPT_FILTER].count;
    const spim_open_params params = spim_scene_open_params(scene);
    /* A step's channels are counted across all inputs. */
    for (int i = 0; i < scene->input_count; i++)
        if (i == index || steps)
            SPIM_TRY(spim_input_open(ctx, scene, &scene->inputs[i], &params, &inputs[i], err));
    if (!steps && !spim_scene_has(scene, SPIM_OPT_VOXEL_SIZE)) {
        *out = spim_source_hold(inputs[index]);
        return SPIM_OK;
    }
    spim_status status = spim_scene_begin_steps(ctx, scene, inputs[index], out, err);
    for (int step = 0; step < steps && !status; step++) {
        spim_source *before = *out;
        status = spim_scene_add_step(scene, step, inputs, index, before, out, err);
        spim_source_destroy(before);
    }
    return status;
}

spim_status spim_scene_open(spim_context *ctx, const spim_scene *scene, int index,
                            spim_source **out, spim_error *err)
{
    SPIM_REQUIRE(out, err);
    *out = NULL;
    SPIM_REQUIRE(ctx, err);
    SPIM_REQUIRE(scene, err);
    if (index < 0 || index >= scene->input_count)
        return spim_fail(err, SPIM_ERR_ARGUMENT, "the scene has no input %d", index);
    if (spim_scene_shows_all_series(scene))
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "option 'series': only a picture can take all; give a number");
    spim_source *inputs[SPIM_MAX_SHOWN] = {0};
    spim_status status = open_filtered(ctx, scene, index, inputs, out, err);
    for (int i = 0; i < scene->input_count; i++) spim_source_destroy(inputs[i]);
    return status;
}

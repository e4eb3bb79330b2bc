#include "scene/open.h"

#include "filter/pipeline.h"
#include "filter/step.h"
#include "scene/inputs.h"
#include "scene/stored.h"
#include "source/boxes.h"

spim_open_params spim_scene_open_params(const spim_scene *scene)
{
    const bool has_level = spim_scene_has(scene, SPIM_OPT_LEVEL),
               has_number =
                   spim_scene_has(scene, SPIM_OPT_SERIES) && !spim_scene_asks_for_all_series(scene);
    return *SPIM_OPEN_PARAMS(.series =
                                 has_number ? (int)spim_scene_number(scene, SPIM_OPT_SERIES, 0) : 0,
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
    SPIM_TRY(spim_source_open(ctx, input->path, &own, out, err));
    (*out)->series_was_chosen = spim_scene_has(scene, SPIM_OPT_SERIES);
    return SPIM_OK;
}

int spim_scene_series_count(const spim_scene *scene, int index, const spim_source *first)
{
    const bool shows_all = spim_scene_has(scene, SPIM_OPT_SERIES)
                               ? spim_scene_asks_for_all_series(scene)
                               : first->is_tile;
    return shows_all && !scene->inputs[index].source ? first->info.series_count : 1;
}

/* The sides are those of the finest level. */
static void resize_voxels(spim_source *source, const spim_source *data, spim_vec sides)
{
    spim_pose pose = spim_pose_of(data);
    spim_pose_resize(&pose, sides);
    const spim_affine finest_from_level = spim_finest_from_level(data),
                      map = spim_affine_compose(&pose.map, &finest_from_level);
    for (int axis = 0; axis < 3; axis++)
        source->info.voxel_size_um[axis] = sides.at[axis] * finest_from_level.column[axis].at[axis];
    source->unit = 1;
    spim_source_move_to(source, &map, pose.position);
}

spim_status spim_scene_begin_steps(spim_context *ctx, const spim_scene *scene,
                                   spim_source *const *inputs, int index, spim_source **out,
                                   spim_error *err)
{
    spim_source *data = inputs[index];
    SPIM_TRY(spim_pipeline_begin(ctx, data, out, err));
    const bool is_sized = data->parts && data != scene->inputs[index].source;
    if (!is_sized && spim_scene_resizes(scene, data))
        resize_voxels(*out, data, spim_scene_voxel_size(scene, inputs[0], data));
    return SPIM_OK;
}

spim_deskew spim_scene_scan_for(const spim_scene *scene, int step)
{
    const spim_value *steps = &scene->values[SPIM_OPT_FILTER];
    const spim_filter_row *row = (const spim_filter_row *)spim_filter_find(steps->atoms[step].word);
    const char *option = spim_scene_text(scene, SPIM_OPT_DESKEW);
    spim_deskew scan = {0};
    if (!row || !(row->traits & SPIM_NEEDS_SCAN)) return scan;
    if (option && spim_deskew_parse(option, &scan, NULL)) scan.angle = NAN;
    for (int i = 0; i < steps->count; i++) spim_step_find_scan(steps->atoms[i].word, &scan);
    return scan;
}

spim_status spim_scene_add_step(const spim_scene *scene, int step, spim_source *const *inputs,
                                int index, spim_source *before, spim_source **out, spim_error *err)
{
    SPIM_TRY(spim_scene_check_hosts(scene, err));
    spim_step_context context = {.inputs = inputs,
                                 .input_count = scene->input_count,
                                 .index = index,
                                 .number = step + 1,
                                 .scan = spim_scene_scan_for(scene, step),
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

static void translate(spim_source *source, spim_vec way)
{
    spim_affine motion = spim_affine_identity();
    motion.shift = way;
    spim_source_count_from_corner(source);
    spim_source_remap(source, &motion, NULL);
}

static spim_status open_filtered(spim_context *ctx, const spim_scene *scene, int index,
                                 spim_source **inputs, spim_source **out, spim_error *err)
{
    const int steps = scene->values[SPIM_OPT_FILTER].count;
    const spim_open_params params = spim_scene_open_params(scene);
    /* A step's channels are counted across all inputs. */
    for (int i = 0; i < scene->input_count; i++)
        if (i == index || steps || (!i && spim_scene_has(scene, SPIM_OPT_VOXEL_SIZE)))
            SPIM_TRY(spim_input_open(ctx, scene, &scene->inputs[i], &params, &inputs[i], err));
    if (spim_scene_series_count(scene, index, inputs[index]) > 1 ||
        (spim_scene_asks_for_all_series(scene) && inputs[index]->placements))
        return spim_inputs_open_fused(&(spim_inputs){.opened = NULL}, ctx, scene, inputs, index,
                                      out, err);
    const bool translates = spim_scene_has(scene, SPIM_OPT_TRANSLATE);
    if (!steps && !translates && !spim_scene_has(scene, SPIM_OPT_VOXEL_SIZE)) {
        *out = spim_source_hold(inputs[index]);
        return SPIM_OK;
    }
    spim_status status = spim_scene_begin_steps(ctx, scene, inputs, index, out, err);
    if (!status && translates) translate(*out, spim_translation_of(scene, index));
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

    SPIM_TRY(spim_translation_check(scene, err));
    spim_source *inputs[SPIM_MAX_SHOWN] = {0};
    spim_status status = open_filtered(ctx, scene, index, inputs, out, err);
    for (int i = 0; i < scene->input_count; i++) spim_source_destroy(inputs[i]);
    return status;
}

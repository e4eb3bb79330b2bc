#include "scene/open.h"

#include "source/source.h"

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

spim_status spim_input_open(spim_context *ctx, const spim_input *input,
                            const spim_open_params *params, spim_source **out, spim_error *err)
{
    *out = spim_source_hold(input->source);
    if (*out) return SPIM_OK;
    if (strcmp(input->path, SPIM_ARRAY_PATH) == 0)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "the scene was made from an array in memory; give it an input");
    return spim_source_open(ctx, input->path, params, out, err);
}

spim_status spim_scene_open(spim_context *ctx, const spim_scene *scene, int index,
                            spim_source **out, spim_error *err)
{
    SPIM_REQUIRE(out, err);
    *out = NULL;
    SPIM_REQUIRE(scene, err);
    if (index < 0 || index >= scene->input_count)
        return spim_fail(err, SPIM_ERR_ARGUMENT, "the scene has no input %d", index);
    if (spim_scene_shows_all_series(scene))
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "option 'series': only a picture can take all; give a number");
    spim_open_params params = spim_scene_open_params(scene);
    return spim_input_open(ctx, &scene->inputs[index], &params, out, err);
}

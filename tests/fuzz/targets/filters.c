/* Reads the first file as a pipeline, edits its steps, and builds it for a small volume. */
#include <inttypes.h>
#include <stdlib.h>

#include "fuzz.h"

enum { MOST_STEPS = 6 };

/* As the viewer edits a step: a key that is set to its own value keeps it. */
static void require_editable(const char *step)
{
    spim_error err;
    FUZZ_SUCCEEDS(spim_step_check(step, &err), &err);
    const spim_filter_info *filter = spim_filter_find(step);
    fuzz_require(filter, "a sound step has a filter", step);
    for (const spim_filter_key *const *key = filter->keys; *key; key++) {
        char *value, *edited, *value_again;
        FUZZ_SUCCEEDS(spim_step_get(step, (*key)->name, &value, &err), &err);
        if (!value) continue;
        FUZZ_SUCCEEDS(spim_step_set(step, (*key)->name, value, &edited, &err), &err);
        FUZZ_SUCCEEDS(spim_step_check(edited, &err), &err);
        FUZZ_SUCCEEDS(spim_step_get(edited, (*key)->name, &value_again, &err), &err);
        fuzz_require_same(value, value_again, "an edit keeps a value");
        free(value_again);
        free(edited);
        free(value);
    }
}

/* The volume is also the operand "@a". */
static spim_status build(spim_context *ctx, const char *const *steps, spim_error *err)
{
    spim_source *specimen = fuzz_specimen(), *result;
    const char *const names[] = {"a", NULL};
    spim_status status = spim_source_filter(
        ctx, specimen, steps, SPIM_FILTER_PARAMS(.operand_names = names, &specimen), &result, err);
    spim_source_destroy(specimen);
    if (status) return status;
    const spim_source_info *info = spim_source_describe(result);
    fuzz_say("result %s %" PRId64 "x%" PRId64 "x%" PRId64, spim_dtype_name(info->dtype),
             info->shape.z, info->shape.y, info->shape.x);
    spim_source_destroy(result);
    return SPIM_OK;
}

static spim_status examine(spim_context *ctx, const spim_scene *scene, spim_error *err)
{
    const char *steps[MOST_STEPS + 1] = {0};
    for (int i = 0; i < MOST_STEPS && (steps[i] = spim_scene_word(scene, "filter", i)); i++) {
        fuzz_say("step %s", steps[i]);
        require_editable(steps[i]);
    }
    fuzz_require_round_trip(scene);
    return build(ctx, steps, err);
}

spim_status fuzz_filters(const fuzz_input *input, spim_error *err)
{
    spim_scene *scene;
    FUZZ_SUCCEEDS(spim_scene_create(&scene, err), err);
    spim_status status = spim_scene_load_pipeline(scene, input->first, err);
    if (!status) status = examine(input->ctx, scene, err);
    spim_scene_destroy(scene);
    return status;
}

/* A scene's pipeline to its files: the result, and the measurements of its objects. */
#include "base/abi.h"
#include "base/mishap.h"
#include "base/path.h"
#include "filter/object_table.h"
#include "filter/pipeline.h"
#include "formats/replacing.h"
#include "formats/write/writer.h"
#include "scene/open.h"
#include "scene/scene_json.h"

static spim_status check(const spim_scene *scene, const spim_filter_outputs *outputs,
                         spim_error *err)
{
    const char *result = outputs->result, *table = outputs->measurements;
    if (!result && !table) return spim_fail(err, SPIM_ERR_ARGUMENT, "no output is named");
    if (scene->input_count > 1)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "filtering to a file takes one input, but got %d; put a glob in quotes",
                         scene->input_count);
    if (result && table && spim_path_same_file(result, table))
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "'%s' is named for both the result and the measurements", table);
    if (result) SPIM_TRY(spim_scene_guard_inputs(scene, result, SPIM_SAVES_RESULT, err));
    if (!table) return SPIM_OK;
    SPIM_TRY(spim_scene_guard_inputs(scene, table, SPIM_SAVES_RESULT, err));
    return spim_output_admit(table, SPIM_FILE_TABLE, err);
}

static spim_status measure(spim_context *ctx, const spim_scene *scene, spim_source *result,
                           spim_measure_params *params, spim_object_table **table, spim_error *err)
{
    const char *path = spim_scene_text(scene, SPIM_OPT_LABELS);
    if (!path) return spim_source_measure(result, params, table, err);
    spim_source *stored, *labels = NULL;
    spim_status status =
        spim_input_open(ctx, scene, &(spim_input){(char *)path, scene->labels}, NULL, &stored, err);
    if (!status) status = spim_labels_align(result, stored, &labels, err);
    if (!status && spim_source_has_steps(result))
        status = spim_pipeline_follow(result, spim_pipeline_data(result), false,
                                      &params->intensities, err);
    else
        params->intensities = spim_source_hold(result);
    if (!status) status = spim_source_measure(labels, params, table, err);
    spim_source_destroy(params->intensities);
    spim_source_destroy(labels);
    spim_source_destroy(stored);
    return status;
}

/* The table is made first, since it may be refused, and gets its name last. */
spim_status spim_filter_to_files(spim_context *ctx, const spim_scene *scene,
                                 const spim_filter_outputs *outputs, spim_error *err)
{
    SPIM_REQUIRE(scene, err);
    spim_filter_outputs own;
    SPIM_TRY(spim_params_read(&own, sizeof own, outputs, err));
    SPIM_TRY(SPIM_WATCHED(check(scene, &own, err), err));
    spim_source *result;
    spim_object_table *table = NULL;
    spim_output csv = {0};
    spim_status status = spim_scene_open(ctx, scene, 0, &result, err);
    if (!status && own.result) status = spim_save_check(result, own.result, own.overwrite, err);
    if (!status && own.measurements)
        status = measure(
            ctx, scene, result,
            SPIM_MEASURE_PARAMS(.progress = own.progress, .progress_user = own.progress_user),
            &table, err);
    if (!status && table) status = spim_object_table_write(table, own.measurements, &csv, err);
    if (!status && own.result)
        status = spim_source_save(ctx, result, own.result,
                                  SPIM_SAVE_PARAMS(.progress = own.progress,
                                                   .progress_user = own.progress_user,
                                                   .overwrite = own.overwrite),
                                  err);
    if (!status) status = spim_output_publish(&csv, err);
    spim_output_close(&csv);
    spim_object_table_destroy(table);
    spim_source_destroy(result);
    return status;
}

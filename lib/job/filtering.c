/* A scene's pipeline to its files: the result, and the measurements of its objects. */
#include "base/abi.h"
#include "base/error_scope.h"
#include "compute/context.h"
#include "formats/replacing.h"
#include "formats/write/writer.h"
#include "job/saving.h"
#include "job/shown.h"
#include "os/path.h"
#include "scene/scene_json.h"

static spim_status check(const spim_scene *scene, const spim_filter_outputs *outputs,
                         spim_error *err)
{
    const char *result = outputs->result, *table = outputs->measurements;
    if (!result && !table) return spim_fail(err, SPIM_ERR_ARGUMENT, "no output is named");

    if (result && table && spim_path_same_file(result, table))
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "'%s' is named for both the result and the measurements", table);
    if (result) SPIM_TRY(spim_scene_guard_inputs(scene, result, SPIM_SAVES_RESULT, err));
    if (!table) return SPIM_OK;
    SPIM_TRY(spim_scene_guard_inputs(scene, table, SPIM_SAVES_RESULT, err));
    return spim_output_admit(table, SPIM_FILE_TABLE, err);
}

static spim_status measure(spim_showing *shown, const spim_filter_outputs *outputs,
                           spim_object_table **table, spim_error *err)
{
    spim_logger *logger = &shown->ctx->logger;
    const spim_sources sources = {shown->inputs, 1};
    /* A result that is deskewed says so itself. */
    if (spim_placement_skews(shown->scene, &sources, 0) &&
        !(outputs->result && spim_scene_has(shown->scene, SPIM_OPT_DESKEW)))
        spim_placement_explain(shown->scene, &sources, &shown->world, logger);
    SPIM_TRY(spim_showing_measure(shown, (spim_progress){outputs->progress, outputs->progress_user},
                                  table, err));
    if ((*table)->lacks_um)
        spim_log(logger, SPIM_LOG_NOTE,
                 "the voxel size is not known along every axis, so '%s' gives places in voxels, "
                 "and leaves what it cannot give in µm empty (--voxel-size sets it)",
                 outputs->measurements);
    return SPIM_OK;
}

/* Two channels may differ in nothing but their voxels. */
static uint64_t hash_of_channels(const spim_showing *shown)
{
    size_t channels = 0;
    for (int i = 0; i < shown->scene->input_count; i++)
        channels += (size_t)shown->inputs[i]->info.shape.c;
    return spim_hash(0, shown->chosen, channels);
}

/* The table is made first, since it may be refused, and gets its name last. */
static spim_status write_outputs(spim_context *ctx, const spim_scene *scene,
                                 spim_filter_outputs own, spim_error *err)
{
    spim_showing shown = {ctx, scene};
    spim_source *result = NULL;
    spim_object_table *table = NULL;
    spim_output csv = {0};
    const spim_save_params *saving =
        SPIM_SAVE_PARAMS(.progress = own.progress, .progress_user = own.progress_user,
                         .overwrite = own.overwrite, .ome_zarr_version = own.ome_zarr_version,
                         .resume = own.resume);
    spim_status status = spim_showing_open(&shown, err);
    if (!status && own.result) status = spim_showing_volume(&shown, &result, err);
    if (!status && own.result && !ctx->peers.rank)
        status = spim_save_check(result, own.result, saving, err);
    if (!status && own.measurements) status = measure(&shown, &own, &table, err);
    if (!status && table) status = spim_object_table_write(table, own.measurements, &csv, err);
    if (!status && own.result)
        status = spim_save_chosen(ctx, result, own.result, saving, hash_of_channels(&shown), err);
    if (!status) status = spim_output_publish(&csv, err);
    spim_output_close(&csv);
    spim_object_table_destroy(table);
    spim_source_destroy(result);
    spim_showing_close(&shown);
    return status;
}

/* A stored scene's level is what its picture could afford, and no wish for coarser results. */
spim_status spim_filter_to_files(spim_context *ctx, const spim_scene *scene,
                                 const spim_filter_outputs *outputs, spim_error *err)
{
    SPIM_REQUIRE(ctx, err);
    SPIM_REQUIRE(scene, err);
    spim_filter_outputs own;
    SPIM_TRY(spim_params_read(&own, sizeof own, outputs, err));
    if (!ctx->peers.rank) SPIM_TRY(SPIM_IN_ERROR_SCOPE(check(scene, &own, err), err));
    if (ctx->peers.rank && !(own.result && spim_save_is_shared(own.result))) return SPIM_OK;
    if (ctx->peers.rank) own.measurements = NULL;
    spim_scene *copy;
    SPIM_TRY(spim_scene_copy(scene, &copy, err));
    if (scene->is_stored[SPIM_OPT_LEVEL]) spim_value_clear(&copy->values[SPIM_OPT_LEVEL]);
    const spim_status status = write_outputs(ctx, copy, own, err);
    spim_scene_destroy(copy);
    return status;
}

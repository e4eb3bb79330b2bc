/* The formats that can be written, and the choice among them by the output's name. */
#include "base/abi.h"
#include "base/path.h"
#include "compute/context.h"
#include "formats/replacing.h"
#include "formats/write/writer.h"
#include "source/files.h"

static const struct {
    const char *ending;
    spim_status (*write)(const spim_save_job *job, spim_error *err);
} writers[] = {{".ome.tif", spim_write_ome_tiff}, {".ome.tiff", spim_write_ome_tiff},
               {".tif", spim_write_imagej},       {".tiff", spim_write_imagej},
               {".zarr", spim_write_ome_zarr},    {".npy", spim_write_npy}};

static bool is_upright(const spim_affine *map)
{
    for (int axis = 0; axis < 3; axis++)
        if (map->column[axis].at[axis] < spim_vec_length(map->column[axis]) * (1 - 1e-9))
            return false;
    return true;
}

static int row_for(const char *path)
{
    int row = 0;
    while (row < SPIM_COUNT(writers) && !spim_path_ends_with(path, writers[row].ending)) row++;
    return row;
}

spim_status spim_save_check(const spim_source *source, const char *path, bool overwrite,
                            spim_error *err)
{
    if (row_for(path) == SPIM_COUNT(writers))
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "cannot write '%s': name a volume .tif, .ome.tif, .ome.zarr or .npy",
                         path);
    if (spim_path_is_url(path))
        return spim_fail(err, SPIM_ERR_ARGUMENT, "cannot write '%s': give a path, not a URL", path);
    SPIM_TRY(spim_source_guard(source, path, err));
    if (spim_source_bytes(source) > INT64_MAX / 2)
        return spim_fail(err, SPIM_ERR_IO, "cannot write '%s': '%s' is too large for any file",
                         path, source->name);
    if (writers[row_for(path)].write != spim_write_ome_zarr) SPIM_TRY(spim_output_check(path, err));
    return spim_replacing_check_volume(path, overwrite, err);
}

spim_status spim_source_save(spim_context *ctx, spim_source *source, const char *path,
                             const spim_save_params *params, spim_error *err)
{
    SPIM_REQUIRE(ctx, err);
    SPIM_REQUIRE(source, err);
    SPIM_REQUIRE(path, err);
    spim_save_params p;
    SPIM_TRY(spim_params_read(&p, sizeof p, params, err));
    SPIM_TRY(spim_save_check(source, path, p.overwrite, err));
    if (source->placements || !is_upright(&source->world_from_voxel))
        spim_log(&ctx->logger, SPIM_LOG_WARNING,
                 "'%s' gets the voxels of '%s' as they are stored, without their registration",
                 path, source->name);
    const spim_save_job job = {source, path, &ctx->logger,
                               spim_progress_begin(p.progress, p.progress_user, "writing"),
                               p.overwrite};
    return writers[row_for(path)].write(&job, err);
}

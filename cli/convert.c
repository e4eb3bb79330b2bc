/* spimray convert */
#include "cli.h"

static spim_status convert(const cli_arguments *arguments, spim_context *ctx, spim_error *err)
{
    const char *output = cli_value(arguments, "output");
    if (arguments->input_count > 1)
        return cli_usage_error(
            err, "'spimray convert' takes one input, but got %d; put a glob in quotes",
            arguments->input_count);
    spim_scene *scene;
    spim_source *source = NULL;
    spim_status status = cli_scene(arguments, &scene, err);
    if (!status && !output) status = cli_usage_error(err, "no output is named; add -o volume.tif");
    if (!status) status = spim_scene_open(ctx, scene, 0, &source, err);
    if (!status)
        status = spim_source_save(
            ctx, source, output,
            SPIM_SAVE_PARAMS(.progress = cli_progress,
                             .overwrite = cli_value(arguments, "overwrite") != NULL,
                             .ome_zarr_version = cli_value(arguments, "ome-zarr-version"),
                             .resume = cli_value(arguments, "resume") != NULL),
            err);

    spim_source_destroy(source);
    spim_scene_destroy(scene);
    return status;
}

const cli_command cli_convert = {
    .name = "convert",
    .operands = "IN -o OUT [OPTION...]",
    .summary = "Write a volume in another format",
    .example = "spimray convert slices/ -o embryo.ome.zarr",
    .flags = {{"output", "OUT",
               "A .tif (ImageJ), .ome.tif, .ome.zarr (with a pyramid), .nii[.gz] or .npy", 'o'},
              CLI_OVERWRITE_FLAG,
              CLI_RESUME_FLAG,
              CLI_OME_ZARR_FLAG},
    .scene_options =
        (const char *const[]){"series", "level", "voxel-size", "translate", "tile-shifts", "filter",
                              "pattern", "input-axes", "dataset", "raw", NULL},
    .uses_device = true,
    .run = convert,
};

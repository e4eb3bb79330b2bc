/* spimray filter */
#include "cli.h"

static spim_status filter(const cli_arguments *arguments, spim_context *ctx, spim_error *err)
{
    const spim_filter_outputs *outputs =
        SPIM_FILTER_OUTPUTS(.result = cli_value(arguments, "output"),
                            .measurements = cli_value(arguments, "measure"),
                            .progress = cli_progress,
                            .overwrite = cli_value(arguments, "overwrite") != NULL,
                            .ome_zarr_version = cli_value(arguments, "ome-zarr-version"),
                            .resume = cli_value(arguments, "resume") != NULL);
    spim_scene *scene;
    spim_status status = cli_scene(arguments, &scene, err);
    if (!status && !outputs->result && !outputs->measurements)
        status =
            cli_usage_error(err, "no output is named; add -o result.tif or --measure objects.csv");
    if (!status && arguments->input_count > 1)
        status = cli_usage_error(
            err, "filtering to a file takes one input, but got %d; put a glob in quotes",
            arguments->input_count);
    if (!status && cli_value(arguments, "labels") && !outputs->measurements)
        status = cli_usage_error(err, "'spimray filter' takes --labels only for --measure");
    if (!status) status = spim_filter_to_files(ctx, scene, outputs, err);
    spim_scene_destroy(scene);
    return status;
}

const cli_command cli_filter = {
    .name = "filter",
    .operands = "IN -f NAME:key=value... -o OUT.tif [OPTION...]",
    .summary = "Filter all channels and time points at full resolution, and measure objects",
    .example = "spimray filter stack.tif -f gaussian:sigma=2 -f otsu -f label -o labels.tif "
               "--measure nuclei.csv",
    .flags = {{"output", "OUT", "A .tif (ImageJ), .ome.tif, .ome.zarr, .nii[.gz] or .npy", 'o'},
              CLI_OVERWRITE_FLAG,
              CLI_RESUME_FLAG,
              CLI_OME_ZARR_FLAG,
              {"measure", "OUT.csv", "Each label's size, centroid and intensities", 0},
              {"scene", "FILE", "Take what a JSON scene or a PNG shows", 0}},
    .scene_options =
        (const char *const[]){"series", "channels", "level", "voxel-size", "translate",
                              "tile-shifts", "placement", "crop", "deskew", "labels", "filter",
                              "pattern", "input-axes", "dataset", "raw", NULL},
    .uses_device = true,
    .run = filter,
};

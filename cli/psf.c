/* spimray psf */
#include "cli.h"

static spim_status compute(const cli_arguments *arguments, const spim_scene *scene,
                           spim_source **psf, spim_error *err)
{
    if (!cli_value(arguments, "na") || !cli_value(arguments, "wavelength"))
        return cli_usage_error(err,
                               "give a stack of beads, or --na, --wavelength and --voxel-size");
    spim_psf_params params = *SPIM_PSF_PARAMS();
    spim_status status = cli_number(arguments, "na", 0, 3, &params.na, err);
    if (!status) status = cli_number(arguments, "wavelength", 0, 5000, &params.wavelength_um, err);
    if (!status) status = cli_number(arguments, "index", 1, 3, &params.index, err);
    if (!status) status = cli_number(arguments, "sheet", 0, 10000, &params.sheet_um, err);
    size_t count;
    if (!status)
        status = spim_scene_get_numbers(scene, "voxel-size", params.voxel_size_um, 3, &count, err);
    return status ? status : spim_source_psf(&params, psf, err);
}

static spim_status average(const cli_arguments *arguments, spim_context *ctx,
                           const spim_scene *scene, spim_source **psf, spim_error *err)
{
    static const char *const optics[] = {"na", "wavelength", "index", "sheet", NULL};
    for (int i = 0; optics[i]; i++)
        if (cli_value(arguments, optics[i]))
            return cli_usage_error(err, "give either a stack of beads or --%s, not both",
                                   optics[i]);
    if (arguments->input_count > 1)
        return cli_usage_error(err, "'spimray psf' takes one stack of beads, but got %d",
                               arguments->input_count);
    spim_source *beads;
    spim_status status = spim_scene_open(ctx, scene, 0, &beads, err);
    if (!status) status = spim_source_psf_of_beads(ctx, beads, psf, err);
    spim_source_destroy(beads);
    return status;
}

static spim_status write_psf(const cli_arguments *arguments, spim_context *ctx, spim_error *err)
{
    const char *output = cli_value(arguments, "output");
    spim_scene *scene;
    spim_source *psf = NULL;
    spim_status status = cli_scene(arguments, &scene, err);
    if (!status && !output) status = cli_usage_error(err, "no output is named; add -o psf.tif");
    if (!status)
        status = arguments->input_count ? average(arguments, ctx, scene, &psf, err)
                                        : compute(arguments, scene, &psf, err);
    if (!status)
        status = spim_source_save(
            ctx, psf, output,
            SPIM_SAVE_PARAMS(.overwrite = cli_value(arguments, "overwrite") != NULL), err);
    spim_source_destroy(psf);
    spim_scene_destroy(scene);
    return status;
}

const cli_command cli_psf = {
    .name = "psf",
    .operands = "[BEADS] -o OUT [OPTION...]",
    .summary = "Average a PSF from a stack of beads, or compute one",
    .example = "spimray psf --na 1.1 --wavelength 0.52 --voxel-size 0.1,0.1,0.2 -o psf.tif",
    .flags = {{"output", "OUT", "A volume, such as psf.tif", 'o'},
              {"na", "NA", "The objective's numerical aperture", 0},
              {"wavelength", "L", "Of the emitted light, in µm", 0},
              {"index", "N", "The immersion's refractive index (default 1.33)", 0},
              {"sheet", "D", "The light sheet's thickness (FWHM) in µm; else even lighting", 0},
              CLI_OVERWRITE_FLAG},
    .scene_options = (const char *const[]){"series", "voxel-size", "filter", "pattern",
                                           "input-axes", "dataset", "raw", NULL},
    .uses_device = true,
    .input_optional = true,
    .run = write_psf,
};

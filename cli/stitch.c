/* spimray stitch */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

static spim_status parse_grid(const char *text, int64_t grid[3], spim_error *err)
{
    const char *next = text;
    for (int axis = 0; axis < 3; axis++) {
        char *end;
        grid[axis] = strtol(next, &end, 10);
        if (grid[axis] < 1 || (*end && !strchr("xX,", *end))) break;
        if (!*end && axis) return SPIM_OK;
        next = end + (*end != '\0');
    }
    return cli_usage_error(err, "option 'grid': '%s' is not columns by rows, such as 3x2", text);
}

/* The last number holds for the axes that follow. A bare 10 might be percent or pixels. */
static spim_status parse_overlap(const char *text, double overlap[3], spim_error *err)
{
    const char *next = text;
    for (int axis = 0; axis < 3; axis++) {
        char *end;
        double fraction = strtod(next, &end);
        if (*end == '%') fraction /= 100;
        end += *end == '%';
        if (!(fraction > 0 && fraction < 1) || (*end && *end != ',')) break;
        for (int later = axis; later < 3; later++) overlap[later] = fraction;
        if (!*end) return SPIM_OK;
        next = end + 1;
    }
    return cli_usage_error(
        err, "option 'overlap': '%s' is not a share of a tile between 0 and 100%%, such as 10%%",
        text);
}

static spim_status read_params(const cli_arguments *arguments, spim_stitch_params *params,
                               spim_error *err)
{
    const char *grid = cli_value(arguments, "grid"), *overlap = cli_value(arguments, "overlap"),
               *series = cli_value(arguments, "series");
    double most = 0;
    spim_status status = cli_number(arguments, "max-shift", 1, 1 << 22, &most, err);
    if (!status && grid) status = parse_grid(grid, params->grid, err);
    if (!status && overlap) status = parse_overlap(overlap, params->overlap, err);
    if (!status && series && strcmp(series, "all") != 0)
        status = cli_usage_error(err, "'spimray stitch' takes all series, as they are the tiles");
    params->max_shift = status ? 0 : (int64_t)ceil(most);
    params->snake = cli_value(arguments, "snake") != NULL;
    return status;
}

static spim_status stitch(const cli_arguments *arguments, spim_context *ctx, spim_error *err)
{
    spim_stitch_params *params = SPIM_STITCH_PARAMS(.progress = cli_progress);
    const spim_stitch_outputs *outputs =
        SPIM_STITCH_OUTPUTS(.result = cli_value(arguments, "output"),
                            .report = cli_value(arguments, "report"), .progress = cli_progress,
                            .overwrite = cli_value(arguments, "overwrite") != NULL,
                            .ome_zarr_version = cli_value(arguments, "ome-zarr-version"),
                            .resume = cli_value(arguments, "resume") != NULL);
    spim_scene *scene;
    spim_status status = cli_scene(arguments, &scene, err);
    if (!status) status = read_params(arguments, params, err);
    if (!status && !outputs->result && !outputs->report)
        status =
            cli_usage_error(err, "no output is named; add -o positions.txt or -o fused.ome.zarr");
    if (!status) status = spim_stitch_to_files(ctx, scene, params, outputs, NULL, err);
    spim_scene_destroy(scene);
    return status;
}

const cli_command cli_stitch = {
    .name = "stitch",
    .operands = "IN... -o OUT [OPTION...]",
    .summary = "Find where tiles truly lie, and write their positions or the fused volume",
    .example = "spimray stitch tile_*.tif --grid 3x2 --overlap 10% -o brain.ome.zarr",
    .flags = {{"output", "OUT",
               "The positions, as .txt (Fiji) or .xml (BigDataViewer); or any volume, fused", 'o'},
              CLI_OVERWRITE_FLAG,
              CLI_RESUME_FLAG,
              CLI_OME_ZARR_FLAG,
              {"grid", "CxR", "Start from a grid of columns by rows, filled row by row", 0},
              {"overlap", "P%[,P%]", "How much the tiles of that grid overlap; 10% by default", 0},
              {"snake", NULL, "Every other row of that grid runs backwards", 0},
              {"max-shift", "N", "By how many voxels two neighbours may be off", 0},
              {"report", "OUT.json", "Each link's shift, correlation and residual", 0},
              {"scene", "FILE", "Take the tiles of a JSON scene or a PNG", 0}},
    .scene_options = (const char *const[]){"time", "channels", "series", "level", "voxel-size",
                                           "translate", "tile-shifts", "deskew", "filter",
                                           "pattern", "input-axes", "dataset", "raw", NULL},
    .uses_device = true,
    .run = stitch,
};

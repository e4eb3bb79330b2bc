/* spimray mesh */
#include "cli.h"

static spim_status mesh(const cli_arguments *arguments, spim_context *ctx, spim_error *err)
{
    const char *output = cli_value(arguments, "output");
    spim_scene *scene;
    spim_status status = cli_scene(arguments, &scene, err);
    if (!status && !output) status = cli_usage_error(err, "no output is named; add -o surface.ply");
    if (!status)
        status =
            spim_mesh_to_file(ctx, scene, output, SPIM_MESH_PARAMS(.progress = cli_progress), err);
    spim_scene_destroy(scene);
    return status;
}

const cli_command cli_mesh = {
    .name = "mesh",
    .operands = "IN... -o OUT.ply [--iso V] [OPTION...]",
    .summary = "Write an iso-surface, or the surface of each label, as triangles",
    .example = "spimray mesh stack.tif -f gaussian:sigma=1 --iso 800 -o embryo.ply",
    .flags = {{"output", "OUT",
               "A .ply, .stl, .obj or .glb; with {label} in it, one for each label", 'o'},
              {"scene", "FILE", "Take what a JSON scene or a PNG shows", 0}},
    .scene_options =
        (const char *const[]){"time",       "channels",  "series",      "level",      "exact",
                              "voxel-size", "translate", "tile-shifts", "placement",  "deskew",
                              "labels",     "filter",    "pattern",     "input-axes", "dataset",
                              "raw",        "view",      "azimuth",     "elevation",  "center",
                              "crop",       "slab",      "clip",        "window",     "color",
                              "iso",        "label-ids", NULL},
    .uses_device = true,
    .run = mesh,
};

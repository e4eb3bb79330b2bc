/* spimray render */
#include "cli.h"

static void print_failure(void *user, const char *input, const spim_error *failure)
{
    (void)user;
    (void)input;
    cli_terminal_end();
    (void)fprintf(stderr, "spimray: error: %s\n", failure->message);
}

static spim_status render(const cli_arguments *arguments, spim_context *ctx, spim_error *err)
{
    const spim_outputs *outputs =
        SPIM_OUTPUTS(.picture = cli_value(arguments, "output"),
                     .values = cli_value(arguments, "values"),
                     .depth = cli_value(arguments, "depth"),
                     .normals = cli_value(arguments, "normals"),
                     .report = cli_value(arguments, "report"),
                     .scene = cli_value(arguments, "save-scene"), .progress = cli_progress);
    spim_scene *scene;
    spim_renderer *renderer = NULL;
    spim_status status = cli_scene(arguments, &scene, err);
    if (!status && !outputs->picture && !outputs->values && !outputs->depth && !outputs->normals &&
        !outputs->report && !outputs->scene)
        status = cli_usage_error(err, "no output is named; add -o picture.png");
    if (!status) status = spim_renderer_create(ctx, &renderer, err);
    if (!status)
        status = cli_value(arguments, "each")
                     ? spim_render_each(renderer, scene, outputs, print_failure, NULL, err)
                     : spim_render_to_files(renderer, scene, outputs, err);
    spim_renderer_destroy(renderer);
    spim_scene_destroy(scene);
    return status;
}

const cli_command cli_render = {
    .name = "render",
    .operands = "IN... -o OUT.png [OPTION...]",
    .summary = "Render one picture, with no display",
    .example = "spimray render stack.tif --azimuth 30 --elevation 20 -o figure.png",
    .flags = {{"output", "OUT.png", "The picture, with its scene inside", 'o'},
              {"values", "OUT.tif", "Each ray's result in the data's units, a page per channel", 0},
              {"depth", "OUT.tif", "The distance from the centre's plane to the surface or maximum",
               0},
              {"normals", "OUT.tif", "An iso-surface's normals, three pages per channel", 0},
              CLI_REPORT_FLAG,
              {"save-scene", "OUT.json", "The scene, with its automatic choices resolved", 0},
              {"each", NULL,
               "A picture of each input, all with one window; name the outputs as in "
               "'out/{name}.png'",
               0},
              CLI_SCENE_FLAG},
    .uses_device = true,
    .run = render,
};

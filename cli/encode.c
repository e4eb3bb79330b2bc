/* spimray encode */
#include "cli.h"

static spim_status encode(const cli_arguments *arguments, spim_context *ctx, spim_error *err)
{
    spim_encode_params *params =
        SPIM_ENCODE_PARAMS(.output = cli_value(arguments, "output"), .progress = cli_progress);
    if (arguments->input_count != 1)
        return cli_usage_error(err, "name one folder of PNG frames, or a glob in quotes");
    if (!params->output) return cli_usage_error(err, "no output is named; add -o movie.mp4");
    spim_status status = cli_fps(arguments, &params->fps, err);
    return status ? status : spim_encode(ctx, arguments->inputs[0], params, err);
}

const cli_command cli_encode = {
    .name = "encode",
    .operands = "FOLDER -o OUT.mp4 [OPTION...]",
    .summary = "Join numbered PNGs to a video",
    .example = "spimray encode frames/ --fps 30 -o movie.mp4",
    .flags = {{"output", "OUT", "An .mp4, .webm or .gif", 'o'},
              {"fps", "F", "Frames a second [24, or fewer in a short movie]", 0}},
    .scene_options = (const char *const[]){NULL},
    .run = encode,
};

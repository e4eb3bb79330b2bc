/* spimray movie */
#include <stdlib.h>
#include <string.h>

#include "cli.h"

static spim_status read_axis(const char *text, double axis[3], spim_error *err)
{
    const char *name = text + (*text == '-' || *text == '+');
    if (strlen(name) == 1 && *name >= 'x' && *name <= 'z') {
        axis[*name - 'x'] = *text == '-' ? -1 : 1;
        return SPIM_OK;
    }
    const char *part = text;
    for (int i = 0; i < 3 && part; i++) {
        char *end;
        axis[i] = strtod(part, &end);
        part = end > part && *end == (i < 2 ? ',' : '\0') ? end + 1 : NULL;
    }
    if (part && (axis[0] != 0 || axis[1] != 0 || axis[2] != 0)) return SPIM_OK;
    return cli_usage_error(err, "option 'spin-axis': '%s' is not x, y, z or a direction x,y,z",
                           text);
}

static spim_status read_shard(const char *text, spim_movie_params *params, spim_error *err)
{
    char *slash, *end;
    params->shard = strtoll(text, &slash, 10);
    if (slash > text && *slash == '/') {
        params->shards = strtoll(slash + 1, &end, 10);
        if (!*end && params->shards > 0) return SPIM_OK;
    }
    return cli_usage_error(err, "option 'shard': '%s' is not I/N, as in 0/4", text);
}

static spim_status read_flags(const cli_arguments *arguments, spim_movie_params *params,
                              spim_error *err)
{
    const char *axis = cli_value(arguments, "spin-axis"), *shard = cli_value(arguments, "shard");
    spim_status status = cli_frames(arguments, &params->frames, err);
    if (!status) status = cli_fps(arguments, &params->fps, err);
    if (!status) status = cli_number(arguments, "rock", -360, 360, &params->rock, err);
    if (!status && axis) status = read_axis(axis, params->spin_axis, err);
    if (!status && shard) status = read_shard(shard, params, err);
    return status;
}

/* A range of time points belongs to the movie, and not to its scene. */
static spim_status read_scene(const cli_arguments *arguments, spim_movie_params *params,
                              spim_scene **scene, spim_error *err)
{
    const char *time = cli_value(arguments, "time");
    if (time && (strchr(time, ':') || strcmp(time, "all") == 0)) params->times = time;
    cli_arguments rest = *arguments;
    rest.settings = calloc((size_t)arguments->setting_count + 1, sizeof *rest.settings);
    if (!rest.settings) return cli_out_of_memory(err);
    rest.setting_count = 0;
    for (int i = 0; i < arguments->setting_count; i++)
        if (!params->times || strcmp(arguments->settings[i].name, "time") != 0)
            rest.settings[rest.setting_count++] = arguments->settings[i];
    spim_status status = cli_scene(&rest, scene, err);
    free(rest.settings);
    return status;
}

static spim_status movie(const cli_arguments *arguments, spim_context *ctx, spim_error *err)
{
    spim_movie_params *params =
        SPIM_MOVIE_PARAMS(.output = cli_value(arguments, "output"),
                          .report = cli_value(arguments, "report"), .progress = cli_progress,
                          .turntable = cli_value(arguments, "turntable"),
                          .resume = cli_value(arguments, "resume"));
    const char *keyframes_path = cli_value(arguments, "keyframes");
    spim_scene *scene = NULL;
    spim_keyframes *keyframes = NULL;
    spim_renderer *renderer = NULL;

    spim_status status = read_scene(arguments, params, &scene, err);
    if (!status && !params->output)
        status = cli_usage_error(err, "no output is named; add -o movie.mp4");
    if (!status) status = read_flags(arguments, params, err);
    if (!status && keyframes_path) status = spim_keyframes_load(keyframes_path, &keyframes, err);
    params->keyframes = keyframes;
    if (!status) status = spim_renderer_create(ctx, &renderer, err);
    if (!status) status = spim_render_movie(renderer, scene, params, err);
    spim_renderer_destroy(renderer);
    spim_keyframes_destroy(keyframes);
    spim_scene_destroy(scene);
    return status;
}

const cli_command cli_movie = {
    .name = "movie",
    .operands = "IN... -o OUT.mp4 [OPTION...]",
    .summary = "Render a turntable, a time-lapse (--time all or start:stop:step) or keyframes",
    .example = "spimray movie stack.tif --turntable --elevation 20 --scale-bar -o turn.mp4",
    .flags = {{"output", "OUT", "An .mp4, .webm or .gif, or PNGs as in frames/%04d.png", 'o'},
              {"turntable", NULL, "One full turn, which loops; the default if nothing else moves",
               0},
              {"rock", "DEGREES", "Swing this far to either side", 0},
              {"spin-axis", "AXIS", "Turn or rock about x, y, z or a direction x,y,z", 0},
              {"keyframes", "FILE", "A JSON list such as [{\"frame\": 0, \"zoom\": 1}, ...]", 0},
              {"frames", "N",
               "By default up to the last keyframe, else one for each time point, else 120", 0},
              {"fps", "F", "Frames a second [24, or fewer in a short movie]", 0},
              {"shard", "I/N", "Only the PNGs whose number modulo N is I", 0},
              {"resume", NULL,
               "Keep the PNGs that hold the same scene and are newer than its inputs", 0},
              CLI_REPORT_FLAG,
              CLI_SCENE_FLAG},
    .uses_device = true,
    .run = movie,
};

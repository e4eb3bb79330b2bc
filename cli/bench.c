/* spimray bench */
#include "cli.h"

static spim_status print_result(const spim_bench_result *result, bool as_json, spim_error *err)
{
    cli_terminal_end();
    if (as_json)
        return cli_print_json(json_pack("{s:s, s:I, s:f, s:f}", "device", result->device, "frames",
                                        (json_int_t)result->frames, "ms_per_frame",
                                        result->ms_per_frame, "kernel_ms", result->kernel_ms),
                              err);
    printf("%s: %.3f ms a frame (%.1f a second) over %lld frames, %.3f ms of it casting rays\n",
           result->device, result->ms_per_frame, 1e3 / result->ms_per_frame,
           (long long)result->frames, result->kernel_ms);
    return SPIM_OK;
}

static spim_status bench(const cli_arguments *arguments, spim_context *ctx, spim_error *err)
{
    spim_bench_params *params = SPIM_BENCH_PARAMS(.progress = cli_progress);
    spim_bench_result result = {.struct_size = sizeof result};
    spim_scene *scene;
    spim_renderer *renderer = NULL;
    spim_status status = cli_scene(arguments, &scene, err);
    if (!status) status = cli_frames(arguments, &params->frames, err);
    if (!status) status = spim_renderer_create(ctx, &renderer, err);
    if (!status) status = spim_bench(renderer, scene, params, &result, err);
    if (!status) status = print_result(&result, cli_value(arguments, "json"), err);
    spim_renderer_destroy(renderer);
    spim_scene_destroy(scene);
    return status;
}

const cli_command cli_bench = {
    .name = "bench",
    .operands = "IN... [--frames N] [OPTION...]",
    .summary = "Time the frames of a full turn, after a warm-up",
    .example = "spimray bench stack.tif --frames 24 --size 1024x1024",
    .flags = {{"frames", "N", "How many frames to time [24]", 0},
              {"json", NULL, "Print the result as JSON", 0},
              CLI_SCENE_FLAG},
    .uses_device = true,
    .run = bench,
};

/* Timing a full turn. */
#include <inttypes.h>

#include "base/abi.h"
#include "base/log.h"
#include "os/system.h"
#include "scene/scene.h"
#include "spimray/job.h"

enum { DEFAULT_FRAMES = 24, MOST_FRAMES = 1000000 };

typedef struct {
    spim_renderer *renderer;
    spim_scene *scene;
    spim_bench_result result;
} bench;

static spim_status time_frame(bench *run, double azimuth, const spim_render_params *params,
                              spim_error *err)
{
    double start = spim_os_seconds();
    spim_frame *frame;
    SPIM_TRY(spim_scene_set_numbers(run->scene, "azimuth", &azimuth, 1, err));
    SPIM_TRY(spim_render(run->renderer, run->scene, params, &frame, err));
    const spim_frame_info *info = spim_frame_describe(frame);
    run->result.kernel_ms += info->kernel_ms;
    spim_format(run->result.device, sizeof run->result.device, "%s", info->device);
    spim_frame_destroy(frame);
    run->result.ms_per_frame += 1e3 * (spim_os_seconds() - start);
    return SPIM_OK;
}

static spim_status time_turn(bench *run, const spim_bench_params *params, spim_error *err)
{
    double first = fmod(spim_scene_number(run->scene, SPIM_OPT_AZIMUTH, 0), 360);
    double step = 360 / (double)params->frames;

    /* The warm-up loads, and builds what views along and across the axes need. It ends between two
     * timed views, so that no timed frame finds its rays already cast. */
    const double warm_up[] = {0, 90, 45, -step / 2};
    const spim_render_params *reporting =
        SPIM_RENDER_PARAMS(.progress = params->progress, .progress_user = params->progress_user);
    for (int i = 0; i < SPIM_COUNT(warm_up); i++)
        SPIM_TRY(time_frame(run, first + warm_up[i], reporting, err));

    run->result = (spim_bench_result){.frames = params->frames};
    spim_progress progress = spim_progress_begin(params->progress, params->progress_user, "timing");
    for (int64_t i = 0; i < params->frames; i++) {
        SPIM_TRY(spim_progress_report(progress, (double)i / (double)params->frames, err));
        SPIM_TRY(time_frame(run, first + (double)i * step, NULL, err));
    }
    run->result.ms_per_frame /= (double)params->frames;
    run->result.kernel_ms /= (double)params->frames;
    return SPIM_OK;
}

spim_status spim_bench(spim_renderer *renderer, const spim_scene *scene,
                       const spim_bench_params *params, spim_bench_result *result, spim_error *err)
{
    SPIM_REQUIRE(scene, err);
    SPIM_REQUIRE(result, err);
    spim_bench_params own;
    SPIM_TRY(spim_params_read(&own, sizeof own, params, err));
    if (!own.frames) own.frames = DEFAULT_FRAMES;
    if (own.frames < 1 || own.frames > MOST_FRAMES)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "cannot time %" PRId64 " frames; choose from 1 to %d", own.frames,
                         MOST_FRAMES);
    if (spim_scene_has(scene, SPIM_OPT_MODELVIEW))
        return spim_fail(
            err, SPIM_ERR_ARGUMENT,
            "option 'modelview' fixes the camera, so there is no turn to time; leave it out");

    bench run = {.renderer = renderer};
    SPIM_TRY(spim_scene_copy(scene, &run.scene, err));
    spim_status status = time_turn(&run, &own, err);
    spim_scene_destroy(run.scene);
    return status ? status : spim_result_write(result, &run.result, sizeof run.result, err);
}

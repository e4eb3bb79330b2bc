#include "scene/clock.h"

static spim_clock even_clock(int64_t point, int64_t points, double step)
{
    return (spim_clock){(double)point * step, (double)(points - 1) * step, step, true};
}

static spim_clock stamped_clock(const spim_source *source, int64_t point)
{
    const int64_t points = source->info.shape.t;
    spim_clock clock = {spim_source_time(source, point), spim_source_time(source, points - 1),
                        INFINITY};
    for (int64_t t = 1; t < points; t++)
        if (source->times[t] > source->times[t - 1])
            clock.step = fmin(clock.step, source->times[t] - source->times[t - 1]);
    return clock;
}

spim_clock spim_clock_of(const spim_scene *scene, const spim_render_desc *desc)
{
    const int64_t point = (int64_t)spim_scene_number(scene, SPIM_OPT_TIME, 0);
    int64_t points = 1;
    const spim_source *timed = NULL;
    for (int i = desc->input_count - 1; i >= 0; i--) {
        const spim_source *input = desc->inputs[i];
        points = spim_max(points, input->info.shape.t);
        if (input->times ? point < input->info.shape.t : input->info.time_interval_s > 0)
            timed = input;
    }
    if (spim_scene_has(scene, SPIM_OPT_TIME_INTERVAL) &&
        !(timed && spim_scene_yields(scene, SPIM_OPT_TIME_INTERVAL)))
        return even_clock(point, points, spim_scene_number(scene, SPIM_OPT_TIME_INTERVAL, 0));
    if (timed && timed->times) return stamped_clock(timed, point);
    return even_clock(point, points, timed ? timed->info.time_interval_s : NAN);
}

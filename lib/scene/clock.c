#include "scene/clock.h"

#include "source/stamps.h"

const spim_source *spim_clock_lead(const spim_scene *scene, const spim_sources *sources)
{
    for (int i = 0; i < scene->input_count && !spim_scene_places_separately(scene); i++)
        if (sources->at[i]->info.shape.t > 1) return sources->at[i];
    return NULL;
}

int64_t spim_time_shown(const spim_source *lead, int64_t time, const spim_source *source,
                        bool is_labels)
{
    if (!lead || time >= lead->info.shape.t) return time;
    return is_labels ? spim_time_of_labels(lead, time, source)
                     : spim_time_beside(lead, time, source);
}

void spim_clock_explain(const spim_scene *scene, const spim_render_desc *desc, spim_logger *logger)
{
    const int64_t time = (int64_t)spim_scene_number(scene, SPIM_OPT_TIME, 0);
    for (int c = 0; c < desc->channel_count && desc->lead; c++) {
        const spim_instance *first = &desc->instances[desc->channels[c].first];
        const spim_source *own = first->source;
        if (own->info.shape.t == 1 || first->region.time == time) continue;
        if (isnan(spim_source_time(own, 0) + spim_source_time(desc->lead, 0)))
            spim_log(logger, SPIM_LOG_WARNING,
                     "'%s' has only %d time points, and no times to match them by; its last stays "
                     "on show",
                     own->name, (int)own->info.shape.t);
        else
            spim_log(logger, SPIM_LOG_NOTE, "'%s' shows the time point nearest to that of '%s'",
                     own->name, desc->lead->name);
    }
}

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
    const int64_t points = desc->time_count;
    const spim_source *timed = NULL;
    for (int i = desc->input_count - 1; i >= 0; i--) {
        const spim_source *input = desc->inputs[i];

        if (input->times ? point < input->info.shape.t : input->info.time_interval_s > 0)
            timed = input;
    }
    if (spim_scene_has(scene, SPIM_OPT_TIME_INTERVAL) &&
        !(timed && spim_scene_yields(scene, SPIM_OPT_TIME_INTERVAL)))
        return even_clock(point, points, spim_scene_number(scene, SPIM_OPT_TIME_INTERVAL, 0));
    if (timed && timed->times) return stamped_clock(timed, point);
    return even_clock(point, points, timed ? timed->info.time_interval_s : NAN);
}

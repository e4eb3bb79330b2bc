#include "source/stamps.h"

#include <stdlib.h>

#include "base/growing.h"
#include "base/text.h"

/* So a length that a file merely claims takes no memory. */
enum { MOST_TIMES_FOR_A_STAMP = 64 };

spim_status spim_stamps_add(spim_stamps *stamps, int64_t time, double seconds, spim_error *err)
{
    if (time < 0 || !(fabs(seconds) < 1e15)) return SPIM_OK;
    SPIM_TRY(SPIM_RESERVE(stamps->items, stamps->capacity, stamps->count, err));
    stamps->items[stamps->count++] = (spim_stamp){time, seconds};
    return SPIM_OK;
}

/* Replaces each NaN. False unless the known times rise. */
static bool fill_in(double *times, int64_t count)
{
    int64_t first = -1, last = -1;
    for (int64_t t = 0; t < count; t++) {
        if (isnan(times[t])) continue;
        if (first < 0) first = last = t;
        if (times[t] < times[last]) return false;
        for (int64_t i = last + 1; i < t; i++)
            times[i] =
                times[last] + (times[t] - times[last]) * (double)(i - last) / (double)(t - last);
        last = t;
    }
    if (first < 0 || times[last] == times[first]) return false;
    const double step = (times[last] - times[first]) / (double)(last - first);
    for (int64_t t = 0; t < count; t++)
        if (isnan(times[t])) times[t] = times[first] + step * (double)(t - first);
    return true;
}

/* Takes the times. Some writers compute even ones as floats, which have seven digits. */
static void settle(spim_source *source, double *times)
{
    const int64_t count = source->info.shape.t;
    const double span = times[count - 1] - times[0], step = span / (double)(count - 1);
    bool is_even = true, is_steady = true;
    for (int64_t t = 1; t < count; t++) {
        is_even &= fabs(times[t] - times[0] - step * (double)t) <= fmin(2e-7 * span, 1e-3 * step);
        is_steady &= fabs(times[t] - times[t - 1] - step) <= step / 4;
    }
    if (is_even || (is_steady && source->info.time_interval_s == 0))
        source->info.time_interval_s = spim_round_to_digits(step, 9);
    source->start_s = times[0];
    free(source->times);
    source->times = is_even ? NULL : times;
    if (is_even) free(times);
}

/* Stamps count as they stand if they can be of one clock, and else from each one's start. */
static double head_start(const spim_source *lead, const spim_source *other)
{
    const double apart = other->start_s - lead->start_s;
    return apart <= spim_source_time(lead, lead->info.shape.t - 1) &&
                   -apart <= spim_source_time(other, other->info.shape.t - 1)
               ? apart
               : 0;
}

int64_t spim_time_beside(const spim_source *lead, int64_t time, const spim_source *other)
{
    int64_t low = 0, high = other->info.shape.t - 1;
    const double now = spim_source_time(lead, time) - head_start(lead, other);
    if (other == lead || isnan(now) || isnan(spim_source_time(other, 0)))
        return spim_min(time, high);
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        const double before = spim_source_time(other, middle),
                     after = spim_source_time(other, middle + 1);
        if (now - before > (after - before) * (0.5 + 1e-9))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int64_t spim_time_of_labels(const spim_source *data, int64_t time, const spim_source *labels)
{
    return labels->info.shape.t == data->info.shape.t ? time : spim_time_beside(data, time, labels);
}

spim_status spim_source_set_times(spim_source *source, const spim_stamps *stamps, spim_error *err)
{
    const int64_t count = source->info.shape.t;
    if (count < 2 || count > MOST_TIMES_FOR_A_STAMP * stamps->count) return SPIM_OK;
    double *times = malloc((size_t)count * sizeof *times);
    if (!times) return spim_fail_memory(err, "time stamps");
    for (int64_t t = 0; t < count; t++) times[t] = NAN;
    for (const spim_stamp *each = stamps->items; each < stamps->items + stamps->count; each++)
        if (each->time < count) times[each->time] = fmin(times[each->time], each->seconds);
    if (fill_in(times, count))
        settle(source, times);
    else
        free(times);
    return SPIM_OK;
}

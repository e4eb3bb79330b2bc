#include "figure/units.h"

#include <inttypes.h>
#include <math.h>

double spim_round_below(double limit)
{
    limit *= 1 + 1e-9;
    double power = pow(10, floor(log10(limit)));
    return power * (limit >= 5 * power ? 5 : limit >= 2 * power ? 2 : 1);
}

spim_length_unit spim_length_unit_for(double length, bool calibrated)
{
    length *= 1 + 1e-9;
    if (!calibrated) return (spim_length_unit){fabs(length - 1) < 1e-6 ? "voxel" : "voxels", 1};
    if (length < 1) return (spim_length_unit){"nm", 1e-3};
    return length < 1e3 ? (spim_length_unit){"µm", 1} : (spim_length_unit){"mm", 1e3};
}

spim_phrase spim_length_phrase(double length, spim_length_unit unit)
{
    spim_phrase phrase;
    spim_format(phrase.text, sizeof phrase.text, "%.9g %s", length / unit.size, unit.name);
    return phrase;
}

/* Enough for the interval to show to within half a percent. */
static int decimals_for(double interval)
{
    int decimals = 0;
    while (decimals < 9 && fabs(round(interval) - interval) > 0.005 * interval) {
        interval *= 10;
        decimals++;
    }
    return decimals;
}

spim_phrase spim_time_phrase(spim_clock clock)
{
    spim_phrase phrase;
    char *text = phrase.text;
    const size_t room = sizeof phrase.text;
    const double time = clock.now, duration = clock.last, interval_s = clock.step;
    bool in_minutes = interval_s >= 600 ||
                      (clock.is_even && interval_s >= 59.9 && !decimals_for(interval_s / 60));
    int64_t seconds = llround(time), minutes = in_minutes ? llround(time / 60) : seconds / 60;

    if (interval_s < 0.1 && duration < 1)
        spim_format(text, room, "%.*f ms", decimals_for(1e3 * interval_s), 1e3 * time);
    else if (interval_s < 5 || (!in_minutes && duration < 120))
        spim_format(text, room, "%.*f s", decimals_for(interval_s), time);
    else if (in_minutes && duration < 7200)
        spim_format(text, room, "%" PRId64 " min", minutes);
    else if (in_minutes)
        spim_format(text, room, "%" PRId64 " h %02d min", minutes / 60, (int)(minutes % 60));
    else if (duration < 7200)
        spim_format(text, room, "%" PRId64 " min %02d s", minutes, (int)(seconds % 60));
    else
        spim_format(text, room, "%" PRId64 " h %02d min %02d s", minutes / 60, (int)(minutes % 60),
                    (int)(seconds % 60));
    return phrase;
}

spim_phrase spim_value_phrase(double value, double width)
{
    char digits[64];
    double size = fabs(value), place = floor(log10(width)) - 2; /* of the last digit that matters */
    if (size < 1e7 && place >= -5) {
        double step = pow(10, fmin(place, 0));
        spim_format(digits, sizeof digits, "%.12g", fabs(round(value / step) * step));
    } else {
        int wanted = size > 0 ? (int)(floor(log10(size)) - place) + 1 : 1;
        spim_format(digits, sizeof digits, "%.*g", (int)spim_clamp(wanted, 1, 15), size);
    }
    spim_phrase phrase;
    spim_format(phrase.text, sizeof phrase.text, "%s%s",
                value < 0 && strcmp(digits, "0") != 0 ? "−" : "", digits);
    return phrase;
}

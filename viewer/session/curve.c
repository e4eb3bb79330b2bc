#include "session/curve.h"

#include <stdlib.h>

#include "session/channels.h"

static const char option[] = "opacity-curve";

static double clamped(double value, double low, double high)
{
    return fmin(fmax(value, low), high);
}

/* The library has checked the text. */
static void read_points(opacity_curve *curve, const char *text)
{
    while (text && strchr(text, ':') && curve->count < MOST_CURVE_POINTS) {
        const curve_point point = {strtod(text, NULL), strtod(strchr(text, ':') + 1, NULL)};
        curve->at[curve->count++] = point;
        curve->top = fmax(curve->top, point.a);
        if ((text = strchr(text, ','))) text++;
    }
}

opacity_curve curve_of(const session *s, int channel)
{
    opacity_curve curve = {.gamma = channel_number(s, channel, "gamma"), .top = 1};
    read_points(&curve, channel_item(s, channel, option).text);
    curve.is_default = !curve.count;
    /* They crowd at the low end, where a chord would lie far above the parabola. */
    if (curve.is_default) read_points(&curve, "0:0,0.1:0.01,0.25:0.0625,0.5:0.25,1:1");
    return curve;
}

void curve_store(session *s, int channel, const opacity_curve *curve)
{
    phrase text = {0};
    for (int i = 0; i < curve->count; i++)
        text = phrase_of("%s%s%.9g:%.9g", text.text, i ? "," : "", curve->at[i].n, curve->at[i].a);
    channel_set(s, channel, option, text.text);
}

curve_place curve_place_of(const opacity_curve *curve, int index)
{
    const curve_point point = curve->at[index];
    return (curve_place){pow(point.n, 1 / curve->gamma), sqrt(point.a / curve->top)};
}

static double n_at(const opacity_curve *curve, double across)
{
    return pow(clamped(across, 0, 1), curve->gamma);
}

/* The first point that does not lie before n. */
static int next_point(const opacity_curve *curve, double n)
{
    int next = 0;
    while (next < curve->count && curve->at[next].n < n) next++;
    return next;
}

double curve_height(const opacity_curve *curve, double across)
{
    const double n = n_at(curve, across);
    if (curve->is_default) return n;
    const int next = next_point(curve, n);
    const curve_point from = curve->at[MAX(next - 1, 0)],
                      to = curve->at[MIN(next, curve->count - 1)];
    const double share = to.n > from.n ? (n - from.n) / (to.n - from.n) : 0;
    return sqrt((from.a + share * (to.a - from.a)) / curve->top);
}

int curve_find(const opacity_curve *curve, curve_place place, curve_place reach)
{
    int found = -1;
    double least = 1;
    for (int i = 0; i < curve->count; i++) {
        const curve_place own = curve_place_of(curve, i);
        const double way =
            hypot((own.across - place.across) / reach.across, (own.up - place.up) / reach.up);
        if (way >= least) continue;
        least = way;
        found = i;
    }
    return found;
}

int curve_add(opacity_curve *curve, curve_place place)
{
    if (curve->count == MOST_CURVE_POINTS) return -1;
    const int index = next_point(curve, n_at(curve, place.across));
    memmove(curve->at + index + 1, curve->at + index,
            (size_t)(curve->count++ - index) * sizeof *curve->at);
    curve_move(curve, index, place);
    return index;
}

void curve_move(opacity_curve *curve, int index, curve_place place)
{
    const double n = n_at(curve, place.across), a = curve->top * pow(clamped(place.up, 0, 1), 2);
    curve->at[index] =
        (curve_point){clamped(round_within(n, n / 200), index ? curve->at[index - 1].n : 0,
                              index + 1 < curve->count ? curve->at[index + 1].n : 1),
                      fmin(round_within(a, a / 20), curve->top)};
    curve->is_default = false;
}

void curve_remove(opacity_curve *curve, int index)
{
    if (curve->count == 1) return;
    memmove(curve->at + index, curve->at + index + 1,
            (size_t)(--curve->count - index) * sizeof *curve->at);
    curve->is_default = false;
}

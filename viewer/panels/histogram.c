/* A channel's histogram on a logarithmic scale, under the curve of its gamma or its opacity. */
#include "panels/panels.h"
#include "session/channels.h"

enum { PLOT_HEIGHT = 58, TALL_HEIGHT = 104, CURVE_MARGIN = 10 /* keeps points off the handles */ };
enum { STRIP_HEIGHT = 8, INSET = 5, CURVE_STEPS = 16, COLUMN_WIDTH = 2 };

typedef enum { LOW, HIGH, ISO, HANDLES } handle;

span histogram_span(session *s, int channel)
{
    double axis[2];
    channel_axis(s, channel, axis);
    return (span){axis[0], axis[1]};
}

static float x_of(ui_rect plot, span range, double value)
{
    double share = (value - range.min) / (range.max - range.min);
    return plot.x + plot.width * (float)fmin(fmax(share, 0), 1);
}

/* A column shows the fullest bin under it. */
static void draw_counts(const histogram *h, ui_rect plot, span range, const double ends[2],
                        ui_color color)
{
    uint64_t most = 1;
    for (int i = 0; i < h->bins; i++) most = SDL_max(most, h->counts[i]);
    int columns = (int)(plot.width / COLUMN_WIDTH);
    double step = (range.max - range.min) / columns, per_value = h->bins / (h->high - h->low);
    for (int column = 0; column < columns; column++) {
        double low = range.min + column * step;
        int first = (int)fmin(fmax((low - h->low) * per_value, 0), h->bins);
        int stop = (int)fmin(fmax(ceil((low + step - h->low) * per_value), 0), h->bins);
        uint64_t count = 0;
        for (int i = first; i < stop; i++) count = SDL_max(count, h->counts[i]);
        float height =
            ceilf((plot.height - 4) * (float)(log1p((double)count) / log1p((double)most)));
        bool inside = low + step > ends[0] && low < ends[1];
        if (count)
            ui_draw_box((ui_rect){plot.x + (float)(column * COLUMN_WIDTH),
                                  plot.y + plot.height - height, COLUMN_WIDTH, height},
                        (color & 0xFFFFFF00) | (inside ? 0x68 : 0x34), 0);
    }
}

static void draw_gamma(ui_rect plot, float left, float right, double gamma)
{
    ui_point last = {left, plot.y + plot.height};
    for (int i = 1; i <= CURVE_STEPS; i++) {
        float share = (float)(i * i) / (CURVE_STEPS * CURVE_STEPS);
        ui_point next = {left + share * (right - left),
                         plot.y + plot.height - (plot.height - 2) * powf(share, (float)gamma)};
        ui_draw_line(last, next, 0xDDE1E8B0, 1);
        last = next;
    }
}

static void draw_handle(ui_rect plot, float x, ui_color color)
{
    x = roundf(x);
    ui_draw_box((ui_rect){x - 0.5f, plot.y, 1, plot.height}, (color & 0xFFFFFF00) | 0x90, 0);
    ui_draw_box((ui_rect){x - 4, plot.y + plot.height - 4, 8, STRIP_HEIGHT + 6}, color, 3);
}

static void drag(session *s, int channel, handle which, double values[HANDLES], double value,
                 double gap)
{
    if (which == ISO) {
        channel_set(s, channel, "iso", phrase_of("%.9g", value).text);
        return;
    }
    values[which] = which == LOW ? fmin(value, values[HIGH] - gap) : fmax(value, values[LOW] + gap);
    channel_set(s, channel, "window", phrase_of("%.9g:%.9g", values[LOW], values[HIGH]).text);
}

/* Where the opacity curve runs from 0 to 1. */
static ui_rect frame_of(ui_rect plot, span range, const double ends[2])
{
    const float left = x_of(plot, range, ends[0]);
    return (ui_rect){left, plot.y + INSET + 1, fmaxf(x_of(plot, range, ends[1]) - left, 1),
                     plot.height - INSET - 1 - CURVE_MARGIN};
}

static void draw_plot(session *s, int channel, ui_rect plot, span range, const double ends[2])
{
    phrase color = channel_color(s, channel);
    const histogram *h = questions_histogram(s, channel);
    const float left = x_of(plot, range, ends[0]), right = x_of(plot, range, ends[1]);
    const float bottom = plot.y + plot.height;
    ui_draw_box(
        (ui_rect){plot.x - INSET, plot.y, plot.width + 2 * INSET, plot.height + STRIP_HEIGHT},
        UI_BACKDROP, 4);
    if (h && channel_has(s, channel, SPIM_TRAIT_VOXEL_UNITS))
        draw_counts(h, plot, range, ends, color_named(color.text));
    color_draw((ui_rect){left, bottom, right - left, STRIP_HEIGHT}, color.text);
    ui_draw_box((ui_rect){right, bottom, plot.x + plot.width - right, STRIP_HEIGHT},
                color_named(color.text), 0);
    if (!channel_takes(s, channel, "opacity-curve"))
        draw_gamma(plot, left, right, channel_number(s, channel, "gamma"));
}

void histogram_show(session *s, int channel)
{
    static handle held;    /* the pointer holds one at a time, */
    static span held_span; /* and the axis stays put meanwhile */
    const bool has_curve = channel_takes(s, channel, "opacity-curve");
    const float height = has_curve ? TALL_HEIGHT : PLOT_HEIGHT;
    ui_touch touch = ui_area("histogram", ui_room().width, height + STRIP_HEIGHT + 2);
    ui_rect plot = {touch.rect.x + INSET, touch.rect.y, touch.rect.width - 2 * INSET, height};
    span range = touch.held && !touch.pressed ? held_span : histogram_span(s, channel);
    double values[HANDLES] = {[ISO] = channel_number(s, channel, "iso")};
    channel_window(s, channel, values);
    handle count = channel_takes(s, channel, "iso") ? HANDLES : ISO;

    double width = range.max - range.min;
    double pointed = range.min + width * SDL_clamp((ui_pointer().x - plot.x) / plot.width, 0, 1);
    ui_tooltip(phrase_of("Here: %s. The counts are on a logarithmic scale%s",
                         phrase_number(round_within(pointed, width / 400)).text,
                         has_curve ? ", and the curve is the root of the opacity. Click to add a "
                                     "point, drag it, or right-click to remove it"
                                   : "")
                   .text);
    if (touch.pressed) {
        held_span = range;
        held = LOW;
        for (handle each = HIGH; each < count; each++)
            if (fabs(values[each] - pointed) < fabs(values[held] - pointed)) held = each;
    }
    const bool edits_curve =
        has_curve && curve_plot_edit(s, channel, &touch, frame_of(plot, range, values));
    if (touch.held && touch.drag.x != 0 && !edits_curve)
        drag(s, channel, held, values, round_within(pointed, width / 400),
             round_within(width / 200, width / 400));

    draw_plot(s, channel, plot, range, values);
    for (handle each = LOW; each < count; each++)
        draw_handle(plot, x_of(plot, range, values[each]), each == ISO ? UI_WARNING : UI_TEXT);
    if (has_curve) curve_plot_draw(s, channel, plot, frame_of(plot, range, values), touch.hovered);
}

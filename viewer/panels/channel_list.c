/* Each channel's switch, colour, window, gamma, mode and what that mode takes. */
#include "channels.h"
#include "panels/panels.h"

enum { SWATCH_WIDTH = 64 };

static void show_slider(app *a, int channel, const char *option, span range)
{
    double value = channel_number(a, channel, option);
    control_label(option);
    if (widget_slider(option, &value, range))
        channel_set(a, channel, option, phrase_of("%.15g", value).text);
}

static void show_window(app *a, int channel)
{
    double ends[2];
    channel_window(a, channel, ends);
    control_label("window");
    float width = widget_share(3);
    bool changed = widget_number("window start", &ends[0], width);
    ui_same_line(UI_GAP);
    changed |= widget_number("window end", &ends[1], width);
    if (changed) channel_set(a, channel, "window", phrase_of("%.9g:%.9g", ends[0], ends[1]).text);
    ui_same_line(UI_GAP);
    if (widget_button("Auto", width, false, "Choose the window from the data on show"))
        channel_auto_window(a, channel);
}

static void show_settings(app *a, int channel)
{
    histogram_show(a, channel);
    show_window(a, channel);
    show_slider(a, channel, "gamma", (span){0.2, 5, .logarithmic = true});
    if (a->facts.channel_count > 1) {
        control_label("mode");
        const char *mode = widget_choice("mode", channel_item(a, channel, "mode").text,
                                         spim_option_find("mode")->choices, UI_REST);
        if (mode) channel_set_mode(a, channel, mode);
    }
    if (channel_takes(a, channel, "iso"))
        show_slider(a, channel, "iso", histogram_span(a, channel));
    if (channel_takes(a, channel, "attenuation"))
        show_slider(a, channel, "attenuation", (span){0.2, 200, .logarithmic = true});
    if (channel_takes(a, channel, "opacity"))
        show_slider(a, channel, "opacity", (span){2, 5000, .logarithmic = true});
}

static void show_channel(app *a, int channel)
{
    bool shown = channel_place(a, channel) >= 0, is_last = shown && channel_at(a, 1) < 0;
    ui_rect row = ui_room();
    phrase name = phrase_fitted(facts_channel(&a->facts, channel)->name,
                                row.width - SWATCH_WIDTH - ICON_WIDTH - 3 * UI_GAP);
    if (ui_checkbox(phrase_of("%s##shown", name.text).text, &shown) && is_last)
        app_note(a, "A picture needs one channel at least");
    else if (shown != (channel_place(a, channel) >= 0))
        channel_show(a, channel, shown);
    if (channel_place(a, channel) < 0) return;
    if (facts_channel(&a->facts, channel)->is_labels) {
        control_slider(a, "label-opacity", (span){0, 1});
        return;
    }
    ui_move_to((ui_point){row.x + row.width - SWATCH_WIDTH, row.y});
    color_choice(a, channel, SWATCH_WIDTH);
    show_settings(a, channel);
    ui_space(1, 4);
}

void channels_panel(app *a)
{
    for (int channel = 0; channel < a->facts.channel_count; channel++) {
        ui_group_begin(phrase_of("Channel %d", channel).text);
        show_channel(a, channel);
        ui_group_end();
    }
}

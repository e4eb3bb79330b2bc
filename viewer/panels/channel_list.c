/* Each channel's switch, colour, window, gamma, mode and what that mode takes. */
#include "panels/panels.h"
#include "session/channels.h"

enum { SWATCH_WIDTH = 64 };

static void show_slider(session *s, int channel, const char *option, span range)
{
    double value = channel_number(s, channel, option);
    control_label(option);
    if (widget_slider(option, &value, range))
        channel_set(s, channel, option, phrase_of("%.15g", value).text);
}

static void show_window(session *s, int channel)
{
    double ends[2];
    channel_window(s, channel, ends);
    control_label("window");
    float width = widget_share(3);
    bool changed = widget_number("window start", &ends[0], width);
    ui_same_line(UI_GAP);
    changed |= widget_number("window end", &ends[1], width);
    if (changed) channel_set(s, channel, "window", phrase_of("%.9g:%.9g", ends[0], ends[1]).text);
    ui_same_line(UI_GAP);
    if (widget_button("Auto", width, false, "Choose the window from the data on show"))
        channel_auto_window(s, channel);
}

static void show_settings(session *s, int channel)
{
    histogram_show(s, channel);
    show_window(s, channel);
    show_slider(s, channel, "gamma", (span){0.2, 5, .logarithmic = true});
    if (s->facts.channel_count > 1) {
        control_label("mode");
        const char *mode = widget_choice("mode", channel_item(s, channel, "mode").text,
                                         spim_option_find("mode")->choices, UI_REST);
        if (mode) channel_set_mode(s, channel, mode);
    }
    if (channel_takes(s, channel, "iso"))
        show_slider(s, channel, "iso", histogram_span(s, channel));
    if (channel_takes(s, channel, "attenuation"))
        show_slider(s, channel, "attenuation", (span){0.2, 200, .logarithmic = true});
    if (channel_takes(s, channel, "opacity"))
        show_slider(s, channel, "opacity", (span){2, 5000, .logarithmic = true});
    if (channel_takes(s, channel, "opacity-curve")) curve_field_show(s, channel);
}

static void show_channel(session *s, int channel)
{
    bool shown = channel_place(s, channel) >= 0, is_last = shown && channel_at(s, 1) < 0;
    ui_rect row = ui_room();
    phrase name = phrase_fitted(facts_channel(&s->facts, channel)->name,
                                row.width - SWATCH_WIDTH - ICON_WIDTH - 3 * UI_GAP);
    if (ui_checkbox(phrase_of("%s##shown", name.text).text, &shown) && is_last)
        session_note(s, "A picture needs one channel at least");
    else if (shown != (channel_place(s, channel) >= 0))
        channel_show(s, channel, shown);
    if (channel_place(s, channel) < 0) return;
    if (facts_channel(&s->facts, channel)->is_labels) {
        label_controls(s);
        return;
    }
    ui_move_to((ui_point){row.x + row.width - SWATCH_WIDTH, row.y});
    color_choice(s, channel, SWATCH_WIDTH);
    show_settings(s, channel);
    ui_space(1, 4);
}

void channels_panel(session *s)
{
    for (int channel = 0; channel < s->facts.channel_count; channel++) {
        ui_group_begin(phrase_of("Channel %d", channel).text);
        show_channel(s, channel);
        ui_group_end();
    }
}

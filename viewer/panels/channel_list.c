/* Each channel's switch, colour, window, gamma, mode and what that mode takes. */
#include "panels/panels.h"
#include "session/channels.h"

enum { SWATCH_WIDTH = 64, SOLO_WIDTH = 44 };
/* With more, the list is compact, and the settings of one channel follow it. */
enum { MOST_UNFOLDED = 3 };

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
    if (channel_place(s, channel) < 0) return;
    if (facts_channel(&s->facts, channel)->is_labels) {
        label_controls(s);
        return;
    }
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

static void show_switch(session *s, int channel, const char *name)
{
    bool shown = channel_place(s, channel) >= 0, is_last = shown && channel_at(s, 1) < 0;
    if (ui_checkbox(phrase_of("%s##shown", name).text, &shown) && is_last)
        session_note(s, "A picture needs one channel at least");
    else if (shown != (channel_place(s, channel) >= 0))
        channel_show(s, channel, shown);
}

/* In a compact list, a click on the name opens the channel's settings. */
static void show_row(app *a, int channel, bool is_compact)
{
    session *s = a->session;
    const spim_frame_channel_info *about = facts_channel(&s->facts, channel);
    const ui_rect row = ui_room();
    const float right = row.x + row.width - SWATCH_WIDTH - SOLO_WIDTH - UI_GAP;
    const phrase name = phrase_fitted(about->name, right - row.x - ICON_WIDTH - 3 * UI_GAP);
    show_switch(s, channel, is_compact ? "" : name.text);
    if (is_compact) {
        const float left = row.x + ICON_WIDTH;
        ui_move_to((ui_point){left, row.y});
        const ui_touch touch = ui_area("name", right - left - UI_GAP, UI_ROW_HEIGHT);
        if (touch.clicked) a->open_channel = channel;
        if (channel == a->open_channel || touch.hovered)
            ui_draw_box(touch.rect, touch.hovered ? UI_HOVER : UI_FIELD, 4);
        ui_draw_text((ui_point){left + UI_GAP, row.y + 4},
                     channel_place(s, channel) < 0 ? UI_DIM : UI_TEXT, name.text);
    }
    ui_move_to((ui_point){right, row.y});
    if (s->facts.channel_count > 1 &&
        widget_flat("Solo##solo", SOLO_WIDTH, channel_is_solo(s, channel),
                    "Show it alone; click again for the others"))
        channel_solo(s, a->open_channel = channel);
    ui_move_to((ui_point){right + SOLO_WIDTH + UI_GAP, row.y});
    if (!about->is_labels && channel_place(s, channel) >= 0) color_choice(s, channel, SWATCH_WIDTH);
    ui_move_to((ui_point){row.x, row.y + UI_ROW_HEIGHT + (is_compact ? 0.0f : UI_GAP)});
}

void channels_panel(app *a)
{
    session *s = a->session;
    const bool is_compact = s->facts.channel_count > MOST_UNFOLDED;
    if (a->open_channel >= s->facts.channel_count) a->open_channel = 0;
    for (int channel = 0; channel < s->facts.channel_count; channel++) {
        ui_group_begin(phrase_of("Channel %d", channel).text);
        show_row(a, channel, is_compact);
        if (!is_compact) show_settings(s, channel);
        if (!is_compact) ui_space(1, 4);
        ui_group_end();
    }
    if (!is_compact) return;
    ui_group_begin(phrase_of("Channel %d", a->open_channel).text);
    ui_space(1, 0);
    show_settings(s, a->open_channel);
    ui_group_end();
}

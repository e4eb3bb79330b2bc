/* The time slider and playback. */
#include "panels/panels.h"

void timeline_show(session *s, ui_rect rect)
{
    ui_region_begin("Timeline", rect, (ui_point){UI_GAP, 7}, UI_REGION_FIXED);
    ui_disable_begin(!session_knows_data(s));
    if (widget_button(s->playing ? "❚❚##Play" : "▶##Play", 36, s->playing, "Play or pause (Space)"))
        motion_toggle_play(s);
    ui_same_line(2 * UI_GAP);

    double time = option_number(s->doc.scene, "time"), last = (double)s->facts.times - 1;
    phrase of = phrase_of("/ %.0f", last);
    const float field = 48;
    bool roomy = rect.width > 400;
    /* Its room is fixed, so that the track does not move under the pointer. */
    const phrase clock = facts_time(&s->facts);
    const float clock_width = roomy && clock.text[0] ? 72 : 0;
    float after =
        field + ui_text_size(of.text).x + 4 * UI_GAP + (roomy ? field + 44 : 0) + clock_width;
    bool changed =
        widget_track("time", &time, 1, (span){0, last, .whole = true}, ui_room().width - after);
    ui_same_line(2 * UI_GAP);
    changed |= widget_number("time value", &time, field);
    if (changed) {
        s->playing = false;
        session_set_numbers(s, "time", &(double){fmin(fmax(round(time), 0), last)}, 1);
    }
    ui_same_line(UI_GAP);
    ui_text(UI_DIM, of.text);
    if (roomy) {
        ui_same_line(2 * UI_GAP);
        const ui_rect at = ui_room();
        ui_draw_text((ui_point){at.x, at.y + 4}, UI_TEXT, clock.text);
        ui_move_to((ui_point){at.x + clock_width + UI_GAP, at.y});
        if (widget_number("playback rate", &s->fps, field)) s->fps = fmin(fmax(s->fps, 0.1), 1000);
        ui_tooltip("Time points a second, as far as the disk keeps up");
        ui_same_line(UI_GAP);
        ui_text(UI_DIM, "fps");
    }
    ui_disable_end();
    ui_region_end();
}

/* The opacity curve, over the part of a histogram that the window spans. */
#include "panels/panels.h"
#include "session/channels.h"
#include "session/curve.h"

enum { REACH = 8, WINDOW_REACH = 4, POINT_RADIUS = 3 };

static curve_place pointer_in(ui_rect frame)
{
    return (curve_place){(ui_pointer().x - frame.x) / frame.width,
                         (frame.y + frame.height - ui_pointer().y) / frame.height};
}

static int point_under_pointer(const opacity_curve *curve, ui_rect frame)
{
    return curve_find(curve, pointer_in(frame),
                      (curve_place){REACH / frame.width, REACH / frame.height});
}

/* The window's own handles keep their lines, and all that lies outside it. */
static bool is_free(ui_rect frame)
{
    const curve_place place = pointer_in(frame);
    return place.up >= 0 && fmin(place.across, 1 - place.across) * frame.width > WINDOW_REACH;
}

bool curve_plot_edit(session *s, int channel, const ui_touch *touch, ui_rect frame)
{
    static opacity_curve curve; /* that the pointer holds, with its scale, */
    static int held;            /* and at which point; or -1 */
    static bool has_pointer;
    if (!touch->held) return false;
    bool changed = false;
    if (touch->pressed) {
        curve = curve_of(s, channel);
        held = point_under_pointer(&curve, frame);
        has_pointer = held >= 0 || is_free(frame);
        if (held >= 0 && !touch->primary) {
            curve_remove(&curve, held);
            held = -1;
            changed = true;
        } else if (held < 0 && has_pointer && touch->primary) {
            held = curve_add(&curve, pointer_in(frame));
            changed = held >= 0;
            if (!changed) session_note(s, "The curve is full; a right click removes a point");
        }
    } else if (held >= 0 && (touch->drag.x != 0 || touch->drag.y != 0)) {
        curve_move(&curve, held, pointer_in(frame));
        changed = true;
    }
    if (changed) curve_store(s, channel, &curve);
    return has_pointer;
}

static ui_point point_at(ui_rect frame, curve_place place)
{
    return (ui_point){frame.x + frame.width * (float)place.across,
                      frame.y + frame.height * (float)(1 - place.up)};
}

void curve_plot_draw(const session *s, int channel, ui_rect plot, ui_rect frame, bool is_hovered)
{
    const opacity_curve curve = curve_of(s, channel);
    ui_point last;
    for (int column = 0; column <= (int)plot.width; column += 2) {
        const double across = (plot.x + (float)column - frame.x) / frame.width;
        const ui_point next = point_at(frame, (curve_place){across, curve_height(&curve, across)});
        if (column) ui_draw_line(last, next, UI_ACCENT, 1.5f);
        last = next;
    }
    const int pointed = is_hovered ? point_under_pointer(&curve, frame) : -1;
    for (int i = 0; i < curve.count; i++) {
        const ui_point at = point_at(frame, curve_place_of(&curve, i));
        ui_draw_disc(at, POINT_RADIUS + 2, UI_BACKDROP);
        ui_draw_disc(at, POINT_RADIUS + 1, i == pointed ? 0xFFFFFFFF : UI_ACCENT);
    }
}

void curve_field_show(session *s, int channel)
{
    const char *option = "opacity-curve";
    const phrase text =
        curve_of(s, channel).is_default ? (phrase){0} : channel_item(s, channel, option);
    widget_label("Curve", spim_option_find(option)->summary);
    const ui_edit edit = ui_field("##curve", text.text, "n²", -ICON_WIDTH - UI_GAP, 1);
    if (edit.done && strchr(edit.text, ';'))
        messages_add(&s->messages, MESSAGE_REFUSAL,
                     "a channel has one curve; part its points by ','");
    else if (edit.done)
        channel_set(s, channel, option, *edit.text ? edit.text : "auto");
    ui_same_line(UI_GAP);
    if (widget_flat("✕##Reset curve", ICON_WIDTH, false, "Back to n²"))
        channel_set(s, channel, option, "auto");
}

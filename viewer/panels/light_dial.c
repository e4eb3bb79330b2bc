/* The light: a lamp that is dragged over a ball, or around and behind it. */
#include "panels/panels.h"
#include "session/light.h"

enum { BALL_RADIUS = 21, DIAL_RADIUS = 2 * BALL_RADIUS, LAMP_RADIUS = 5, SHADES = 12 };

static ui_point moved(ui_point middle, light_place place, double scale)
{
    return (ui_point){middle.x + (float)(scale * place.right),
                      middle.y - (float)(scale * place.up)};
}

/* Ever smaller and brighter discs, towards the side that faces the lamp. */
static void draw_ball(ui_point middle, light_place lamp, bool is_flat)
{
    const double way = hypot(lamp.right, lamp.up), inwards = 1 / fmax(way, 1);
    ui_draw_disc(middle, BALL_RADIUS, is_flat ? UI_DIM : UI_HOVER);
    for (int i = 1; i < SHADES && !is_flat; i++) {
        const double shift = BALL_RADIUS * (double)i / SHADES;
        ui_draw_disc(moved(middle, lamp, shift * inwards), (float)(BALL_RADIUS - shift),
                     0xFFFFFF00 | (ui_color)(0x28 * fmin(2 - way, 1)));
    }
}

static void show_dial(session *s, bool is_flat)
{
    const ui_touch touch = ui_area("light dial", 2 * DIAL_RADIUS, 2 * DIAL_RADIUS);
    ui_tooltip("Drag the light; in the outer ring it is behind. Or Ctrl+drag in the picture");
    const ui_point middle = {touch.rect.x + DIAL_RADIUS, touch.rect.y + DIAL_RADIUS};
    if (touch.held)
        light_move(s, (light_place){(ui_pointer().x - middle.x) / BALL_RADIUS,
                                    (middle.y - ui_pointer().y) / BALL_RADIUS});
    const light_place lamp = light_place_of(s);
    ui_draw_disc(middle, DIAL_RADIUS, UI_BACKDROP);
    draw_ball(middle, lamp, is_flat);
    if (is_flat) return;
    ui_draw_disc(moved(middle, lamp, BALL_RADIUS), LAMP_RADIUS + 1, UI_BACKDROP);
    ui_draw_disc(moved(middle, lamp, BALL_RADIUS), LAMP_RADIUS, UI_WARNING);
}

void light_dial_show(session *s)
{
    static const char *const kinds[] = {"studio", "flat"}, *const angles[] = {"right", "above"};
    const phrase light = option_phrase(s->doc.scene, "light");
    control_label("light");
    const ui_rect room = ui_room();
    const float width = widget_share(2);
    for (int i = 0; i < 2; i++) {
        if (i) ui_same_line(UI_GAP);
        if (widget_button(phrase_title(kinds[i]).text, width, strcasecmp(light.text, kinds[i]) == 0,
                          NULL))
            session_set(s, "light", i ? kinds[i] : NULL);
    }
    const float top = ui_room().y;
    double degrees[2];
    light_degrees(s, degrees);
    for (int i = 0; i < 2; i++) {
        const float y = top + DIAL_RADIUS + (i ? UI_GAP / 2.0f : -UI_ROW_HEIGHT - UI_GAP / 2.0f);
        const float x = room.x + room.width - NUMBER_WIDTH;
        const phrase label = phrase_of("° %s", angles[i]);
        ui_draw_text((ui_point){x + NUMBER_WIDTH - ui_text_size("° above").x, y + 4}, UI_DIM,
                     label.text);
        ui_move_to((ui_point){room.x + width + UI_GAP, y});
        if (widget_number(phrase_of("light %s", angles[i]).text, &degrees[i],
                          width - ui_text_size("° above").x - 3))
            light_set_degrees(s, degrees);
    }
    ui_move_to((ui_point){room.x + roundf(width / 2) - DIAL_RADIUS, top});
    show_dial(s, strcasecmp(light.text, "flat") == 0);
}

/* What an empty viewer shows. */
#include "panels/panels.h"

static void draw_centred(ui_rect rect, float y, ui_color color, const char *text)
{
    ui_draw_text((ui_point){roundf(rect.x + (rect.width - ui_text_size(text).x) / 2), y}, color,
                 text);
}

void welcome_show(app *a, ui_rect rect)
{
    const float button_width = 150;
    ui_region_begin("Welcome", rect, (ui_point){0}, UI_REGION_FIXED);
    ui_draw_box(rect, UI_BACKDROP, 0);
    float middle = roundf(rect.y + rect.height / 2);
    ui_font_begin(UI_FONT_TITLE);
    draw_centred(rect, middle - 80, UI_TEXT, "spimray");
    ui_font_end();
    draw_centred(rect, middle - 32, UI_DIM, "Drop a stack, a folder or a saved picture here");
    ui_move_to((ui_point){roundf(rect.x + rect.width / 2) - button_width - UI_GAP, middle + 8});
    if (widget_button("Open…##Open a file", button_width, false, NULL)) app_command(a, "open");
    ui_same_line(2 * UI_GAP);
    if (widget_button("Show the demo", button_width, true, "A made-up fly embryo"))
        session_open_one(a->session, "demo:");
    ui_region_end();
}

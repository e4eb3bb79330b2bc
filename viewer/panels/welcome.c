/* What an empty viewer shows. */
#include "panels/panels.h"
#include "session/recent.h"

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
    const float list_height = (float)recent_count(a->session) * (UI_ROW_HEIGHT - 2 + UI_GAP);
    const float middle = roundf(rect.y + fmaxf((rect.height - list_height) / 2, 90));
    ui_font_begin(UI_FONT_TITLE);
    draw_centred(rect, middle - 80, UI_TEXT, "spimray");
    ui_font_end();
    draw_centred(rect, middle - 32, UI_DIM, "Drop a stack, a folder or a saved picture here");
    ui_move_to((ui_point){roundf(rect.x + rect.width / 2) - button_width - UI_GAP, middle + 8});
    if (widget_button("Open…##Open a file", button_width, false, NULL)) app_command(a, "open");
    ui_same_line(2 * UI_GAP);
    if (widget_button("Show the demo", button_width, true, "A made-up fly embryo"))
        session_open_one(a->session, "demo:");
    const float list_width = fminf(520, rect.width);
    ui_move_to((ui_point){roundf(rect.x + (rect.width - list_width) / 2), middle + 60});
    if (recent_count(a->session)) ui_text(UI_DIM, "  Recent");
    ui_move_to((ui_point){roundf(rect.x + (rect.width - list_width) / 2), ui_room().y});
    recent_list_show(a->session, list_width);
    ui_region_end();
}

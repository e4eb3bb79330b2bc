/* What the tool in use has to say, at the foot of the picture. */
#include "panels/panels.h"
#include "session/tools.h"

enum { WIDTH = 400, BUTTON_WIDTH = 64 };

static void show_points(app *a, ui_rect row)
{
    session *s = a->session;
    const int count = points_count(s);
    if (count) ui_text(UI_TEXT, phrase_of("%d point%s", count, count > 1 ? "s" : "").text);
    if (!count) ui_text(UI_DIM, "Click to place a point");
    ui_move_to((ui_point){row.x + row.width - ICON_WIDTH - 2 * (BUTTON_WIDTH + UI_GAP), row.y});
    ui_disable_begin(!count);
    if (widget_button("Save…##Save points", BUTTON_WIDTH, true, "As a CSV, which --points reads"))
        app_choose(a, "Save the points", phrase_of("%s-points.csv", session_stem(s).text).text,
                   points_save);
    ui_same_line(UI_GAP);
    if (widget_button("Clear##Clear points", BUTTON_WIDTH, false, NULL)) points_clear(s);
    ui_disable_end();
}

void tool_box_show(app *a, ui_rect over)
{
    session *s = a->session;
    if (!s->tool || !session_knows_data(s)) return;
    const float width = fminf(WIDTH, over.width - 8);
    const bool has_progress = worker_progress(session_worker_at_work(s)).task[0];
    widget_box_begin("Tool", over, over.y + over.height - (has_progress ? 106.0f : 56.0f), width);
    const ui_rect row = ui_room();
    if (s->tool == TOOL_POINTS)
        show_points(a, row);
    else if (s->ruler.count == 2)
        ui_text(UI_TEXT, ruler_report(s).text);
    else
        ui_text(UI_DIM, s->ruler.count ? "Click the other end" : "Click one end of the distance");
    ui_move_to((ui_point){row.x + row.width - ICON_WIDTH, row.y});
    if (widget_flat("✕##Close tool", ICON_WIDTH, false, "Esc"))
        app_command(a, s->tool == TOOL_POINTS ? "place-points" : "ruler");
    ui_region_end();
}

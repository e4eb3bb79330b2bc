/* The measured objects, under the picture. */
#include "panels/panels.h"
#include "session/objects.h"

typedef struct {
    const object_list *list;
    phrase text;
} cells;

static const char *cell_text(void *user, int row, int column)
{
    cells *c = user;
    const char *name = c->list->names[column], *arrow = c->list->descends ? " ▼" : " ▲";
    c->text = row >= 0
                  ? objects_cell(c->list, row, column)
                  : phrase_of("%s%s##%s", name, column == c->list->sorted_by ? arrow : "", name);
    return c->text.text;
}

/* Returns whether the table is to close. */
static bool show_title(session *s, const object_list *list)
{
    const ui_rect row = ui_room();
    ui_text(UI_TEXT, phrase_of("%d object%s", list->rows, list->rows == 1 ? "" : "s").text);
    ui_same_line(UI_PADDING);
    if (!objects_are_stale(s))
        ui_text(UI_DIM, "Click a heading to sort, or a row to go there");
    else if (widget_button("Out of date: measure again##Measure again", 0, true, NULL))
        objects_measure(s);
    ui_move_to((ui_point){row.x + row.width - ICON_WIDTH, row.y});
    return widget_flat("✕##Close objects", ICON_WIDTH, false, NULL);
}

void objects_show(session *s, ui_rect rect)
{
    cells c = {objects_of(s)};
    ui_region_begin("Objects", rect, (ui_point){UI_PADDING, UI_GAP}, UI_REGION_FIXED);
    ui_group_begin("Objects");
    const bool closes = show_title(s, c.list);
    const ui_table_click click = ui_table_show(
        "Table", &(ui_table){c.list->columns, c.list->rows, c.list->chosen, cell_text, &c});
    ui_group_end();
    ui_region_end();
    if (click.heading >= 0) objects_sort(s, click.heading);
    if (click.row >= 0) objects_go_to(s, click.row);
    if (closes) objects_close(s);
}

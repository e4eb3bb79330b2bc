/* The list of what the mouse and the keys do. */
#include "panels/panels.h"

enum { COLUMN_WIDTH = 370, KEYS_WIDTH = 116, LINE_HEIGHT = 22 };

static const command mouse[] = {
    {.keys = {"Drag"}, "Turn the specimen"},
    {.keys = {"Right drag"}, "Pan; also middle, or with Shift"},
    {.keys = {"Ctrl+drag"}, "Move the light, in the mode lit"},
    {.keys = {"Wheel"}, "Zoom toward the pointer"},
    {.keys = {"Double click"}, "Centre on the voxel"},
    {.keys = {"Drag a handle"}, "In Geometry: cut; Shift tilts a plane"},
    {.keys = {"Drag in a slice"}, "Move the other slices"},
    {.keys = {"Wheel in a slice"}, "Step through the planes"},
    {.keys = {"Ctrl+wheel"}, "Zoom an enlarged slice"},
};

static const command *row_at(int index)
{
    int mice = (int)SDL_arraysize(mouse);
    if (index < mice) return &mouse[index];
    for (const command *c = session_commands(); c->name; c++)
        if (c->summary && index-- == mice) return c;
    return NULL;
}

void help_show(app *a)
{
    int count = 0, columns = a->window.points.x > 2 * COLUMN_WIDTH + 40 ? 2 : 1;
    while (row_at(count)) count++;
    int rows = (count + columns - 1) / columns;
    ui_point size = {(float)(columns * COLUMN_WIDTH), (float)(rows * LINE_HEIGHT)};
    ui_region_begin("Help",
                    (ui_rect){roundf((a->window.points.x - size.x) / 2 - 20),
                              roundf(fmaxf((a->window.points.y - size.y) / 2 - 40, 0)),
                              size.x + 40},
                    (ui_point){20, 14}, UI_REGION_FLOATS);
    ui_font_begin(UI_FONT_BOLD);
    ui_text(UI_TEXT, "Mouse and keys");
    ui_font_end();
    ui_same_line(0);
    ui_move_to((ui_point){ui_room().x + ui_room().width - ICON_WIDTH, ui_room().y});
    if (widget_flat("✕##Close help", ICON_WIDTH, false, NULL)) a->help_shown = false;
    ui_rect room = ui_room();
    for (int i = 0; i < count; i++) {
        int left = i / rows * COLUMN_WIDTH, top = i % rows * LINE_HEIGHT + 4;
        ui_point at = {room.x + (float)left, room.y + (float)top};
        ui_draw_text(at, UI_ACCENT, row_at(i)->label ? row_at(i)->label : row_at(i)->keys[0]);
        ui_draw_text((ui_point){at.x + KEYS_WIDTH, at.y}, UI_TEXT, row_at(i)->summary);
    }
    ui_space(size.x, size.y);
    ui_region_end();
}

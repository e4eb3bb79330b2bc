/* The three slices beside the 3D view, and what the mouse does in them. */
#include "camera.h"
#include "panels/panels.h"

enum { DIVIDER = 2 };

static void follow_mouse(app *a, int index, ui_touch touch)
{
    const pane *p = &a->panes[index];
    int along = slice_axis(index);
    vec cursor = slice_cursor(a);
    if (touch.held && touch.primary) {
        vec point = pane_unproject(p, ui_pointer());
        point.at[along] = cursor.at[along];
        slice_move_cursor(a, point);
    }
    if (touch.double_clicked) camera_center_on(a, slice_cursor(a));
    if (touch.wheel != 0) {
        cursor.at[along] -=
            copysignf(ceilf(fabsf(touch.wheel)), touch.wheel) * a->facts.voxel_size[along];
        slice_move_cursor(a, cursor);
    }
    if (touch.hovered || touch.held) questions_point(a, index, ASK_POINTED);
}

static void draw_caption(const app *a, int index, const char *name, ui_rect rect)
{
    int along = slice_axis(index);
    phrase place = phrase_of("%c %s%s", 'x' + along,
                             facts_length(&a->facts, along, slice_cursor(a).at[along]).text,
                             a->facts.calibrated ? " µm" : "");
    float indent = ui_text_size(name).x + 8;
    ui_draw_box((ui_rect){rect.x + 4, rect.y + 4, indent + ui_text_size(place.text).x + 10, 21},
                0x000000A0, 4);
    ui_draw_text((ui_point){rect.x + 9, rect.y + 7}, axis_color(along), name);
    ui_draw_text((ui_point){rect.x + 9 + indent, rect.y + 7}, UI_DIM, place.text);
    const int64_t *by = spim_frame_describe(a->panes[index].shown.frame)->reduction;
    if (by[0] * by[1] * by[2] > 1)
        ui_draw_text((ui_point){rect.x + 9, rect.y + rect.height - 22}, UI_WARNING,
                     facts_reduction(by).text);
}

void slices_show(app *a, ui_rect rect)
{
    const char *const *names = spim_option_find("view")->choices;
    ui_region_begin("Slices", rect, (ui_point){0}, UI_REGION_FIXED);
    float step = (rect.height + DIVIDER) / 3;
    for (int i = 0; i < 3; i++) {
        int index = PANE_XY + i;
        ui_rect part = {rect.x + DIVIDER, rect.y + (float)i * step, rect.width - DIVIDER,
                        step - DIVIDER};
        ui_touch touch = panes_show(a, index, phrase_of("%s slice", names[i]).text, part);
        if (!app_knows_data(a) || !a->panes[index].shown.frame) continue;
        follow_mouse(a, index, touch);
        guides_draw_cursor(a, &a->panes[index]);
        draw_caption(a, index, names[i], touch.rect);
    }
    ui_region_end();
}

/* The 3D view and the three slices beside it. */
#include "panels/panels.h"

enum { DIVIDER = 2 };

static void draw_picture(app *a, int index, ui_rect rect)
{
    const pane *p = &a->session->panes[index];
    const spim_frame_info *info = spim_frame_describe(p->shown.frame);
    const pane_place cover = info ? pane_cover(p) : (pane_place){0};
    const bool is_clear = info && info->transparent;
    if (is_clear || cover.across < 1 || cover.down < 1)
        ui_draw_box(rect, is_clear ? UI_FIELD : 0x000000FF, 0);
    if (!info) return;
    if (a->uploaded[index] != p->count)
        window_fill_texture(&a->window, &a->textures[index], p->shown.frame);
    a->uploaded[index] = p->count;
    const ui_point size = {rect.width * (float)cover.across, rect.height * (float)cover.down};
    ui_draw_image((ui_rect){rect.x + (rect.width - size.x) / 2, rect.y + (rect.height - size.y) / 2,
                            size.x, size.y},
                  a->textures[index].name);
}

/* Sizes and draws a pane, and hands the session what the pointer does there. Returns its place. */
static ui_rect show_pane(app *a, int index, const char *name, ui_rect rect)
{
    rect = window_snap(&a->window, rect);
    a->session->panes[index].size[0] = (int)lroundf(rect.width * a->window.scale);
    a->session->panes[index].size[1] = (int)lroundf(rect.height * a->window.scale);
    ui_move_to((ui_point){rect.x, rect.y});
    const ui_touch touch = ui_area(name, rect.width, rect.height);
    draw_picture(a, index, rect);
    const double width = rect.width, height = rect.height;
    const gesture g = {
        .at = {(ui_pointer().x - rect.x) / width, (ui_pointer().y - rect.y) / height},
        .drag = {touch.drag.x / width, touch.drag.y / height},
        .wheel = touch.wheel,
        .hovered = touch.hovered,
        .held = touch.held,
        .double_clicked = touch.double_clicked,
        .primary = touch.primary,
        .shift = SDL_GetModState() & KMOD_SHIFT,
        .ctrl = SDL_GetModState() & (KMOD_CTRL | KMOD_GUI),
        .pressed = touch.pressed,
        .released = touch.released};
    session_gesture(a->session, index, &g);
    return rect;
}

/* The slice `index`, in the pane that shows it. */
static void draw_caption(const session *s, int index, const pane *p, ui_rect rect)
{
    const char *name = spim_option_find("view")->choices[index - PANE_XY];
    int along = slice_axis(index);
    phrase place = phrase_of("%c %s%s", 'x' + along,
                             facts_length(&s->facts, along, slice_cursor(s).at[along]).text,
                             s->facts.calibrated ? " µm" : "");
    float indent = ui_text_size(name).x + 8;
    ui_draw_box((ui_rect){rect.x + 4, rect.y + 4, indent + ui_text_size(place.text).x + 10, 21},
                0x000000A0, 4);
    ui_draw_text((ui_point){rect.x + 9, rect.y + 7}, axis_color(along), name);
    ui_draw_text((ui_point){rect.x + 9 + indent, rect.y + 7}, UI_DIM, place.text);
    const int64_t *by = spim_frame_describe(p->shown.frame)->reduction;
    if (by[0] * by[1] * by[2] > 1)
        ui_draw_text((ui_point){rect.x + 9, rect.y + rect.height - 22}, UI_WARNING,
                     facts_reduction(by).text);
}

/* In a pane's top right corner. It comes before the pane, since the first control takes a click. */
static ui_touch corner_button(const char *name, const char *help, ui_rect pane_rect, float width)
{
    ui_move_to((ui_point){pane_rect.x + pane_rect.width - width - 4, pane_rect.y + 4});
    const ui_touch touch = ui_area(name, width, 21);
    ui_tooltip(help);
    return touch;
}

static void draw_corner_button(const ui_touch *touch, const char *text)
{
    const ui_rect rect = touch->rect;
    ui_draw_box(rect, touch->hovered ? UI_HOVER : 0x000000A0, 4);
    ui_draw_text((ui_point){roundf(rect.x + (rect.width - ui_text_size(text).x) / 2), rect.y + 3},
                 touch->hovered ? UI_TEXT : UI_DIM, text);
}

void picture_show(app *a, ui_rect rect)
{
    session *s = a->session;
    const int filling = a->panels_hidden ? PANE_3D : slice_filling(s);
    ui_region_begin("Picture", rect, (ui_point){0}, UI_REGION_FIXED);
    ui_touch back = {0};
    if (filling) back = corner_button("Back to 3D", "As it was before (E)", rect, 88);
    rect = show_pane(a, PANE_3D, "3D", rect);
    if (session_knows_data(s)) {
        if (s->shows_handles) guides_draw_cuts(s, rect);
        if (s->pointed.pane > PANE_3D) guides_draw_cursor(s, PANE_3D, rect);
        if (!a->panels_hidden || s->tool) guides_draw_marks(s, PANE_3D, rect);
    }
    if (filling) draw_caption(s, filling, &s->panes[PANE_3D], rect);
    if (filling) draw_corner_button(&back, "Back to 3D");
    if (back.clicked) slice_fill(s, PANE_3D);
    ui_region_end();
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
        const ui_touch fill = corner_button(phrase_of("Enlarge %s", names[i]).text,
                                            "Fill the window with this slice (E)", part, 22);
        part = show_pane(a, index, phrase_of("%s slice", names[i]).text, part);
        if (!session_knows_data(a->session) || !a->session->panes[index].shown.frame) continue;
        guides_draw_cursor(a->session, index, part);
        guides_draw_marks(a->session, index, part);
        draw_caption(a->session, index, &a->session->panes[index], part);
        draw_corner_button(&fill, "□");
        if (fill.clicked) slice_fill(a->session, index);
    }
    ui_region_end();
}

/* Draws the session's guides. */
#include "panels/panels.h"
#include "session/handles.h"
#include "session/objects.h"
#include "session/tools.h"

static const ui_color shadow = 0x000000C0, point_color = 0xFFA01AFF;

static ui_point point_in(const ui_rect *rect, pane_place place)
{
    return (ui_point){rect->x + rect->width * (float)place.across,
                      rect->y + rect->height * (float)place.down};
}

static void draw_line(void *rect, pane_place from, pane_place to, uint32_t color)
{
    ui_draw_line(point_in(rect, from), point_in(rect, to), color, 1);
}

static void draw_handles(const session *s, ui_rect rect)
{
    const pane_place pointer = {(ui_pointer().x - rect.x) / rect.width,
                                (ui_pointer().y - rect.y) / rect.height};
    const int lit = s->is_held ? s->hand.handle : handle_at(s, pointer);
    for (int handle = 0; handle < HANDLE_COUNT; handle++) {
        pane_place place;
        if (!handle_place(s, handle, &place)) continue;
        const float radius = handle == lit ? 8 : 6;
        ui_draw_disc(point_in(&rect, place), radius + 1.5f, shadow);
        ui_draw_disc(point_in(&rect, place), radius,
                     handle == HANDLE_CLIP ? UI_WARNING : axis_color(handle / 2));
    }
}

void guides_draw_cuts(const session *s, ui_rect rect)
{
    guides_of_cuts(s, (pen){draw_line, &rect});
    draw_handles(s, rect);
}

void guides_draw_cursor(const session *s, int index, ui_rect rect)
{
    ui_clip_begin(rect);
    guides_of_cursor(s, index, 5 / rect.width, (pen){draw_line, &rect});
    ui_clip_end();
}

static void draw_ring(ui_point middle, float radius, ui_color color)
{
    ui_draw_ring(middle, radius, shadow, 3.5f);
    ui_draw_ring(middle, radius, color, 1.5f);
}

static void draw_ruler(const session *s, const pane *p, ui_rect rect)
{
    ui_point ends[2];
    for (int end = 0; end < s->ruler.count; end++) {
        pane_place place;
        if (!pane_project(p, s->ruler.ends[end], &place)) return;
        draw_ring(ends[end] = point_in(&rect, place), 3, UI_TEXT);
    }
    if (s->ruler.count < 2) return;
    ui_draw_line(ends[0], ends[1], shadow, 3.5f);
    ui_draw_line(ends[0], ends[1], UI_TEXT, 1.5f);
    if (p != &s->panes[PANE_3D]) return; /* its length would cover much of a slice */
    const phrase length = ruler_length(s);
    const ui_point at = {roundf((ends[0].x + ends[1].x) / 2) + 10,
                         roundf((ends[0].y + ends[1].y) / 2) + 8};
    ui_draw_box((ui_rect){at.x - 5, at.y - 3, ui_text_size(length.text).x + 10, 21}, shadow, 4);
    ui_draw_text(at, UI_TEXT, length.text);
}

void guides_draw_marks(const session *s, int index, ui_rect rect)
{
    const pane *p = &s->panes[index];
    const spim_frame_info *info = spim_frame_describe(p->shown.frame);
    pane_place place;
    world_point middle;
    double diameter;
    ui_clip_begin(rect);
    for (int i = 0; i < points_count(s); i++)
        if (points_place(s, i, index, &place)) draw_ring(point_in(&rect, place), 5, point_color);
    if (objects_chosen(s, &middle, &diameter) && pane_project(p, middle, &place))
        draw_ring(point_in(&rect, place),
                  (float)fmax(0.8 * diameter * rect.width / (info->pixel_size[0] * info->width), 8),
                  UI_TEXT);
    draw_ruler(s, p, rect);
    ui_clip_end();
}

/* Draws the session's guides. */
#include "panels/panels.h"

static ui_point point_in(const ui_rect *rect, pane_place place)
{
    return (ui_point){rect->x + rect->width * (float)place.across,
                      rect->y + rect->height * (float)place.down};
}

static void draw_line(void *rect, pane_place from, pane_place to, uint32_t color)
{
    ui_draw_line(point_in(rect, from), point_in(rect, to), color, 1);
}

void guides_draw_cuts(const session *s, ui_rect rect)
{
    guides_of_cuts(s, (pen){draw_line, &rect});
}

void guides_draw_cursor(const session *s, int index, ui_rect rect)
{
    ui_clip_begin(rect);
    guides_of_cursor(s, index, 5 / rect.width, (pen){draw_line, &rect});
    ui_clip_end();
}

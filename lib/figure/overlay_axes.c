/* Arrows along the world's axes, at the bottom left. */
#include "figure/overlay.h"

/* In ems. */
#define SHAFT 1.9
#define HEAD 0.5
#define NAME_DISTANCE 0.5

static void draw_arrow(spim_overlay *overlay, spim_point from, spim_point way, spim_ink ink,
                       double extra)
{
    double em = overlay->em, length = hypot(way.x, way.y);
    spim_point tip = spim_point_move(from, SHAFT * em, way);
    double width = 1.4 * spim_overlay_line_width(overlay) + 2 * extra;
    if (length < 0.05) {
        spim_bitmap_line(overlay->bitmap, from, from, width + 0.25 * em, ink);
        return;
    }
    spim_point along = {way.x / length, way.y / length}, across = {-along.y, along.x};
    spim_point neck = spim_point_move(tip, -HEAD * em * fmax(length, 0.5), along);
    spim_point base = spim_point_move(neck, -extra, along);
    double half = 0.4 * HEAD * em + 1.5 * extra;
    spim_bitmap_line(overlay->bitmap, from, neck, width, ink);
    spim_bitmap_triangle(overlay->bitmap,
                         (const spim_point[]){spim_point_move(tip, 2.5 * extra, along),
                                              spim_point_move(base, half, across),
                                              spim_point_move(base, -half, across)},
                         ink);
}

/* Beyond the tip; for an axis that is seen end on, away from the other two. */
static spim_point name_place(const spim_overlay *overlay, spim_point origin,
                             const spim_point ways[3], int axis)
{
    spim_point way = ways[axis], tip = spim_point_move(origin, SHAFT * overlay->em, way);
    bool end_on = hypot(way.x, way.y) < 0.05;
    if (end_on) way = spim_point_move(ways[(axis + 1) % 3], 1, ways[(axis + 2) % 3]);
    return spim_point_move(
        tip, (end_on ? -1.4 : 1) * NAME_DISTANCE * overlay->em / hypot(way.x, way.y), way);
}

void spim_overlay_axes(spim_overlay *overlay)
{
    /* There is room for any direction, so the origin stands still in a movie. */
    double reach = (SHAFT + 2 * NAME_DISTANCE) * overlay->em, inset = reach + 0.2 * overlay->em;
    spim_point origin = {floor(inset) + 0.5, floor(overlay->bitmap.height - inset) + 0.5}, ways[3];
    for (int axis = 0; axis < 3; axis++)
        ways[axis] = (spim_point){overlay->camera->right.at[axis], overlay->camera->down.at[axis]};
    for (int axis = 0; axis < 3; axis++)
        draw_arrow(overlay, origin, ways[axis], overlay->halo, spim_overlay_line_width(overlay));
    for (int axis = 0; axis < 3; axis++) draw_arrow(overlay, origin, ways[axis], overlay->ink, 0);
    for (int axis = 0; axis < 3; axis++) {
        const char name[] = {(char)('x' + axis), '\0'};
        spim_label_draw(overlay, (spim_label){name, name_place(overlay, origin, ways, axis),
                                              .align = {0.5, 0.68}, .size = 0.9});
    }
    spim_overlay_take(overlay, spim_area_grow((spim_area){origin, origin}, 0.6 * reach));
}

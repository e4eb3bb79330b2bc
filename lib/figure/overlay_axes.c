/* Arrows along the world's axes, at the bottom left. */
#include "figure/overlay.h"

/* In ems. */
#define SHAFT 1.9
#define HEAD 0.5
#define NAME_DISTANCE 0.5

#define END_ON 0.05 /* an axis that shows less than this share of its length is a dot */
#define COVERING_COSINE 0.93

static void draw_arrow(spim_overlay *overlay, spim_point from, spim_point way, spim_ink ink,
                       double extra)
{
    double em = overlay->em, length = hypot(way.x, way.y);
    spim_point tip = spim_point_move(from, SHAFT * em, way);
    double width = 1.4 * spim_overlay_line_width(overlay) + 2 * extra;
    if (length < END_ON) {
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

static double dot(spim_point a, spim_point b)
{
    return a.x * b.x + a.y * b.y;
}

/* Whether a longer arrow runs along this one, and so through the place beyond its tip. */
static bool is_covered(const spim_point ways[3], int axis, int other)
{
    double own = dot(ways[axis], ways[axis]), others = dot(ways[other], ways[other]);
    return others + 1e-9 * (other - axis) > own &&
           dot(ways[axis], ways[other]) > COVERING_COSINE * sqrt(own * others);
}

/* Beyond the tip if there is room. Else beside it, away from the other axes. */
static spim_point name_place(const spim_overlay *overlay, spim_point origin,
                             const spim_point ways[3], int axis)
{
    spim_point way = ways[axis], tip = spim_point_move(origin, SHAFT * overlay->em, way);
    int next = (axis + 1) % 3, last = (axis + 2) % 3;
    double distance = -1.4 * NAME_DISTANCE;
    if (hypot(way.x, way.y) < END_ON)
        way = spim_point_move(ways[next], 1, ways[last]);
    else if (is_covered(ways, axis, next))
        way = ways[last];
    else if (is_covered(ways, axis, last))
        way = ways[next];
    else
        distance = NAME_DISTANCE;
    return spim_point_move(tip, distance * overlay->em / hypot(way.x, way.y), way);
}

void spim_overlay_axes(spim_overlay *overlay)
{
    /* There is room for any direction, so the origin stands still in a movie. */
    double reach = (SHAFT + 2 * NAME_DISTANCE) * overlay->em, inset = reach + 0.2 * overlay->em;
    spim_point origin = {floor(inset) + 0.5, floor(overlay->bitmap.height - inset) + 0.5}, ways[3];
    for (int axis = 0; axis < 3; axis++)
        ways[axis] =
            (spim_point){overlay->desc->camera.right.at[axis], overlay->desc->camera.down.at[axis]};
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

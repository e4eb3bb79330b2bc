/* Lines that help to cut and to find a place. They are no part of the scene. */
#include "panels/panels.h"

ui_color axis_color(int axis)
{
    return (ui_color[]){0xF08A7AFF, 0x8FD18AFF, 0x7AB4F5FF}[axis];
}

static ui_color with_alpha(ui_color color, unsigned alpha)
{
    return (color & 0xFFFFFF00) | alpha;
}

/* Points on it are offsets from `origin`. */
typedef struct {
    const pane *pane;
    ui_rect rect;
    world_point origin;
} canvas;

static bool project(const canvas *c, vec3s point, ui_point *out)
{
    pane_place place;
    if (!pane_project(c->pane, point_moved(c->origin, 1, point), &place)) return false;
    *out = (ui_point){c->rect.x + c->rect.width * (float)place.across,
                      c->rect.y + c->rect.height * (float)place.down};
    return true;
}

/* In perspective, a line may pass the eye; halving finds the part before it. */
static void draw_line(const canvas *c, vec3s from, vec3s to, ui_color color)
{
    ui_point ends[2];
    bool seen[2] = {project(c, from, &ends[0]), project(c, to, &ends[1])};
    if (!seen[0] && !seen[1]) return;
    vec3s inner = seen[0] ? from : to, outer = seen[0] ? to : from;
    ui_point *end = &ends[seen[0]];
    *end = seen[0] && seen[1] ? *end : ends[!seen[0]];
    for (int i = 0; i < 8 && seen[0] != seen[1]; i++) {
        vec3s middle = glms_vec3_center(inner, outer);
        *(project(c, middle, end) ? &inner : &outer) = middle;
    }
    ui_draw_line(ends[0], ends[1], color, 1);
}

/* Bit i of `corner` picks the high end along axis i. */
static vec3s corner_of(const canvas *c, bounds box, int corner)
{
    for (int axis = 0; axis < 3; axis++)
        if (corner >> axis & 1) box.low.at[axis] = box.high.at[axis];
    return point_offset(c->origin, box.low);
}

static void draw_box(const canvas *c, bounds box, bool bright)
{
    for (int corner = 0; corner < 8; corner++)
        for (int axis = 0; axis < 3; axis++)
            if (!(corner >> axis & 1))
                draw_line(c, corner_of(c, box, corner), corner_of(c, box, corner | 1 << axis),
                          bright ? with_alpha(axis_color(axis), 0xC0) : with_alpha(UI_DIM, 0x60));
}

/* Where the plane n . p = offset meets each face of the box. */
static void draw_plane(const canvas *c, bounds box, vec3s normal, float offset)
{
    for (int face = 0; face < 6; face++) {
        int axis = face / 2, base = face % 2 << axis, found = 0;
        int u = 1 << (axis + 1) % 3, v = 1 << (axis + 2) % 3;
        const int ring[] = {base, base | u, base | u | v, base | v, base};
        vec3s crossings[4];
        for (int i = 0; i < 4; i++) {
            vec3s from = corner_of(c, box, ring[i]), to = corner_of(c, box, ring[i + 1]);
            float before = glms_dot(normal, from) - offset, after = glms_dot(normal, to) - offset;
            if ((before < 0) != (after < 0))
                crossings[found++] = glms_vec3_lerp(from, to, before / (before - after));
        }
        if (found == 2) draw_line(c, crossings[0], crossings[1], UI_WARNING);
    }
}

void guides_draw_cuts(const session *s, ui_rect rect)
{
    const canvas c = {&s->panes[PANE_3D], rect, s->facts.cropped.low};
    const spim_scene *scene = spim_frame_scene(s->facts.frame);
    if (option_is_set(scene, "crop")) draw_box(&c, s->facts.whole, false);
    draw_box(&c, s->facts.cropped, true);
    double clip[4];
    if (option_numbers(scene, "clip", clip, 4))
        draw_plane(&c, s->facts.cropped, direction_of(clip),
                   (float)(clip[3] - point_along(c.origin, clip)));
}

/* Three lines through the cursor, which leave the voxel itself in view. */
void guides_draw_cursor(const session *s, int index, ui_rect rect)
{
    const canvas c = {&s->panes[index], rect, slice_cursor(s)};
    const spim_frame_info *info = spim_frame_describe(c.pane->shown.frame);
    const float gap = (float)(5 * info->pixel_size[0] * info->width / rect.width);
    ui_clip_begin(rect);
    for (int axis = 0; axis < 3; axis++) {
        if (index != PANE_3D && axis == slice_axis(index)) continue;
        /* In a slice, a line has the colour of the slice that it stands for. */
        ui_color color = axis_color(index == PANE_3D ? axis : 3 - axis - slice_axis(index));
        for (int high = 0; high < 2; high++) {
            vec3s from = GLMS_VEC3_ZERO_INIT, to = from;
            from.raw[axis] = high ? gap : -gap;
            to.raw[axis] = corner_of(&c, s->facts.cropped, high << axis).raw[axis];
            if (fabsf(to.raw[axis]) > gap) draw_line(&c, from, to, with_alpha(color, 0x90));
        }
    }
    ui_clip_end();
}

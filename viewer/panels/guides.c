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

typedef struct {
    const pane *pane;
    ui_rect rect;
} canvas;

static bool project(const canvas *p, vec point, ui_point *out)
{
    pane_place place;
    if (!pane_project(p->pane, point, &place)) return false;
    *out = (ui_point){p->rect.x + p->rect.width * (float)place.across,
                      p->rect.y + p->rect.height * (float)place.down};
    return true;
}

/* In perspective, a line may pass the eye; halving finds the part before it. */
static void draw_line(const canvas *p, vec from, vec to, ui_color color)
{
    ui_point ends[2];
    bool seen[2] = {project(p, from, &ends[0]), project(p, to, &ends[1])};
    if (!seen[0] && !seen[1]) return;
    vec inner = seen[0] ? from : to, outer = seen[0] ? to : from;
    ui_point *end = &ends[seen[0]];
    *end = seen[0] && seen[1] ? *end : ends[!seen[0]];
    for (int i = 0; i < 8 && seen[0] != seen[1]; i++) {
        vec middle = bounds_middle((bounds){inner, outer});
        *(project(p, middle, end) ? &inner : &outer) = middle;
    }
    ui_draw_line(ends[0], ends[1], color, 1);
}

static void draw_box(const canvas *p, bounds box, bool bright)
{
    for (int corner = 0; corner < 8; corner++)
        for (int axis = 0; axis < 3; axis++)
            if (!(corner >> axis & 1))
                draw_line(p, bounds_corner(box, corner), bounds_corner(box, corner | 1 << axis),
                          bright ? with_alpha(axis_color(axis), 0xC0) : with_alpha(UI_DIM, 0x60));
}

/* Where the plane n . p = offset meets each face of the box. */
static void draw_plane(const canvas *p, bounds box, vec normal, double offset)
{
    for (int face = 0; face < 6; face++) {
        int axis = face / 2, base = face % 2 << axis, found = 0;
        int u = 1 << (axis + 1) % 3, v = 1 << (axis + 2) % 3;
        const int ring[] = {base, base | u, base | u | v, base | v, base};
        vec crossings[4];
        for (int i = 0; i < 4; i++) {
            vec from = bounds_corner(box, ring[i]), to = bounds_corner(box, ring[i + 1]);
            double before = vec_dot(normal, from) - offset, after = vec_dot(normal, to) - offset;
            if ((before < 0) != (after < 0))
                crossings[found++] =
                    vec_move(from, before / (before - after), vec_move(to, -1, from));
        }
        if (found == 2) draw_line(p, crossings[0], crossings[1], UI_WARNING);
    }
}

void guides_draw_cuts(const session *s, ui_rect rect)
{
    const canvas *p = &(canvas){&s->panes[PANE_3D], rect};
    const spim_scene *scene = spim_frame_scene(s->facts.frame);
    if (option_is_set(scene, "crop")) draw_box(p, s->facts.whole, false);
    draw_box(p, s->facts.cropped, true);
    double clip[4];
    if (option_numbers(scene, "clip", clip, 4))
        draw_plane(p, s->facts.cropped, vec_of(clip), clip[3]);
}

/* Three lines through the cursor, which leave the voxel itself in view. */
void guides_draw_cursor(const session *s, int index, ui_rect rect)
{
    const canvas *p = &(canvas){&s->panes[index], rect};
    const spim_frame_info *info = spim_frame_describe(p->pane->shown.frame);
    vec cursor = slice_cursor(s);
    double gap = 5 * info->pixel_size[0] * info->width / rect.width;
    ui_clip_begin(rect);
    for (int axis = 0; axis < 3; axis++) {
        if (index != PANE_3D && axis == slice_axis(index)) continue;
        /* In a slice, a line has the colour of the slice that it stands for. */
        ui_color color = axis_color(index == PANE_3D ? axis : 3 - axis - slice_axis(index));
        for (int side = -1; side <= 1; side += 2) {
            vec from = cursor, to = cursor;
            from.at[axis] += side * gap;
            to.at[axis] = (side < 0 ? s->facts.cropped.low : s->facts.cropped.high).at[axis];
            if (side * (to.at[axis] - from.at[axis]) > 0)
                draw_line(p, from, to, with_alpha(color, 0x90));
        }
    }
    ui_clip_end();
}

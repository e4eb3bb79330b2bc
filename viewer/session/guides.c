#include "session/guides.h"

#include "session/camera.h"

static const uint32_t whole_color = 0x959DAB60, plane_color = 0xEDBE62FF;

uint32_t axis_color(int axis)
{
    return (uint32_t[]){0xF08A7AFF, 0x8FD18AFF, 0x7AB4F5FF}[axis];
}

static uint32_t with_alpha(uint32_t color, unsigned alpha)
{
    return (color & 0xFFFFFF00) | alpha;
}

/* Points on it are offsets from `origin`. */
typedef struct {
    const pane *pane;
    pen pen;
    world_point origin;
} canvas;

static bool project(const canvas *c, vec3s point, pane_place *out)
{
    return pane_project(c->pane, point_moved(c->origin, 1, point), out);
}

/* In perspective, a line may pass the eye; halving finds the part before it. */
static void draw_line(const canvas *c, vec3s from, vec3s to, uint32_t color)
{
    pane_place ends[2];
    bool seen[2] = {project(c, from, &ends[0]), project(c, to, &ends[1])};
    if (!seen[0] && !seen[1]) return;
    vec3s inner = seen[0] ? from : to, outer = seen[0] ? to : from;
    pane_place *end = &ends[seen[0]];
    *end = seen[0] && seen[1] ? *end : ends[!seen[0]];
    for (int i = 0; i < 8 && seen[0] != seen[1]; i++) {
        vec3s middle = glms_vec3_center(inner, outer);
        *(project(c, middle, end) ? &inner : &outer) = middle;
    }
    c->pen.line(c->pen.user, ends[0], ends[1], color);
}

/* Bit i of `corner` picks the high end along axis i. */
static vec3s corner_of(const canvas *c, bounds box, int corner)
{
    for (int axis = 0; axis < 3; axis++)
        if (corner >> axis & 1) box.low.at[axis] = box.high.at[axis];
    return point_offset(c->origin, box.low);
}

/* A box of voxels, which leans in the world if they are deskewed. */
static void draw_box(const canvas *c, const facts *f, double ends[3][2], bool bright)
{
    vec3s corners[8];
    for (int i = 0; i < 8; i++) {
        const double voxel[3] = {ends[0][i & 1], ends[1][i >> 1 & 1], ends[2][i >> 2]};
        corners[i] = point_offset(c->origin, facts_point(f, voxel));
    }
    for (int corner = 0; corner < 8; corner++)
        for (int axis = 0; axis < 3; axis++)
            if (!(corner >> axis & 1))
                draw_line(c, corners[corner], corners[corner | 1 << axis],
                          bright ? with_alpha(axis_color(axis), 0xC0) : whole_color);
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
        if (found == 2) draw_line(c, crossings[0], crossings[1], plane_color);
    }
}

void guides_of_cuts(const session *s, pen with)
{
    const canvas c = {&s->panes[PANE_3D], with, s->facts.cropped.low};
    const spim_scene *scene = spim_frame_scene(s->facts.frame);
    const int64_t *shape = s->facts.shape;
    double ends[3][2] = {{0, (double)shape[0]}, {0, (double)shape[1]}, {0, (double)shape[2]}};
    if (option_is_set(scene, "crop")) draw_box(&c, &s->facts, ends, false);
    camera_crop_ends(s, scene, ends);
    draw_box(&c, &s->facts, ends, true);
    double clip[4];
    if (option_numbers(scene, "clip", clip, 4))
        draw_plane(&c, s->facts.cropped, direction_of(clip),
                   (float)(clip[3] - point_along(c.origin, clip)));
}

void guides_of_cursor(const session *s, int index, double gap, pen with)
{
    const canvas c = {&s->panes[index], with, slice_cursor(s)};
    const spim_frame_info *info = spim_frame_describe(c.pane->shown.frame);
    const float clear = (float)(gap * info->pixel_size[0] * info->width);
    for (int axis = 0; axis < 3; axis++) {
        if (index != PANE_3D && axis == slice_axis(index)) continue;
        /* In a slice, a line has the colour of the slice that it stands for. */
        uint32_t color = axis_color(index == PANE_3D ? axis : 3 - axis - slice_axis(index));
        for (int high = 0; high < 2; high++) {
            vec3s from = GLMS_VEC3_ZERO_INIT, to = from;
            from.raw[axis] = high ? clear : -clear;
            to.raw[axis] = corner_of(&c, s->facts.cropped, high << axis).raw[axis];
            if (fabsf(to.raw[axis]) > clear) draw_line(&c, from, to, with_alpha(color, 0x90));
        }
    }
}

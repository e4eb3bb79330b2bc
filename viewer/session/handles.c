#include "session/handles.h"

#include "session/camera.h"

static const double reach_pixels = 12;
/* Of its length, that a way must keep on the screen for the pointer to follow it. */
static const double least_shown = 0.25;
static const double radians_across = 3.5;

enum { MOST_CLIP_NUMBERS = 1024 };

/* A handle lies at `point` for `value`, and moves by `way` for 1 more. */
typedef struct {
    world_point point;
    vec3s way;
    double value;
} track;

static track track_of_face(const session *s, int handle)
{
    double ends[3][2], voxel[3];
    camera_crop_ends(s, s->doc.scene, ends);
    for (int axis = 0; axis < 3; axis++) voxel[axis] = (ends[axis][0] + ends[axis][1]) / 2;
    voxel[handle / 2] = ends[handle / 2][handle % 2];
    return (track){facts_point(&s->facts, voxel),
                   direction_of(spim_frame_geometry(s->facts.frame)->voxel_edges[handle / 2]),
                   voxel[handle / 2]};
}

/* Its value is the plane's distance from the middle of the box. */
static bool track_of_plane(const session *s, track *t)
{
    double plane[4];
    if (!option_numbers(s->doc.scene, "clip", plane, 4)) return false;
    const world_point middle = bounds_middle(s->facts.cropped);
    const double length = sqrt(point_along(point_of(plane), plane));
    t->way = glms_vec3_normalize(direction_of(plane));
    t->value = (plane[3] - point_along(middle, plane)) / length;
    t->point = point_moved(middle, t->value, t->way);
    return length > 0;
}

/* `per_unit` is in pixels of the pane. */
static bool locate(const session *s, int handle, track *t, pane_place *place, double per_unit[2])
{
    const pane *p = &s->panes[PANE_3D];
    if (!s->shows_handles || !session_knows_data(s)) return false;
    if (handle != HANDLE_CLIP) *t = track_of_face(s, handle);
    if (handle == HANDLE_CLIP && !track_of_plane(s, t)) return false;
    const double pixel = s->facts.field_height / p->size[1], step = pixel / glms_vec3_norm(t->way);
    pane_place next;
    if (!pane_project(p, t->point, place) ||
        !pane_project(p, point_moved(t->point, step, t->way), &next))
        return false;
    per_unit[0] = (next.across - place->across) * p->size[0] / step;
    per_unit[1] = (next.down - place->down) * p->size[1] / step;
    if (hypot(per_unit[0], per_unit[1]) * step >= least_shown) return true;
    /* A plane that faces the eye is pushed away by a drag upwards. */
    per_unit[0] = 0;
    per_unit[1] = copysign(1 / step, -glms_vec3_dot(t->way, s->facts.forward));
    return handle == HANDLE_CLIP;
}

bool handle_place(const session *s, int handle, pane_place *place)
{
    return locate(s, handle, &(track){0}, place, (double[2]){0});
}

int handle_at(const session *s, pane_place place)
{
    const int *size = s->panes[PANE_3D].size;
    int nearest = -1;
    double least = reach_pixels;
    for (int handle = 0; handle < HANDLE_COUNT; handle++) {
        pane_place own;
        if (!handle_place(s, handle, &own)) continue;
        const double distance = pane_distance(size, own, place);
        if (distance <= least) nearest = handle;
        least = fmin(least, distance);
    }
    return nearest;
}

void handle_grab(session *s, int handle)
{
    track t = {0};
    const bool holds = handle >= 0 && locate(s, handle, &t, &(pane_place){0}, s->hand.per_unit);
    s->hand.handle = holds ? handle : -1;
    s->hand.value = t.value;
    if (holds) motion_stop(s);
}

static void move_face(session *s, int handle, double value)
{
    double ends[3][2], *own = ends[handle / 2];
    camera_crop_ends(s, s->doc.scene, ends);
    own[handle % 2] = handle % 2 ? fmax(value, own[0] + 1) : fmin(value, own[1] - 1);
    camera_crop(s, ends);
}

static void set_plane(session *s, vec3s normal, world_point point)
{
    double planes[MOST_CLIP_NUMBERS];
    const int count = option_numbers(s->doc.scene, "clip", planes, MOST_CLIP_NUMBERS);
    for (int axis = 0; axis < 3; axis++) planes[axis] = round_within(normal.raw[axis], 2e-4);
    planes[3] = round_within(point_along(point, planes), s->facts.voxel_size[0] / 10);
    session_set_numbers(s, "clip", planes, MIN(count, MOST_CLIP_NUMBERS));
}

/* As the specimen turns: the near side follows the hand. */
static vec3s tilted(const session *s, vec3s normal, pane_place drag)
{
    const int *size = s->panes[PANE_3D].size;
    const vec3s down = glms_vec3_cross(s->facts.forward, s->facts.right);
    const vec3s axis = glms_vec3_sub(glms_vec3_scale(s->facts.right, (float)(drag.down * size[1])),
                                     glms_vec3_scale(down, (float)(drag.across * size[0])));
    return glms_vec3_rotate(
        normal, (float)(radians_across * glms_vec3_norm(axis) / MIN(size[0], size[1])), axis);
}

void handle_drag(session *s, const gesture *g)
{
    if (g->drag.across == 0 && g->drag.down == 0) return;
    const int *size = s->panes[PANE_3D].size;
    const double *per_unit = s->hand.per_unit;
    const double value =
        s->hand.value + ((g->at.across - s->hand.start.across) * size[0] * per_unit[0] +
                         (g->at.down - s->hand.start.down) * size[1] * per_unit[1]) /
                            (per_unit[0] * per_unit[0] + per_unit[1] * per_unit[1]);
    s->edited = true;
    track t;
    if (s->hand.handle != HANDLE_CLIP) move_face(s, s->hand.handle, value);
    if (s->hand.handle != HANDLE_CLIP || !track_of_plane(s, &t)) return;
    const double reach = bounds_reach(s->facts.cropped, t.way);
    if (g->shift || !g->primary)
        set_plane(s, tilted(s, t.way, g->drag), t.point);
    else
        set_plane(s, t.way,
                  point_moved(t.point, fmin(fmax(value, -reach), reach) - t.value, t.way));
}

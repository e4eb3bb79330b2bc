/* What the pointer does in the panes. */
#include "session/camera.h"
#include "session/channels.h"
#include "session/light.h"

static const double degrees_across = 200; /* for a drag along the shorter side */
static const double zoom_per_notch = 1.2;

static void steer_camera(session *s, const gesture *g)
{
    const int *size = s->panes[PANE_3D].size;
    const double right = g->drag.across * size[0], down = g->drag.down * size[1];
    const double per_pixel = degrees_across / MIN(size[0], size[1]);
    const bool dragged = right != 0 || down != 0;
    if (dragged || g->wheel != 0) s->previewing = false;
    if (dragged && g->primary && !g->shift) {
        s->spinning = false;
        camera_turn(s, per_pixel * right, per_pixel * down);
    } else if (dragged) {
        camera_pan(s, right, down);
    }
    if (g->wheel != 0) {
        camera_zoom(s, pow(zoom_per_notch, g->wheel), (g->at.across - 0.5) * size[0],
                    (g->at.down - 0.5) * size[1]);
        session_extend_gesture(s);
    }
    s->edited |= dragged || g->wheel != 0;
    if (g->double_clicked) questions_point(s, PANE_3D, g->at, ASK_CENTER);
    if (g->hovered && !g->held) questions_point(s, PANE_3D, g->at, ASK_POINTED);
}

/* The light comes from the pointer, and from the side where that is at the pane's nearer edge. */
static void steer_light(session *s, const gesture *g)
{
    const int *size = s->panes[PANE_3D].size;
    const double radius = MIN(size[0], size[1]) / 2.0;
    light_move(s, (light_place){(g->at.across - 0.5) * size[0] / radius,
                                (0.5 - g->at.down) * size[1] / radius});
    s->edited = true;
}

static void steer_slices(session *s, int index, const gesture *g)
{
    const int along = slice_axis(index);
    world_point cursor = slice_cursor(s);
    if (g->held && g->primary) {
        world_point point = pane_unproject(&s->panes[index], g->at);
        point.at[along] = cursor.at[along];
        slice_move_cursor(s, point);
    }
    if (g->double_clicked) camera_center_on(s, slice_cursor(s));
    if (g->wheel != 0) {
        cursor.at[along] -= copysign(ceil(fabs(g->wheel)), g->wheel) * s->facts.voxel_size[along];
        slice_move_cursor(s, cursor);
    }
    if (g->hovered || g->held) questions_point(s, index, g->at, ASK_POINTED);
}

void session_gesture(session *s, int index, const gesture *g)
{
    if (!session_knows_data(s) || !s->panes[index].shown.frame || !s->panes[index].size[0]) return;
    if (index != PANE_3D)
        steer_slices(s, index, g);
    else if (g->held && g->primary && g->ctrl && channels_take(s, "light"))
        steer_light(s, g);
    else
        steer_camera(s, g);
}

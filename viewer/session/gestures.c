/* What the pointer does in the panes. */
#include "session/camera.h"
#include "session/channels.h"
#include "session/handles.h"
#include "session/light.h"
#include "session/tools.h"

static const double degrees_across = 200; /* for a drag along the shorter side */
static const double zoom_per_notch = 1.2;

static const double longest_click = 4; /* pixels */

static void step_planes(session *s, int index, double wheel)
{
    const int along = slice_axis(index);
    world_point cursor = slice_cursor(s);
    cursor.at[along] -= copysign(ceil(fabs(wheel)), wheel) * s->facts.voxel_size[along];
    slice_move_cursor(s, cursor);
}

/* A single plane has no other side to turn to. */
static void steer_camera(session *s, const gesture *g)
{
    const int filling = slice_filling(s);
    const bool is_flat = filling || s->facts.shape[2] == 1;
    const int *size = s->panes[PANE_3D].size;
    const double right = g->drag.across * size[0], down = g->drag.down * size[1];
    const double per_pixel = degrees_across / MIN(size[0], size[1]);
    const bool dragged = right != 0 || down != 0;
    if (dragged || g->wheel != 0) s->previewing = false;
    if (dragged && g->primary && !g->shift && !is_flat) {
        s->spinning = false;
        camera_turn(s, per_pixel * right, per_pixel * down);
    } else if (dragged) {
        camera_pan(s, right, down);
    }
    if (g->wheel != 0 && (!filling || g->ctrl))
        camera_zoom(s, pow(zoom_per_notch, g->wheel), (g->at.across - 0.5) * size[0],
                    (g->at.down - 0.5) * size[1]);
    if (filling && (dragged || g->wheel != 0)) /* a pan rounds the centre off its plane */
        step_planes(s, filling, g->ctrl ? 0 : g->wheel);
    if (g->wheel != 0) session_extend_gesture(s);
    s->edited |= dragged || g->wheel != 0;
    if (g->double_clicked && !s->tool) questions_point(s, PANE_3D, g->at, ASK_CENTER);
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
    if (g->double_clicked && !s->tool) camera_center_on(s, slice_cursor(s));
    if (g->wheel != 0) step_planes(s, index, g->wheel);
    if (g->hovered || g->held) questions_point(s, index, g->at, ASK_POINTED);
}

/* Returns whether the gesture is a handle's. A press that does not move is a click for the tool. */
static bool follow_hand(session *s, int index, const gesture *g)
{
    const int *size = s->panes[index].size;
    if (g->pressed) {
        s->hand.start = g->at;
        s->hand.travel = 0;
        s->hand.primary = g->primary;
        handle_grab(s, index == PANE_3D ? handle_at(s, g->at) : -1);
    }
    s->hand.travel += hypot(g->drag.across * size[0], g->drag.down * size[1]);
    const bool holds = s->hand.handle >= 0 && (g->held || g->released);
    if (holds && g->held) handle_drag(s, g);
    if (g->released && !holds && s->hand.travel < longest_click)
        tool_click(s, index, g->at, s->hand.primary);
    if (g->released) s->hand.handle = -1;
    return holds;
}

void session_gesture(session *s, int index, const gesture *g)
{
    if (!session_knows_data(s) || !s->panes[index].shown.frame || !s->panes[index].size[0]) return;
    if (follow_hand(s, index, g)) return;
    if (index != PANE_3D)
        steer_slices(s, index, g);
    else if (g->held && g->primary && g->ctrl && channels_take(s, "light"))
        steer_light(s, g);
    else
        steer_camera(s, g);
}

/* The scenes of the three slices. They cross at the cursor, share one scale, and follow the 3D
 * view's zoom, centre, crop and colours. */
#include "session/camera.h"
#include "session/channels.h"

static const struct {
    const char *view;
    int across, down, along;
} planes[PANE_COUNT] = {
    [PANE_XY] = {"xy", 0, 1, 2}, [PANE_XZ] = {"xz", 0, 2, 1}, [PANE_ZY] = {"zy", 2, 1, 0}};

int slice_axis(int index)
{
    return planes[index].along;
}

/* The middle of the nearest voxel in the cropped box. */
static world_point snapped(const session *s, world_point point)
{
    for (int axis = 0; axis < 3; axis++) {
        double side = s->facts.voxel_size[axis], low = s->facts.cropped.low.at[axis];
        double last = round((s->facts.cropped.high.at[axis] - low) / side) - 1;
        double index = fmax(fmin(floor((point.at[axis] - low) / side + 1e-6), last), 0);
        point.at[axis] = low + (index + 0.5) * side;
    }
    return point;
}

world_point slice_cursor(const session *s)
{
    return snapped(s, s->cursor_is_set ? s->cursor : bounds_middle(s->facts.cropped));
}

void slice_move_cursor(session *s, world_point point)
{
    s->cursor = snapped(s, point);
    s->cursor_is_set = true;
}

static double shared_pixel(const session *s, const int size[2])
{
    const bounds box = s->facts.cropped;
    double fit = fmax(fmax(bounds_side(box, 0), bounds_side(box, 2)) / size[0],
                      fmax(bounds_side(box, 1), bounds_side(box, 2)) / size[1]);
    return fit / 0.94 / fmax(option_number(s->doc.scene, "zoom"), 1);
}

/* As near the 3D view's centre as leaves no more of the pane empty than need be. */
static double middle_along(const session *s, int axis, double field)
{
    double middle = bounds_middle(s->facts.cropped).at[axis];
    double play = fmax(bounds_side(s->facts.cropped, axis) - 0.94 * field, 0) / 2;
    return fmin(fmax(camera_center(s).at[axis], middle - play), middle + play);
}

void slice_scene(const session *s, int index, spim_scene *scene)
{
    const int *size = s->panes[index].size;
    double pixel = shared_pixel(s, s->panes[PANE_XY].size);
    world_point center = slice_cursor(s);
    center.at[planes[index].across] = middle_along(s, planes[index].across, pixel * size[0]);
    center.at[planes[index].down] = middle_along(s, planes[index].down, pixel * size[1]);
    scene_clear_view(scene);
    channels_window_slices(s, scene);
    spim_scene_set(scene, "mode", "slice", NULL);
    spim_scene_set(scene, "view", planes[index].view, NULL);
    spim_scene_set_numbers(scene, "center", center.at, 3, NULL);
    option_set_number(scene, "pixel-size", pixel);
    spim_scene_set_numbers(scene, "size", (double[]){size[0], size[1]}, 2, NULL);
}

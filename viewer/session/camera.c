#include "session/camera.h"

#include "session/trackball.h"

static const double filled_share = 0.9; /* of the picture, by the fitted box */
static const double usual_perspective = 30;

world_point camera_center(const session *s)
{
    world_point center = bounds_middle(s->facts.cropped);
    option_numbers(s->doc.scene, "center", center.at, 3);
    return center;
}

static double pixel_to_fit_box(const session *s, const int size[2])
{
    const vec3s aside = point_offset(bounds_middle(s->facts.cropped), camera_center(s));
    double pixel = 0;
    for (int i = 0; i < 2; i++) {
        const vec3s along = trackball_to_world(s->doc.scene, i ? GLMS_YUP : GLMS_XUP);
        const double reach =
            bounds_reach(s->facts.cropped, along) + fabsf(glms_vec3_dot(aside, along));
        pixel = fmax(pixel, 2 * reach / size[i]);
    }
    return round_within(pixel / filled_share, pixel / 1000);
}

/* Before zoom. */
static double pixel_for(const session *s, const int size[2])
{
    double pixel = option_number(s->doc.scene, "pixel-size"), field[2];
    if (isnan(pixel)) return pixel_to_fit_box(s, size);
    if (!option_numbers(s->doc.scene, "size", field, 2)) return pixel;
    double ratio = fmax(field[0] / size[0], field[1] / size[1]);
    return ratio == 1 ? pixel : round_within(pixel * ratio, pixel * ratio / 1e5);
}

static bool has_matrices(const session *s)
{
    return option_is_set(s->doc.scene, "modelview");
}

/* A projection is made for a picture of one shape. In another, pixels must keep theirs. */
static void fit_projection(const session *s, spim_scene *scene, const int size[2])
{
    double field[2], projection[16];
    if (!option_numbers(s->doc.scene, "size", field, 2) ||
        !option_numbers(scene, "projection", projection, 16))
        return;
    double ratio = fmax(field[0] / size[0], field[1] / size[1]);
    for (int i = 0; i < 8; i++) {
        int row = i / 4;
        projection[i] *= field[row] / size[row] / ratio;
    }
    spim_scene_set_numbers(scene, "projection", projection, 16, NULL);
}

void camera_fit(const session *s, spim_scene *scene, const int size[2])
{
    spim_scene_set_numbers(scene, "size", (double[]){size[0], size[1]}, 2, NULL);
    if (has_matrices(s))
        fit_projection(s, scene, size);
    else if (session_knows_data(s) || option_is_set(scene, "pixel-size"))
        option_set_number(scene, "pixel-size", pixel_for(s, size));
    else /* the box is not known yet, so the library fits it */
        option_set_number(scene, "zoom", filled_share * option_number(scene, "zoom"));
}

static void set_field(session *s, double pixel)
{
    const int *size = s->panes[PANE_3D].size;
    session_set_numbers(s, "pixel-size", &pixel, 1);
    session_set_numbers(s, "size", (double[]){size[0], size[1]}, 2);
}

static double pixel_on_show(const session *s)
{
    return pixel_for(s, s->panes[PANE_3D].size) / option_number(s->doc.scene, "zoom");
}

/* The options cannot shear or mirror, so such a view is lost. */
static void leave_matrices(session *s)
{
    session_set(s, "modelview", NULL);
    session_set(s, "projection", NULL);
    if (!session_knows_data(s)) return;
    session_set(s, "zoom", NULL);
    session_set_numbers(s, "perspective", &(double){round_within(s->facts.perspective, 0.02)}, 1);
    trackball_aim(s->doc.scene, s->facts.forward, s->facts.right);
    set_field(s, s->facts.field_height / s->panes[PANE_3D].size[1]);
    session_set_numbers(s, "center", s->facts.middle.at, 3);
}

void camera_pin(session *s)
{
    if (has_matrices(s))
        leave_matrices(s);
    else if (!option_is_set(s->doc.scene, "pixel-size"))
        set_field(s, pixel_to_fit_box(s, s->panes[PANE_3D].size));
}

void camera_crop_ends(const session *s, const spim_scene *scene, double ends[3][2])
{
    const bool is_cropped = option_numbers(scene, "crop", (double *)ends, 6);
    for (int axis = 0; axis < 3; axis++) {
        const double side = (double)s->facts.shape[axis];
        ends[axis][0] = is_cropped ? fmax(ends[axis][0], 0) : 0;
        ends[axis][1] = is_cropped ? fmin(ends[axis][1], side) : side;
    }
}

void camera_crop(session *s, double ends[3][2])
{
    bool whole = true;
    for (int axis = 0; axis < 3; axis++) {
        double side = (double)s->facts.shape[axis];
        ends[axis][0] = fmin(fmax(round(ends[axis][0]), 0), side - 1);
        ends[axis][1] = fmin(fmax(round(ends[axis][1]), ends[axis][0] + 1), side);
        whole &= ends[axis][0] == 0 && ends[axis][1] == side;
    }
    if (!has_matrices(s)) {
        camera_pin(s);
        session_set_numbers(s, "center", camera_center(s).at, 3);
    }
    session_set_numbers(s, "crop", (double *)ends, whole ? 0 : 6);
}

void camera_turn(session *s, double right_degrees, double down_degrees)
{
    camera_pin(s);
    trackball_turn(s->doc.scene, right_degrees, down_degrees);
}

void camera_center_on(session *s, world_point point)
{
    camera_pin(s);
    for (int axis = 0; axis < 3; axis++)
        point.at[axis] = round_within(point.at[axis], pixel_on_show(s) / 100);
    session_set_numbers(s, "center", point.at, 3);
}

void camera_pan(session *s, double right, double down)
{
    camera_pin(s);
    const vec3s way = trackball_to_world(s->doc.scene, direction_of((double[]){right, down, 0}));
    camera_center_on(s, point_moved(camera_center(s), -pixel_on_show(s), way));
}

void camera_zoom(session *s, double factor, double anchor_right, double anchor_down)
{
    camera_pin(s);
    double before = option_number(s->doc.scene, "zoom");
    double zoom = fmin(fmax(before * factor, fmin(before, 0.05)), fmax(before, 1e5));
    zoom = round_within(zoom, zoom / 1000);
    session_set_numbers(s, "zoom", &zoom, 1);
    double growth = zoom / before - 1;
    camera_pan(s, -growth * anchor_right, -growth * anchor_down);
}

void camera_frame(session *s, world_point point, double height)
{
    camera_pin(s);
    const double factor = pixel_on_show(s) * s->panes[PANE_3D].size[1] / height;
    camera_zoom(s, fmax(factor, fmin(1 / option_number(s->doc.scene, "zoom"), 1)), 0, 0);
    camera_center_on(s, point);
}

static void clear_options(session *s, const char *const *names)
{
    for (; *names; names++) session_set(s, *names, NULL);
}

void camera_view_along(session *s, const char *view)
{
    if (has_matrices(s)) leave_matrices(s);
    clear_options(s, WORDS("azimuth", "elevation", "roll"));
    session_set(s, "view", view);
}

void camera_refit(session *s)
{
    if (has_matrices(s)) leave_matrices(s);
    const world_point cursor = slice_cursor(s);
    clear_options(s, WORDS("center", "zoom", "size", "pixel-size"));
    if (slice_filling(s)) slice_move_cursor(s, cursor);
}

void camera_reset(session *s)
{
    camera_refit(s);
    if (!slice_filling(s)) camera_view_along(s, NULL);
    s->spinning = false;
}

void camera_toggle_perspective(session *s)
{
    if (has_matrices(s)) leave_matrices(s);
    bool on = option_number(s->doc.scene, "perspective") > 0;
    session_set_numbers(s, "perspective", &usual_perspective, !on);
}

void camera_set_matrices(session *s, const double modelview[16], const double projection[16])
{
    spim_error err;
    spim_scene *scene = scene_copy(s->doc.scene);
    for (int i = 0; spim_option_at(i); i++)
        if (strcmp(spim_option_at(i)->group, "Camera") == 0)
            spim_scene_set(scene, spim_option_at(i)->name, NULL, NULL);
    const int *size = s->panes[PANE_3D].size;
    spim_status status =
        spim_scene_set_numbers(scene, "size", (double[]){size[0], size[1]}, 2, &err);
    if (!status) status = spim_scene_set_numbers(scene, "modelview", modelview, 16, &err);
    if (!status) status = spim_scene_set_numbers(scene, "projection", projection, 16, &err);
    spim_scene_destroy(status ? scene : s->doc.scene);
    if (session_check(s, status, &err)) s->doc.scene = scene;
    motion_stop(s);
}

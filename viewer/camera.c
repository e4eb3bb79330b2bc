#include "camera.h"

static const double filled_share = 0.9; /* of the picture, by the fitted box */
static const double usual_perspective = 30;

vec camera_center(const app *a)
{
    vec center = bounds_middle(a->facts.cropped);
    option_numbers(a->doc.scene, "center", center.at, 3);
    return center;
}

static double pixel_to_fit_box(const app *a, const int size[2])
{
    axes view = axes_of(a->doc.scene);
    double pixel = 0;
    for (int i = 0; i < 2; i++) {
        vec along = i ? view.down : view.right;
        double range[2], middle = vec_dot(camera_center(a), along);
        bounds_range(a->facts.cropped, along, range);
        pixel = fmax(pixel, 2 * fmax(range[1] - middle, middle - range[0]) / size[i]);
    }
    return round_within(pixel / filled_share, pixel / 1000);
}

/* Before zoom. */
static double pixel_for(const app *a, const int size[2])
{
    double pixel = option_number(a->doc.scene, "pixel-size"), field[2];
    if (isnan(pixel)) return pixel_to_fit_box(a, size);
    if (!option_numbers(a->doc.scene, "size", field, 2)) return pixel;
    double ratio = fmax(field[0] / size[0], field[1] / size[1]);
    return ratio == 1 ? pixel : round_within(pixel * ratio, pixel * ratio / 1e5);
}

static bool has_matrices(const app *a)
{
    return option_is_set(a->doc.scene, "modelview");
}

/* A projection is made for a picture of one shape. In another, pixels must keep theirs. */
static void fit_projection(const app *a, spim_scene *scene, const int size[2])
{
    double field[2], projection[16];
    if (!option_numbers(a->doc.scene, "size", field, 2) ||
        !option_numbers(scene, "projection", projection, 16))
        return;
    double ratio = fmax(field[0] / size[0], field[1] / size[1]);
    for (int i = 0; i < 8; i++) {
        int row = i / 4;
        projection[i] *= field[row] / size[row] / ratio;
    }
    spim_scene_set_numbers(scene, "projection", projection, 16, NULL);
}

void camera_fit(const app *a, spim_scene *scene, const int size[2])
{
    spim_scene_set_numbers(scene, "size", (double[]){size[0], size[1]}, 2, NULL);
    if (has_matrices(a))
        fit_projection(a, scene, size);
    else if (app_knows_data(a) || option_is_set(scene, "pixel-size"))
        spim_scene_set_numbers(scene, "pixel-size", &(double){pixel_for(a, size)}, 1, NULL);
    else /* the box is not known yet, so the library fits it */
        spim_scene_set_numbers(scene, "zoom",
                               &(double){filled_share * option_number(scene, "zoom")}, 1, NULL);
}

static void set_field(app *a, double pixel)
{
    const int *size = a->panes[PANE_3D].size;
    app_set_numbers(a, "pixel-size", &pixel, 1);
    app_set_numbers(a, "size", (double[]){size[0], size[1]}, 2);
}

static double pixel_on_show(const app *a)
{
    return pixel_for(a, a->panes[PANE_3D].size) / option_number(a->doc.scene, "zoom");
}

/* The options cannot shear or mirror, so such a view is lost. */
static void leave_matrices(app *a)
{
    app_set(a, "modelview", NULL);
    app_set(a, "projection", NULL);
    if (!app_knows_data(a)) return;
    app_set(a, "zoom", NULL);
    app_set_numbers(a, "perspective", &(double){round_within(a->facts.perspective, 0.02)}, 1);
    axes_store(a->facts.axes, a->doc.scene);
    set_field(a, a->facts.field_height / a->panes[PANE_3D].size[1]);
    app_set_numbers(a, "center", a->facts.middle.at, 3);
}

void camera_pin(app *a)
{
    if (has_matrices(a))
        leave_matrices(a);
    else if (!option_is_set(a->doc.scene, "pixel-size"))
        set_field(a, pixel_to_fit_box(a, a->panes[PANE_3D].size));
}

void camera_pin_center(app *a)
{
    if (has_matrices(a)) return;
    camera_pin(a);
    vec center = camera_center(a);
    app_set_numbers(a, "center", center.at, 3);
}

void camera_turn(app *a, double right_degrees, double down_degrees)
{
    camera_pin(a);
    axes_store(axes_turned(axes_of(a->doc.scene), right_degrees, down_degrees), a->doc.scene);
}

void camera_center_on(app *a, vec point)
{
    camera_pin(a);
    for (int axis = 0; axis < 3; axis++)
        point.at[axis] = round_within(point.at[axis], pixel_on_show(a) / 100);
    app_set_numbers(a, "center", point.at, 3);
}

void camera_pan(app *a, double right, double down)
{
    camera_pin(a);
    axes view = axes_of(a->doc.scene);
    double pixel = pixel_on_show(a);
    camera_center_on(a, vec_move(vec_move(camera_center(a), -right * pixel, view.right),
                                 -down * pixel, view.down));
}

void camera_zoom(app *a, double factor, double anchor_right, double anchor_down)
{
    camera_pin(a);
    double before = option_number(a->doc.scene, "zoom");
    double zoom = fmin(fmax(before * factor, fmin(before, 0.05)), fmax(before, 1e5));
    zoom = round_within(zoom, zoom / 1000);
    app_set_numbers(a, "zoom", &zoom, 1);
    double growth = zoom / before - 1;
    camera_pan(a, -growth * anchor_right, -growth * anchor_down);
}

static void clear_options(app *a, const char *const *names)
{
    for (; *names; names++) app_set(a, *names, NULL);
}

void camera_view_along(app *a, const char *view)
{
    if (has_matrices(a)) leave_matrices(a);
    clear_options(a, WORDS("azimuth", "elevation", "roll"));
    app_set(a, "view", view);
}

void camera_refit(app *a)
{
    if (has_matrices(a)) leave_matrices(a);
    clear_options(a, WORDS("center", "zoom", "size", "pixel-size"));
}

void camera_reset(app *a)
{
    camera_refit(a);
    camera_view_along(a, NULL);
    a->spinning = false;
}

void camera_toggle_perspective(app *a)
{
    if (has_matrices(a)) leave_matrices(a);
    bool on = option_number(a->doc.scene, "perspective") > 0;
    app_set_numbers(a, "perspective", &usual_perspective, !on);
}

#include "scene/orientation.h"

#define DEGREE (SPIM_PI / 180)

spim_orientation spim_orientation_turn(spim_orientation from, spim_vec about, double degrees)
{
    double radians = fmod(degrees, 360) * DEGREE;
    for (int i = 0; i < 3; i++) {
        spim_vec v = from.axis[i];
        spim_vec swung = spim_vec_move(v, sin(radians), spim_vec_cross(about, v));
        from.axis[i] = spim_vec_move(swung, cos(radians) - 1, spim_vec_across(v, about));
    }
    return from;
}

static spim_orientation turned_by(spim_orientation o, double azimuth, double elevation, double roll)
{
    o = spim_orientation_turn(o, o.axis[SPIM_DOWN], azimuth);
    o = spim_orientation_turn(o, o.axis[SPIM_RIGHT], -elevation);
    return spim_orientation_turn(o, o.axis[SPIM_FORWARD], roll);
}

/* Before the azimuth, elevation and roll. */
static spim_orientation orientation_of_view(spim_view_plane view)
{
    const spim_orientation xy = {{{{1, 0, 0}}, {{0, 1, 0}}, {{0, 0, 1}}}};
    return turned_by(xy, view == SPIM_VIEW_ZY ? -90 : 0, view == SPIM_VIEW_XZ ? -90 : 0, 0);
}

spim_orientation spim_orientation_of(const spim_scene *scene)
{
    return turned_by(
        orientation_of_view((spim_view_plane)spim_scene_number(scene, SPIM_OPT_VIEW, 0)),
        spim_scene_number(scene, SPIM_OPT_AZIMUTH, 0),
        spim_scene_number(scene, SPIM_OPT_ELEVATION, 0),
        spim_scene_number(scene, SPIM_OPT_ROLL, 0));
}

/* Rounded, so that a quarter turn is exactly one and its projections stay exact. */
static double angle_of(double sine, double cosine)
{
    return round(atan2(sine, cosine) / DEGREE * 1e9) / 1e9 + 0.0;
}

spim_status spim_orientation_store(spim_orientation orientation, spim_scene *scene, spim_error *err)
{
    const double *f = orientation.axis[SPIM_FORWARD].at;
    double level = hypot(f[0], f[2]);
    double azimuth = level > 1e-10 ? angle_of(f[0], f[2]) : 0, elevation = angle_of(f[1], level);
    spim_orientation unrolled = turned_by(orientation_of_view(SPIM_VIEW_XY), azimuth, elevation, 0);
    spim_vec right = orientation.axis[SPIM_RIGHT];
    double roll = angle_of(spim_vec_dot(right, unrolled.axis[SPIM_DOWN]),
                           spim_vec_dot(right, unrolled.axis[SPIM_RIGHT]));
    SPIM_TRY(spim_scene_set(scene, "view", "xy", err));
    SPIM_TRY(spim_scene_set_numbers(scene, "azimuth", &azimuth, 1, err));
    SPIM_TRY(spim_scene_set_numbers(scene, "elevation", &elevation, 1, err));
    return spim_scene_set_numbers(scene, "roll", &roll, 1, err);
}

spim_orientation spim_orientation_between(spim_orientation from, spim_orientation to, double share)
{
    spim_vec sine_axis = {{0}}, half_turn_axis = {{0}};
    double cosine = -0.5;
    for (int i = 0; i < 3; i++) {
        sine_axis = spim_vec_move(sine_axis, 0.5, spim_vec_cross(from.axis[i], to.axis[i]));
        cosine += 0.5 * spim_vec_dot(from.axis[i], to.axis[i]);
        spim_vec sum = spim_vec_move(from.axis[i], 1, to.axis[i]);
        if (spim_vec_length(sum) > spim_vec_length(half_turn_axis)) half_turn_axis = sum;
    }
    double sine = spim_vec_length(sine_axis);
    return spim_orientation_turn(from, spim_vec_unit(sine > 1e-9 ? sine_axis : half_turn_axis),
                                 share * atan2(sine, cosine) / DEGREE);
}

spim_orientation spim_orientation_of_matrix(const double matrix[16])
{
    spim_orientation rows;
    for (size_t i = 0; i < 3; i++) memcpy(rows.axis[i].at, matrix + 4 * i, sizeof(spim_vec));
    return rows;
}

void spim_orientation_to_matrix(spim_orientation rows, double matrix[16])
{
    for (size_t i = 0; i < 3; i++) memcpy(matrix + 4 * i, rows.axis[i].at, sizeof(spim_vec));
}

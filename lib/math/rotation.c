#include "math/rotation.h"

#define DEGREE (SPIM_PI / 180)

typedef struct {
    double cosine, sine;
} turning;

static turning turning_of(double degrees)
{
    int quarters;
    const double radians = remquo(degrees, 90, &quarters) * DEGREE;
    turning by = {cos(radians), sin(radians)};
    for (int i = 0; i < (quarters % 4 + 4) % 4; i++) by = (turning){-by.sine, by.cosine};
    return by;
}

/* Turns one axis towards another. */
static void swing(spim_orientation *self, int axis, int towards, double degrees)
{
    const turning by = turning_of(degrees);
    const spim_vec a = self->axis[axis], b = self->axis[towards];
    self->axis[axis] = spim_vec_move(spim_vec_scale(a, by.cosine), by.sine, b);
    self->axis[towards] = spim_vec_move(spim_vec_scale(b, by.cosine), -by.sine, a);
}

spim_orientation spim_orientation_turn_by(spim_orientation from, spim_angles angles)
{
    swing(&from, SPIM_FORWARD, SPIM_RIGHT, angles.azimuth);
    swing(&from, SPIM_FORWARD, SPIM_DOWN, angles.elevation);
    swing(&from, SPIM_RIGHT, SPIM_DOWN, angles.roll);
    return from;
}

/* Rounded, so that a quarter turn is exactly one. */
static double angle_of(double sine, double cosine)
{
    return round(atan2(sine, cosine) / DEGREE * 1e9) / 1e9 + 0.0;
}

spim_angles spim_orientation_angles(spim_orientation orientation)
{
    const double *forward = orientation.axis[SPIM_FORWARD].at;
    const double level = hypot(forward[0], forward[2]);
    spim_angles angles = {level > 1e-10 ? angle_of(forward[0], forward[2]) : 0,
                          angle_of(forward[1], level)};
    const spim_orientation unrolled = spim_orientation_turn_by(SPIM_UNTURNED, angles);
    const spim_vec right = orientation.axis[SPIM_RIGHT];
    angles.roll = angle_of(spim_vec_dot(right, unrolled.axis[SPIM_DOWN]),
                           spim_vec_dot(right, unrolled.axis[SPIM_RIGHT]));
    return angles;
}

spim_orientation spim_orientation_turn(spim_orientation from, spim_vec about, double degrees)
{
    const turning by = turning_of(degrees);
    for (int i = 0; i < 3; i++) {
        const spim_vec v = from.axis[i],
                       swung = spim_vec_move(v, by.sine, spim_vec_cross(about, v));
        from.axis[i] = spim_vec_move(swung, by.cosine - 1, spim_vec_across(v, about));
    }
    return from;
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

/* Three perpendicular unit vectors, and turns of them. Angles are in degrees, and quarter turns are
 * exact, so that projections along an axis are too. */
#ifndef SPIM_MATH_ROTATION_H
#define SPIM_MATH_ROTATION_H

#include "math/geometry.h"

enum { SPIM_RIGHT, SPIM_DOWN, SPIM_FORWARD };

typedef struct {
    spim_vec axis[3];
} spim_orientation;

typedef struct {
    double azimuth, elevation, roll;
} spim_angles;

#define SPIM_UNTURNED ((spim_orientation){{{{1, 0, 0}}, {{0, 1, 0}}, {{0, 0, 1}}}})

/* In that order, each about an axis as the one before left it. */
spim_orientation spim_orientation_turn_by(spim_orientation from, spim_angles angles);
/* Those that turn SPIM_UNTURNED into it. */
spim_angles spim_orientation_angles(spim_orientation orientation);

/* Right-handed, about a unit vector. */
spim_orientation spim_orientation_turn(spim_orientation from, spim_vec about, double degrees);
/* A share of the shortest turn from one to the other. */
spim_orientation spim_orientation_between(spim_orientation from, spim_orientation to, double share);

/* The first three rows of a modelview matrix, which are the camera's axes times their scales. */
spim_orientation spim_orientation_of_matrix(const double matrix[16]);
void spim_orientation_to_matrix(spim_orientation rows, double matrix[16]);

#endif

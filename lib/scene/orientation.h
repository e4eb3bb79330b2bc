/* The camera's axes: read from a scene, turned, and written back as its angles. */
#ifndef SPIM_SCENE_ORIENTATION_H
#define SPIM_SCENE_ORIENTATION_H

#include "scene/scene.h"

enum { SPIM_RIGHT, SPIM_DOWN, SPIM_FORWARD };

typedef struct {
    spim_vec axis[3];
} spim_orientation;

spim_orientation spim_orientation_of(const spim_scene *scene);
/* Sets view, azimuth, elevation and roll. */
spim_status spim_orientation_store(spim_orientation orientation, spim_scene *scene,
                                   spim_error *err);

/* Right-handed, about a unit vector. */
spim_orientation spim_orientation_turn(spim_orientation from, spim_vec about, double degrees);
/* A share of the shortest turn from one to the other. */
spim_orientation spim_orientation_between(spim_orientation from, spim_orientation to, double share);

/* The first three rows of a modelview matrix, which are the camera's axes times their scales. */
spim_orientation spim_orientation_of_matrix(const double matrix[16]);
void spim_orientation_to_matrix(spim_orientation rows, double matrix[16]);

#endif

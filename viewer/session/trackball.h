/* The camera's orientation, as docs/rendering.md derives it from the options. In the camera's own
 * space, x is right, y is down and z is forward. */
#ifndef VIEWER_SESSION_TRACKBALL_H
#define VIEWER_SESSION_TRACKBALL_H

#include <spimray.h>

#include "session/world.h"

/* A vector of the camera's space, in the world. */
vec3s trackball_to_world(const spim_scene *scene, vec3s vector);
/* Turns the camera so that the specimen's near side moves right and down by these angles. */
void trackball_turn(spim_scene *scene, double right_degrees, double down_degrees);
/* Sets azimuth, elevation and roll. The scene keeps its view. */
void trackball_aim(spim_scene *scene, vec3s forward, vec3s right);

#endif

/* A clipping plane nx, ny, nz, o, as its controls see it. */
#ifndef VIEWER_SESSION_CUTS_H
#define VIEWER_SESSION_CUTS_H

#include "session/session.h"

/* Sets the normal, and keeps the plane's point that is nearest to the box's middle. */
void plane_aim(const session *s, double plane[4], vec3s normal);
/* Keeps the other side. */
void plane_flip(double plane[4]);
/* Across an axis, that is the coordinate, whichever side is kept. Within `ends` it cuts the box. */
double plane_position(const session *s, const double plane[4], double ends[2]);
void plane_move(double plane[4], double position);

#endif

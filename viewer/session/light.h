/* The key light, as a place on a dial. */
#ifndef VIEWER_SESSION_LIGHT_H
#define VIEWER_SESSION_LIGHT_H

#include "session/session.h"

/* Its distance from the middle is the light's angle from the camera, in right angles: at 1 it comes
 * from the side, and at 2 from behind. */
typedef struct {
    double right, up;
} light_place;

/* To the camera's right and above it. A flat light has those of the studio. */
void light_degrees(const session *s, double degrees[2]);
void light_set_degrees(session *s, const double degrees[2]);
light_place light_place_of(const session *s);
/* To the nearest whole degrees. */
void light_move(session *s, light_place place);

#endif

/* The handles in the 3D view: one on each face of the crop, and one on the first clipping plane. */
#ifndef VIEWER_SESSION_HANDLES_H
#define VIEWER_SESSION_HANDLES_H

#include "session/session.h"

/* Handle 2a is on the low face across axis a, and 2a + 1 on the high one. */
enum { HANDLE_CLIP = 6, HANDLE_COUNT };

/* False if it does not show, as that of a face does not when it is seen from the front. */
bool handle_place(const session *s, int handle, pane_place *place);
/* -1 if none is there. */
int handle_at(const session *s, pane_place place);

/* Takes hold of it, or of none for -1. */
void handle_grab(session *s, int handle);
/* Moves its face or plane along with the pointer. With Shift or another button, the plane tilts. */
void handle_drag(session *s, const gesture *g);

#endif

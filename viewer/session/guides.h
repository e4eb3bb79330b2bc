/* Lines that help to cut and to find a place. They are no part of the scene. */
#ifndef VIEWER_SESSION_GUIDES_H
#define VIEWER_SESSION_GUIDES_H

#include "session/session.h"

/* Colours are 0xRRGGBBAA. */
typedef struct {
    void (*line)(void *user, pane_place from, pane_place to, uint32_t color);
    void *user;
} pen;

uint32_t axis_color(int axis);
/* The whole box, the cropped one and the first clipping plane, in the 3D view. */
void guides_of_cuts(const session *s, pen with);
/* Three lines through the cursor, which leave out `gap` of the pane's width on each side of it. */
void guides_of_cursor(const session *s, int index, double gap, pen with);

#endif

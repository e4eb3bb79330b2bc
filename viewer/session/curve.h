/* A channel's opacity curve, as it is plotted over the histogram and edited there. */
#ifndef VIEWER_SESSION_CURVE_H
#define VIEWER_SESSION_CURVE_H

#include "session/session.h"

enum { MOST_CURVE_POINTS = 32 };

typedef struct {
    double n, a;
} curve_point;

typedef struct {
    curve_point at[MOST_CURVE_POINTS];
    int count;
    bool is_default; /* it is n², and the points on that are only there to be taken hold of */
    double gamma;
    double top; /* the opacity at the top of the plot; an edit leaves it */
} opacity_curve;

/* In shares of the window, and of the plot's height. That is the root of the opacity, since a
 * hundredth already makes a fog. */
typedef struct {
    double across, up;
} curve_place;

opacity_curve curve_of(const session *s, int channel);
void curve_store(session *s, int channel, const opacity_curve *curve);

curve_place curve_place_of(const opacity_curve *curve, int index);
double curve_height(const opacity_curve *curve, double across);
/* The nearest point in the ellipse of the radii `reach` about a place, or -1. */
int curve_find(const opacity_curve *curve, curve_place place, curve_place reach);

/* Returns the new point, or -1 if the curve is full. */
int curve_add(opacity_curve *curve, curve_place place);
/* It stays in the plot, and between its neighbours. */
void curve_move(opacity_curve *curve, int index, curve_place place);
/* The last one stays. */
void curve_remove(opacity_curve *curve, int index);

#endif

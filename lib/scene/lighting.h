/* The options of the mode lit: opacity curves, and the light. */
#ifndef SPIM_SCENE_LIGHTING_H
#define SPIM_SCENE_LIGHTING_H

#include "base/param.h"
#include "math/geometry.h"

enum { SPIM_MAX_CURVE_POINTS = 32 };

/* a(n), piecewise linear and held beyond its ends. Without points it is n squared. */
typedef struct {
    int count;
    float n[SPIM_MAX_CURVE_POINTS], a[SPIM_MAX_CURVE_POINTS];
} spim_opacity_curve;

spim_status spim_opacity_curve_parse(const char *text, spim_opacity_curve *curve, spim_error *err);
double spim_opacity_at(const spim_opacity_curve *curve, double n);

typedef struct {
    bool is_flat;
    double degrees[2]; /* of the key light: to the camera's right, and above it */
    spim_vec key;      /* towards the key light, along the camera's right, down and forward */
} spim_lighting;

spim_status spim_lighting_parse(const spim_value *value, spim_lighting *lighting, spim_error *err);

#endif

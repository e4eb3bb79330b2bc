/* Boxes cut by half-spaces. */
#ifndef SPIM_MATH_POLYTOPE_H
#define SPIM_MATH_POLYTOPE_H

#include "math/geometry.h"

enum { SPIM_MAX_HALF_SPACES = 280 };

/* The box around what the half-spaces leave of `box`; it may be empty. */
spim_bounds spim_bounds_cut(spim_bounds box, const spim_half_space *halves, int count);

#endif

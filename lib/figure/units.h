/* Round numbers, and lengths, times and values as a figure prints them. */
#ifndef SPIM_FIGURE_UNITS_H
#define SPIM_FIGURE_UNITS_H

#include "base/text.h"
#include "scene/clock.h"

/* The largest of 1, 2 and 5 times a power of ten that is at most `limit`. */
double spim_round_below(double limit);

typedef struct {
    const char *name;
    double size; /* in µm, or voxels */
} spim_length_unit;

/* The unit in which a length reads best. */
spim_length_unit spim_length_unit_for(double length, bool calibrated);
spim_phrase spim_length_phrase(double length, spim_length_unit unit);

/* A time point's time. All of a series have the same units and decimals, so that a movie's stamp
 * stands still. */
spim_phrase spim_time_phrase(spim_clock clock);

/* With the digits that matter beside a range of this width. */
spim_phrase spim_value_phrase(double value, double width);

#endif

/* Tells the specimen from its background. */
#ifndef SPIM_MATH_FOREGROUND_H
#define SPIM_MATH_FOREGROUND_H

#include "base/common.h"

/* In the samples' units, and background <= threshold <= bright. They are equal only if all samples
 * are, and NaN without a finite one. */
typedef struct {
    double background;    /* the median of what lies outside the specimen */
    double threshold;     /* the level that outlines it */
    double bright;        /* the level of its bright parts, which no few samples set */
    double median, upper; /* half of the specimen lies below the one, and 95% below the other */
    double offset;     /* a camera's: the dark level, if noise keeps well above 0 there; else 0 */
    bool is_distinct;  /* from noise; otherwise the levels only split that */
    bool stands_alone; /* it has a shape, and all around it is noise or flat */
} spim_foreground;

/* Of a regular lattice of samples, x fastest. Those that are not finite are no data. */
spim_foreground spim_foreground_of(const float *samples, int64_t nx, int64_t ny, int64_t nz);

/* The levels between which an opacity is to grow, as a square, from 0 to 1. It begins as low as it
 * can, if the samples outside the specimen are to have at most `haze` of it on the mean. A sparse
 * specimen is thin, and gets its full opacity sooner. */
void spim_foreground_ramp(const spim_foreground *found, const float *samples, int64_t count,
                          double haze, double ends[2]);

#endif

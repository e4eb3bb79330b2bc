/* Order statistics of floats, without sorting or moving them. */
#ifndef SPIM_MATH_PERCENTILE_H
#define SPIM_MATH_PERCENTILE_H

#include "base/common.h"

/* As numpy.percentile gives it for the finite values; NaN if there are none. */
double spim_percentile(const float *values, size_t count, double percent);

#endif

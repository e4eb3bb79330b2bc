/* Order statistics of floats, without sorting or moving them. */
#ifndef SPIM_MATH_PERCENTILE_H
#define SPIM_MATH_PERCENTILE_H

#include "base/common.h"

/* As numpy.percentile gives it for the finite values; NaN if there are none. */
double spim_percentile(const float *values, size_t count, double percent);

/* Replaces several percents by their percentiles, in little more time than one takes. */
enum { SPIM_MOST_PERCENTILES = 4 };
void spim_percentiles(const float *values, size_t count, double *percents, int wanted);

#endif

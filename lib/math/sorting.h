/* Sorting numbers in place, the smallest first. None may be NaN. */
#ifndef SPIM_MATH_SORTING_H
#define SPIM_MATH_SORTING_H

#include <stddef.h>

void spim_sort_floats(float *values, size_t count);
void spim_sort_doubles(double *values, size_t count);
/* For searching those with bsearch. */
int spim_double_order(const void *first, const void *second);

#endif

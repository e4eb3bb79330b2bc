#include "math/sorting.h"

#include <stdlib.h>

static int float_order(const void *first, const void *second)
{
    const float *a = first, *b = second;
    return (*a > *b) - (*a < *b);
}

void spim_sort_floats(float *values, size_t count)
{
    qsort(values, count, sizeof *values, float_order);
}

int spim_double_order(const void *first, const void *second)
{
    const double *a = first, *b = second;
    return (*a > *b) - (*a < *b);
}

void spim_sort_doubles(double *values, size_t count)
{
    qsort(values, count, sizeof *values, spim_double_order);
}

/* Rows of voxels of any type. They must be aligned for their type. */
#ifndef SPIM_SOURCE_DTYPE_H
#define SPIM_SOURCE_DTYPE_H

#include "base/common.h"
#include "spimray/source.h"

/* Infinity, and a double too large for a float, become NaN. */
void spim_row_to_float(spim_dtype dtype, const void *row, float *floats, int64_t count);
void spim_row_to_double(spim_dtype dtype, const void *row, double *doubles, int64_t count);
/* The sum of four rows, each times its share. */
void spim_rows_mix(spim_dtype dtype, const void *const rows[4], const double shares[4],
                   double *mixed, int64_t count);
/* The values must lie in the type's range. Integers are rounded. */
void spim_row_from_double(spim_dtype dtype, const double *doubles, void *row, int64_t count);
void spim_row_swap_bytes(void *row, size_t voxel_bytes, int64_t count);

#endif

/* How voxels that a float cannot hold as they are become resident floats, and come back. */
#ifndef SPIM_VOLUME_CODING_H
#define SPIM_VOLUME_CODING_H

#include "volume/volume.h"

/* Of 32 bits, as kernels/common/label_code.h describes them. */
static inline bool spim_labels_are_coded(const spim_source *source, bool is_labels)
{
    return is_labels &&
           (source->info.dtype == SPIM_DTYPE_UINT32 || source->info.dtype == SPIM_DTYPE_INT32);
}

/* The nearest float to the label's number. */
float spim_label_of_code(float code);

/* Whether floats have less than 256 to 512 steps between two values. */
static inline bool spim_is_narrow(double a, double b)
{
    return fabs(b - a) < 0x1p-15 * fmax(fabs(a), fabs(b));
}

/* What to subtract from voxels with more digits than a float, so that they show in a narrow window.
 * It is 0 for any other. */
double spim_offset_for(spim_dtype dtype, double low, double high);

/* The row that starts at the voxel `start`, as the spec has it. What is no data becomes NaN. */
void spim_row_code(const spim_volume_spec *spec, const int64_t start[3], const void *row,
                   float *floats, int64_t count);
/* Whether the row holds values past the range of floats. */
bool spim_row_overflows(spim_dtype dtype, const void *row, int64_t count);

#endif

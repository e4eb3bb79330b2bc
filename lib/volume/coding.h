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

/* What to subtract from data that varies only in digits which a float lacks; mostly 0. It is judged
 * from a few rows, so that bricks and ranks agree before they load anything. */
spim_status spim_offset_of(const spim_source *source, spim_region region, double *offset,
                           spim_error *err);

/* The row that starts at the voxel `start`, as the spec has it. What is no data becomes NaN. */
void spim_row_code(const spim_volume_spec *spec, const int64_t start[3], const void *row,
                   float *floats, int64_t count);
/* Whether the row holds values past the range of floats. */
bool spim_row_overflows(spim_dtype dtype, const void *row, int64_t count);

#endif

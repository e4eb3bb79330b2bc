/* The maximum along z of 8- or 16-bit rows, in their own type. That takes a third of the time that
 * surveying each row as floats does, which is left for the one plane of peaks. */
#ifndef SPIM_VOLUME_INTEGER_PEAKS_H
#define SPIM_VOLUME_INTEGER_PEAKS_H

#include "base/common.h"

/* Raises `peaks` to `row`, and returns the row's least value. */
unsigned spim_raise_integer_peaks(void *peaks, const void *row, int voxel_bytes, int64_t count);

#endif

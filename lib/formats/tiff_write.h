/* Float layers as a TIFF that opens in Fiji with its calibration. */
#ifndef SPIM_FORMATS_TIFF_WRITE_H
#define SPIM_FORMATS_TIFF_WRITE_H

#include "os/output.h"

typedef struct {
    const float *values; /* pages x height x width */
    int width, height, pages;
    double pixel_size[2];
    bool calibrated; /* the size is in micrometres, not voxels */
} spim_float_pages;

spim_status spim_tiff_write_floats(spim_output *output, const spim_float_pages *image,
                                   spim_error *err);
/* Whether a file that starts so was written by that call. */
bool spim_tiff_holds_layer(const char *head, size_t bytes);

#endif

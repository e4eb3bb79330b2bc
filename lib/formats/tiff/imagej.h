/* What ImageJ and the baseline tags say of axes, calibration and colours. */
#ifndef SPIM_FORMATS_IMAGEJ_H
#define SPIM_FORMATS_IMAGEJ_H

#include "formats/tiff/image.h"

typedef struct {
    bool present;
    int64_t images; /* 0 if it is not stated */
    int64_t channels, slices, frames;
    double spacing, interval_s; /* 0 if it is not stated */
    double window[2];           /* of the channel that was on show */
    double unit_um[3];          /* the unit of each axis; 0 for none, or one that is no length */
    double pixel[2];            /* in that unit, as SCIFIO states it; otherwise 0 */
    spim_dims order;            /* of the planes, likewise; otherwise of rank 0 */
    enum { SPIM_VALUES_AS_STORED, SPIM_VALUES_SIGNED, SPIM_VALUES_CALIBRATED } values;
    bool has_origin;
    spim_vec origin; /* where 0 lies, in voxels */
} spim_imagej;

spim_imagej spim_imagej_parse(const char *description);

/* Colours, names and display ranges. `tiff` stands on the file's first directory. */
spim_status spim_imagej_read_channels(const spim_tiff_look *look, TIFF *tiff,
                                      const spim_imagej *imagej, spim_tiff_image *image,
                                      spim_error *err);
/* The display ranges alone, of at most `channels`. */
spim_status spim_imagej_read_ranges(TIFF *tiff, int64_t channels, spim_tiff_image *image,
                                    spim_error *err);

/* tags.c: the voxel size, from the resolution tags and ImageJ's units. */
void spim_tiff_calibrate(TIFF *tiff, const spim_imagej *imagej, const spim_open_request *request,
                         spim_tiff_image *image);
/* Names and colours for the channels, if they are the samples of RGB or alpha. */
spim_status spim_tiff_name_samples(TIFF *tiff, spim_tiff_image *image, spim_error *err);

#endif

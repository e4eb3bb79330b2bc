/* What ImageJ adds to a TIFF file: axes, calibration and the channels' colours. */
#ifndef SPIM_FORMATS_IMAGEJ_H
#define SPIM_FORMATS_IMAGEJ_H

#include <tiffio.h>

#include "source/source.h"

typedef struct {
    bool present;
    int64_t images; /* 0 if it is not stated */
    int64_t channels, slices, frames;
    double spacing;    /* 0 if it is not stated */
    double interval_s; /* 0 if it is not stated */
    double unit_um[3]; /* the unit of each axis; 0 for none, or one that is no length */
} spim_imagej;

/* `description` may be NULL. */
spim_imagej spim_imagej_parse(const char *description);

/* Gives each channel the brightest colour of its lookup table, if the present directory has one
 * for each and they are not all alike. */
void spim_imagej_read_colors(TIFF *tiff, spim_source *source);

#endif

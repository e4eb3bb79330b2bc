/* The two stages of spim_shift_find. */
#ifndef SPIM_REGISTRATION_PEAKS_H
#define SPIM_REGISTRATION_PEAKS_H

#include "registration/shift.h"
#include "source/boxes.h"
#include "source/tiling.h"

enum { SPIM_MOST_PEAKS = 6, SPIM_PATCH_VOXELS = 1 << 17 };

/* A part of an overlap, to be matched by itself. */
typedef struct {
    const spim_shift_query *query;
    int64_t offset[3]; /* the expected one, rounded */
    int64_t reach[3];  /* 0 holds an axis there */
    spim_box overlap;  /* at that offset; in the voxels of the fixed volume, as is: */
    spim_box around;   /* all that may overlap at another */
    bool is_projected; /* along z, which is then held */
} spim_overlap_part;

typedef struct {
    spim_vec offset;
    double correlation;
    /* From the search: */
    double score;
    int64_t bin[3];
    int64_t focus[3]; /* the voxel of the fixed volume around which the two have most in common */
    /* From refining; 0 if the overlap is too thin for that: */
    double significance; /* of the correlation, in standard deviations of that of noise */
    double features;     /* about how many places it rests on */
    double error;        /* as in spim_shift; infinite if it is no peak after all */
} spim_peak;

/* The highest peaks of the correlation, by falling score. */
spim_status spim_peaks_search(const spim_overlap_part *part, spim_peak peaks[SPIM_MOST_PEAKS],
                              int *count, spim_error *err);
spim_status spim_peak_refine(const spim_overlap_part *part, spim_peak *peak, spim_error *err);

#endif

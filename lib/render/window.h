/* Windows: from percentiles and open ends to two numbers. */
#ifndef SPIM_RENDER_WINDOW_H
#define SPIM_RENDER_WINDOW_H

#include "scene/layout.h"
#include "volume/volume.h"

/* What is known of the voxels of one piece of a layout. */
typedef struct {
    const spim_survey *survey; /* NULL if the piece is empty */
    spim_affine world_from_voxel;
    uint64_t serial; /* changes with the survey */
} spim_surveyed;

/* The last answer, since percentiles take longer than a frame on a GPU. Starts zeroed. */
typedef struct {
    uint64_t key;
    double windows[SPIM_MAX_SHOWN][2];
} spim_window_cache;

/* The windows that are given as numbers or come from the maximum along z. These do not depend on
 * the camera. */
spim_status spim_windows_from_surveys(const spim_layout *layout, const spim_surveyed *surveys,
                                      spim_window_cache *cache, double (*windows)[2],
                                      spim_error *err);

/* Every this many-th row and column of a survey counts, when it is one of `series`. */
int64_t spim_survey_thinning(const spim_survey *survey, int series);

/* The window of a channel by the percentiles of `values`, of which NaN is ignored. */
void spim_window_from_values(const spim_shown *shown, const spim_survey *survey,
                             const float *values, size_t count, double window[2]);

#endif

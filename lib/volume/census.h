/* What is known of a channel that is streamed and never resident: the survey that its whole
 * volume would have, put together from those of its bricks. */
#ifndef SPIM_VOLUME_CENSUS_H
#define SPIM_VOLUME_CENSUS_H

#include "volume/volume.h"

/* What decides whether a texture unit may interpolate. All bricks must decide as the whole would,
 * or they would round differently. */
typedef struct {
    bool has_gaps, fine_steps;
} spim_traits;

/* Starts zeroed. */
typedef struct {
    spim_volume_spec spec; /* holds its source */
    uint64_t serial;       /* its owner's number for it */
    spim_survey survey;    /* its peaks are there only while or after all voxels are seen */
    bool is_complete;
    bool has_seen_voxels;
    spim_traits traits; /* of the voxels seen so far */
} spim_census;

/* Starts afresh, unless it is of the same voxels; and says whether it did. */
bool spim_census_renew(spim_census *census, const spim_volume_spec *spec);
void spim_census_clear(spim_census *census);

/* Before all voxels are seen. */
spim_status spim_census_open(spim_census *census, spim_error *err);
/* `part` is as for spim_survey_add_peaks. */
void spim_census_add(spim_census *census, const spim_survey *part, spim_traits traits);
/* After all voxels were seen. Keeps every `step`-th row and column of the peaks. */
void spim_census_close(spim_census *census, int64_t step);

#endif

/* How a specimen drifts from one time point to the next. */
#ifndef SPIM_REGISTRATION_DRIFT_H
#define SPIM_REGISTRATION_DRIFT_H

#include "registration/solve.h"

typedef struct {
    const spim_source *source;
    const bool *chosen; /* for each channel, whether to go by it */
    int64_t reach;      /* as in spim_shift_query, between neighbours in time */
    spim_device *device;
    spim_interrupt interrupt;
} spim_drift_query;

/* For each time point, the shift in voxels that lays it on the first, beyond what its file has
 * registered. One that matches no other is a group of its own, and lies between its neighbours. */
spim_status spim_drift_find(const spim_drift_query *query, spim_solved *times, spim_error *err);

#endif

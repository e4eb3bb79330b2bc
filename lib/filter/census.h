/* Counting the objects of one volume, in one pass on all cores. */
#ifndef SPIM_FILTER_CENSUS_H
#define SPIM_FILTER_CENSUS_H

#include "filter/tally.h"
#include "source/source.h"

typedef struct {
    spim_source *source; /* NULL for one that is left out */
    int64_t time, channel;
} spim_counted_volume;

/* All its volumes lie on one grid. */
typedef struct {
    spim_box box; /* its faces count as the border */
    spim_counted_volume labels;
    spim_counted_volume *channels;
    int64_t channel_count, own; /* no object has a voxel in the padding of the own channel */
    spim_affine world_from_voxel;
    spim_crofton crofton;
} spim_census;

/* Adds to tallies with as many channels. No bit of them depends on the number of cores. */
spim_status spim_census_take(const spim_census *census, spim_tallies *tallies,
                             spim_progress progress, spim_error *err);

#endif

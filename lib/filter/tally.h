/* Counting the objects of one volume. */
#ifndef SPIM_FILTER_TALLY_H
#define SPIM_FILTER_TALLY_H

#include "filter/object_table.h"
#include "source/source.h"

/* Both regions have the same box. Adds the labels' objects to the table, in no order, with their
 * centroids in voxel coordinates and without their time, channel and lengths. */
spim_status spim_objects_count(spim_object_table *table, spim_source *const sources[2],
                               spim_region labels, spim_region intensities, spim_progress progress,
                               spim_error *err);

#endif

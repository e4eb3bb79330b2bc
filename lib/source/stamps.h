/* The times at which a file says that its time points, or their planes, were taken. */
#ifndef SPIM_SOURCE_STAMPS_H
#define SPIM_SOURCE_STAMPS_H

#include "source/source.h"

typedef struct {
    int64_t time;
    double seconds; /* on any one clock */
} spim_stamp;

/* In any order. Starts zeroed, and its owner frees `items`. */
typedef struct {
    spim_stamp *items;
    int64_t count, capacity;
} spim_stamps;

/* Leaves out seconds that are NaN, or beyond any clock. */
spim_status spim_stamps_add(spim_stamps *stamps, int64_t time, double seconds, spim_error *err);

/* A time point has the earliest of its stamps, or lies in step with its neighbours if it has none.
 * Even times become the source's interval, and others its `times`; their mean step is the interval
 * only if none is stated and all steps are near it. Stamps that fall or stand still are ignored. */
spim_status spim_source_set_times(spim_source *source, const spim_stamps *stamps, spim_error *err);

/* The time point of `other` that is nearest in time to one of `lead`, the earlier of two. Where
 * either has no clock, it is the nearest in number. */
int64_t spim_time_beside(const spim_source *lead, int64_t time, const spim_source *other);
/* The same, but labels with as many time points as the data are theirs, whatever they state. */
int64_t spim_time_of_labels(const spim_source *data, int64_t time, const spim_source *labels);

#endif

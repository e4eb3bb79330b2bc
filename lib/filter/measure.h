/* The sizes, places and intensities of labelled objects. */
#ifndef SPIM_FILTER_MEASURE_H
#define SPIM_FILTER_MEASURE_H

#include "base/output.h"
#include "spimray/filter.h"

/* spim_object_table_save into a zeroed output, which the caller publishes and closes. */
spim_status spim_object_table_write(const spim_object_table *table, const char *path,
                                    spim_output *output, spim_error *err);

#endif

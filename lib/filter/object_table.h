/* Measured objects, and their CSV file. */
#ifndef SPIM_FILTER_OBJECT_TABLE_H
#define SPIM_FILTER_OBJECT_TABLE_H

#include "base/output.h"
#include "spimray/filter.h"

struct spim_object_table {
    spim_object *objects;
    int64_t count, capacity;
    spim_source *labels, *intensities; /* held, so that saving cannot replace their files */
};

/* spim_object_table_save into a zeroed output, which the caller publishes and closes. */
spim_status spim_object_table_write(const spim_object_table *table, const char *path,
                                    spim_output *output, spim_error *err);

#endif

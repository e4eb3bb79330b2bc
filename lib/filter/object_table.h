/* Measured objects, and their CSV file. */
#ifndef SPIM_FILTER_OBJECT_TABLE_H
#define SPIM_FILTER_OBJECT_TABLE_H

#include "math/geometry.h"
#include "os/output.h"
#include "spimray/filter.h"

struct spim_object_table {
    spim_object *objects;
    int64_t count, capacity;
    spim_source *labels, *intensities; /* held, so that saving cannot replace their files */
    bool lacks_um;                     /* some length is not known in µm */
    struct spim_object_values *values; /* what the objects point to */
    char **names; /* of the channels, by their number; NULL for one that is not measured */
    int64_t name_count, name_capacity;
};

/* Room for numbers that lasts as long as the table. */
spim_status spim_object_table_allocate(spim_object_table *table, int64_t count, double **out,
                                       spim_error *err);
/* Gives a source's channel columns of its own, unless that number has them. */
spim_status spim_object_table_name(spim_object_table *table, int64_t number,
                                   const spim_source *source, int64_t channel, spim_error *err);

/* An input whose channels are measured in the objects of another. */
typedef struct {
    spim_source *source;
    const bool *channels;   /* as in spim_measure_scope */
    int64_t first_channel;  /* likewise */
    spim_affine from_voxel; /* to its voxels from those of the intensities */
} spim_measured_input;

/* What is measured of a volume, and how it is placed. */
typedef struct {
    spim_box box;          /* of the intensities, or all 0; its faces count as the border */
    const bool *channels;  /* whether each one is wanted; NULL for all */
    int64_t first_channel; /* the number that channel 0 has in the table */
    /* NULL for the intensities' own, from their corner. Its columns are in µm where theirs are, and
     * with `has_step` that of z is too. */
    const spim_affine *world_from_voxel;
    bool has_step;
    const spim_affine *labels_from_voxel; /* NULL if the two sources must say */
    const spim_measured_input *others;
    int other_count;
} spim_measure_scope;

/* spim_source_measure, for part of a volume. *table may be NULL, or have objects already; the
 * caller destroys it after a failure too. */
spim_status spim_measure_into(spim_source *labels, const spim_measure_params *params,
                              const spim_measure_scope *scope, spim_object_table **table,
                              spim_error *err);

/* The failure for labels of which nothing says where they lie. */
spim_status spim_refuse_unplaced(const spim_source *labels, const spim_source *data,
                                 spim_error *err);

/* spim_object_table_save into a zeroed output, which the caller publishes and closes. */
spim_status spim_object_table_write(const spim_object_table *table, const char *path,
                                    spim_output *output, spim_error *err);

#endif

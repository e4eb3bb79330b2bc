/* Luxendo Image: HDF5 with a dataset Data, its levels and its metadata; alone, or for each
 * timepoint_NAME/channel_NAME/VIEW, mostly as links into other files. */
#ifndef SPIM_FORMATS_TREE_LUXENDO_H
#define SPIM_FORMATS_TREE_LUXENDO_H

#include "formats/tree/tree.h"

/* Starts zeroed. In a file of one volume, each list has one empty name. */
typedef struct {
    spim_names times, views;
    spim_names volumes; /* "channel_NAME/VIEW", of any time point */
} spim_luxendo;

/* Finds no views in a file of another kind. */
spim_status spim_luxendo_survey(spim_tree *tree, spim_luxendo *layout, spim_error *err);
void spim_luxendo_clear(spim_luxendo *layout);
spim_status spim_luxendo_open(spim_tree *tree, const spim_luxendo *layout,
                              const spim_open_request *request, spim_source **out, spim_error *err);

/* luxendo_metadata.c */
typedef struct {
    bool is_read, is_placed;
    double voxel_size_um[3];
    spim_affine sample_from_voxel; /* of corners, and with the voxel size */
    double seconds;                /* on any clock; NaN if not stated */
    spim_phrase channel;
} spim_luxendo_metadata;

spim_luxendo_metadata spim_luxendo_parse(const char *text);

#endif

/* From the sums over an object's voxels to its measures, in the units that are known. */
#ifndef SPIM_FILTER_RULER_H
#define SPIM_FILTER_RULER_H

#include "filter/tally.h"
#include "spimray/filter.h"

/* Turns voxel coordinates into lengths. */
typedef struct {
    spim_affine world_from_voxel;
    bool in_um[3]; /* of the world's axes */
    double volume; /* of a voxel */
    bool volume_in_um;
    bool is_flat;        /* the volume is a single plane */
    bool lengths_in_um;  /* whichever way they run in it */
    spim_vec data_sides; /* of a voxel before any step, in the world */
} spim_ruler;

/* All but its time, its channel and its intensities. */
spim_object spim_ruler_measure(const spim_ruler *ruler, const spim_crofton *crofton,
                               const spim_tally *tally);

#endif

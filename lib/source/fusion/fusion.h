/* Fusion: sources that lie anywhere in one world, as one source on a grid of that world.
 *
 * A voxel is Σwv/Σw over the parts that cover its centre. v is trilinear, and w a cosine ramp from
 * each face of the part to its middle, so a transition spans the whole overlap, however wide.
 * Labels come from the nearest voxel of the part with the largest w. What no part covers is
 * padding. */
#ifndef SPIM_SOURCE_FUSION_H
#define SPIM_SOURCE_FUSION_H

#include "base/log.h"
#include "source/source.h"

typedef struct {
    spim_affine world_from_voxel;
    int64_t size[3];
} spim_voxel_grid;

/* The maps are those of the source's finest level. */
typedef struct {
    spim_source *source;
    spim_affine world_from_voxel;
    spim_affine *placements; /* NULL, or a map for each time point and channel instead */
} spim_part;

typedef struct {
    spim_part *parts;
    int64_t count;
    spim_voxel_grid grid;
    bool is_skewed; /* the parts are stage scans, and are sampled as spim_deskew_slant says */
    bool picks;     /* all channels go as labels do */
    /* The result has the pyramid that the parts have in common, and is the level that they are.
     * The grid is then that of its finest. */
    bool has_levels;
    /* Of the grid's world: */
    bool in_um[3];
    spim_position position;
    spim_vec zero; /* the result's series_zero */
} spim_fusion;

/* Copies the description, and holds the parts. The result has the channels and time points of the
 * part with the most, and a type that holds the values of all. */
spim_status spim_source_fused(const spim_fusion *fusion, spim_logger *logger, spim_source **out,
                              spim_error *err);
/* The same fusion of other levels of a fused source's parts. */
spim_status spim_source_fused_like(const spim_source *fused, spim_source *const *parts,
                                   spim_logger *logger, spim_source **out, spim_error *err);

/* Adds to a hash how the parts lie in a source, if it is a fused one. */
uint64_t spim_fused_hash(uint64_t hash, const spim_source *source);

/* grid.c: finds the upright grid over some volumes. It has the finest voxels among them, and its
 * walls on those of the first. Starts zeroed. */
typedef struct {
    spim_bounds bounds;
    spim_vec sides, corner;
} spim_grid_survey;

void spim_survey_add(spim_grid_survey *survey, const spim_affine *world_from_voxel, spim_box box,
                     bool is_skewed);
spim_voxel_grid spim_survey_grid(const spim_grid_survey *survey);
/* Over all time points and channels of the parts. */
spim_voxel_grid spim_fusion_grid(const spim_fusion *fusion);

#endif

/* From a volume to the pieces of its surfaces, box by box and on all cores. */
#ifndef SPIM_MESH_EXTRACT_H
#define SPIM_MESH_EXTRACT_H

#include "math/deskew.h"
#include "mesh/mesh.h"
#include "source/source.h"

/* The voxels that reach a level, or those of each label. NaN and padding are outside. */
typedef struct {
    spim_source *source;
    spim_region region;
    spim_affine world_from_voxel;
    const spim_half_space *cuts; /* what is kept of the world */
    int cut_count;
    double iso;      /* NaN for labels */
    int64_t channel; /* as its surfaces name it */
} spim_solid;

/* Cubes between a scan's own planes would tear thin things apart, so this resamples a solid whose
 * map is skewed. *out is its source from then on, and the caller's after a failure too. */
spim_status spim_solid_straighten(spim_context *ctx, const spim_deskew *deskew, bool is_calibrated,
                                  spim_solid *solid, spim_source **out, spim_error *err);

spim_status spim_mesh_extract(spim_mesh *mesh, const spim_solid *solid, spim_progress progress,
                              spim_error *err);

#endif

/* A camera's rays, the box and the cuts, as the kernel takes them: in one volume's voxel space. */
#ifndef SPIM_RENDER_RAYS_H
#define SPIM_RENDER_RAYS_H

#include "cast_job.h"
#include "render/ray_grid.h"

typedef struct {
    spim_ray_grid grid;
    int64_t longest; /* about the most samples that a ray takes */
    cast_job job;    /* with its geometry filled in, and the rest zero */
    cl_float4 cuts[SPIM_MAX_CUTS];
} spim_rays;

spim_status spim_rays_build(const spim_voxel_space *space, spim_logger *logger, spim_rays *rays,
                            spim_error *err);

#endif

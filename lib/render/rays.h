/* A camera's rays as one volume sees them: in its voxel space, and as many as its voxels need. */
#ifndef SPIM_RENDER_RAYS_H
#define SPIM_RENDER_RAYS_H

#include "cast_job.h"
#include "scene/camera.h"
#include "volume/volume.h"

/* The picture is covered by a grid of rays, `per_pixel` to a pixel along each side. Pairs are
 * u, then v. */
typedef struct {
    int64_t per_pixel[2];
    int64_t reference[2];      /* the ray that the job calls (0, 0); near the box, for precision */
    int64_t start[2], stop[2]; /* all rays that meet the box lie in these ranges */
    int64_t longest;           /* about the most samples that a ray takes */
    cast_job job;              /* with its geometry filled in, and the rest zero */
    cl_float4 cuts[SPIM_MAX_CUTS];
} spim_rays;

typedef struct {
    const spim_camera *camera;
    const spim_layout *layout;
    const spim_shown *shown;
    const spim_volume *volume;
    bool nearest;
} spim_view_of_volume;

spim_status spim_rays_build(spim_view_of_volume view, spim_logger *logger, spim_rays *rays,
                            spim_error *err);

#endif

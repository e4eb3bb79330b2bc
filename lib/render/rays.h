/* A camera's rays, the box and the cuts, as a kernel takes them: in one volume's voxel space, where
 * resident voxel i has its centre at i. */
#ifndef SPIM_RENDER_RAYS_H
#define SPIM_RENDER_RAYS_H

#include "kernels/render/cast_job.h"
#include "kernels/render/sweep_job.h"
#include "scene/desc.h"
#include "volume/volume.h"

typedef struct {
    const spim_render_desc *desc;
    const spim_instance *instance;
    const spim_volume *volume;
    const spim_box *owned; /* of a brick, the blocks whose samples it takes; else NULL */
    bool draft;

    /* spim_rays_build works these out. */
    const spim_camera *camera;
    const spim_channel_desc *channel;
    spim_affine voxel_from_world, world_from_voxel;
    int64_t origin[3]; /* the source's block that lies at 0 */
    spim_vec slant;    /* as in math/deskew.h; 0 unless the instance is deskewed */
    double back_depth; /* of the cropped box's farthest corner from the eye */
} spim_voxel_space;

/* The picture is covered by a grid of rays, `per_pixel` to a pixel along each side, so that no
 * voxel slips between them. Pairs are u, then v. */
typedef struct {
    int64_t per_pixel[2];
    double sure_depth;    /* beyond it, voxels may slip between them after all; else infinite */
    int64_t reference[2]; /* the ray that kernels call (0, 0); near the box, for precision */
    int64_t start[2], stop[2]; /* all rays that meet the box lie in these ranges */
} spim_ray_grid;

typedef struct {
    spim_ray_grid grid;
    int64_t longest; /* about the most samples that a ray takes */
    cast_job job;    /* with its geometry filled in, and the rest zero */
    cl_float4 cuts[SPIM_MAX_CUTS];
} spim_rays;

spim_status spim_rays_build(spim_voxel_space *space, spim_logger *logger, spim_rays *rays,
                            spim_error *err);

static inline bool spim_is_one_ray_a_pixel(const spim_ray_grid *grid)
{
    return grid->per_pixel[0] == 1 && grid->per_pixel[1] == 1;
}

/* sweep.c */

/* False if the rays must be cast one packet at a time. The two ways round differently, so the
 * answer must not depend on which brick, tile or part is cast. */
bool spim_sweep_plan(const spim_voxel_space *space, const cast_job *job, sweep_job *sweep);
/* Lays tiles over the rays of one launch, and gives a work item for each. */
spim_range spim_sweep_cover(sweep_job *sweep, const cast_job *job);

#endif

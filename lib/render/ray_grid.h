/* How many rays a picture needs so that no voxel slips between them, and which of them can hit. */
#ifndef SPIM_RENDER_RAY_GRID_H
#define SPIM_RENDER_RAY_GRID_H

#include "render/voxel_space.h"

/* The picture is covered by a grid of rays, `per_pixel` to a pixel along each side. Pairs are
 * u, then v. */
typedef struct {
    int64_t per_pixel[2];
    int64_t reference[2];      /* the ray that kernels call (0, 0); near the box, for precision */
    int64_t start[2], stop[2]; /* all rays that meet the box lie in these ranges */
} spim_ray_grid;

spim_status spim_ray_grid_build(const spim_voxel_space *space, spim_logger *logger,
                                spim_ray_grid *grid, spim_error *err);

static inline bool spim_is_one_ray_a_pixel(const spim_ray_grid *grid)
{
    return grid->per_pixel[0] == 1 && grid->per_pixel[1] == 1;
}

#endif

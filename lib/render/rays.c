#include "render/rays.h"

#include <string.h>

static void aim(const spim_voxel_space *space, spim_rays *rays)
{
    const spim_camera *camera = space->camera;
    double across = 1 / (double)rays->grid.per_pixel[0], down = 1 / (double)rays->grid.per_pixel[1];
    double u = ((double)rays->grid.reference[0] + 0.5) * across,
           v = ((double)rays->grid.reference[1] + 0.5) * down;
    spim_field plane =
        spim_camera_plane(camera, spim_camera_depth(camera, space->world_from_voxel.shift));
    double unit = 1 / spim_vec_length(spim_in_voxels(space, camera->forward));

    cast_job *job = &rays->job;
    job->origin =
        spim_float4(spim_affine_point(&space->voxel_from_world, spim_field_at(&plane, u, v)), 0);
    job->origin_u = spim_float4(spim_vec_scale(spim_in_voxels(space, plane.per_u), across), 0);
    job->origin_v = spim_float4(spim_vec_scale(spim_in_voxels(space, plane.per_v), down), 0);
    job->direction = spim_float4(
        spim_vec_scale(spim_in_voxels(space, spim_field_at(&camera->direction, u, v)), unit), 0);
    job->direction_u = spim_float4(
        spim_vec_scale(spim_in_voxels(space, camera->direction.per_u), across * unit), 0);
    job->direction_v =
        spim_float4(spim_vec_scale(spim_in_voxels(space, camera->direction.per_v), down * unit), 0);
}

/* What a face leaves of a block may be thinner than the gap between rays. In the modes that lose
 * no spot, it is then widened to that gap. */
static double least_thickness(const spim_voxel_space *space, const spim_rays *rays, int axis)
{
    if (!spim_mode_is_extreme(space->shown->mode)) return 0;
    double thickness = 0;
    for (int side = 0; side < 2; side++)
        thickness += fabs(spim_pixel_gap(space, side, space->back_depth).at[axis]) /
                     (double)rays->grid.per_pixel[side];
    return fmin(thickness, 1);
}

static void set_box(const spim_voxel_space *space, spim_rays *rays)
{
    const spim_volume *volume = space->volume;
    spim_box crop = space->shown->region.box,
             blocks = spim_blocks_covering(crop, volume->spec.factors);
    int64_t stored[3];
    for (int axis = 0; axis < 3; axis++)
        stored[axis] = volume->blocks.start[axis] - space->origin[axis];
    cast_job *job = &rays->job;
    job->voxels = spim_voxels_layout(&volume->voxels, stored);
    job->fine_cells = volume->fine_cells;
    job->coarse_cells = volume->coarse_cells;

    for (int axis = 0; axis < 3; axis++) {
        int64_t factor = volume->spec.factors[axis];
        double origin = (double)space->origin[axis], thickness = least_thickness(space, rays, axis);
        double first = (double)blocks.start[axis] - origin,
               last = (double)blocks.stop[axis] - 1 - origin;
        double low = (double)crop.start[axis] / (double)factor - origin - 0.5;
        double high = (double)crop.stop[axis] / (double)factor - origin - 0.5;
        high = fmin(fmax(high, fmax(last - 0.5, low) + thickness), last + 0.5);
        low = fmin(low, fmin(first + 0.5, high) - thickness);
        bool cut_low = crop.start[axis] % factor, cut_high = crop.stop[axis] % factor;

        job->is_part |= stored[axis] != 0 || first > 0 || last < job->voxels.last.s[axis];
        job->voxels.first.s[axis] = fmaxf((float)first, job->voxels.first.s[axis]);
        job->voxels.last.s[axis] = fminf((float)last, job->voxels.last.s[axis]);
        job->box_low.s[axis] = (float)low;
        job->box_high.s[axis] = (float)high;
        job->whole_low.s[axis] = cut_low ? (float)(first + 0.5) : -INFINITY;
        job->whole_high.s[axis] = cut_high ? (float)(last - 0.5) : INFINITY;
        rays->longest =
            spim_max(rays->longest, 2 * spim_box_side(space->owned ? *space->owned : blocks, axis));
    }
    job->voxels.slant = spim_float4(space->slant, 0);
    if (space->shown->is_skewed) rays->longest *= 4;
}

/* The outermost bricks reach on for ever, since samples may lie just outside the box. */
static void set_walls(const spim_voxel_space *space, cast_job *job)
{
    const float beyond = 1e20F;
    const spim_box *owned = space->owned;
    spim_box all = spim_blocks_covering(space->shown->region.box, space->volume->spec.factors);
    job->is_brick = owned != NULL;
    for (int axis = 0; axis < 3 && owned; axis++) {
        float low = (float)(owned->start[axis] - space->origin[axis]) - 0.5F;
        float high = (float)(owned->stop[axis] - space->origin[axis]) - 0.5F;
        job->own_low.s[axis] = owned->start[axis] > all.start[axis] ? low : -beyond;
        job->own_high.s[axis] = owned->stop[axis] < all.stop[axis] ? high : beyond;
    }
}

static void set_cuts(const spim_voxel_space *space, spim_rays *rays)
{
    const spim_camera *camera = space->camera;
    for (int i = 0; i < camera->cut_count; i++) {
        spim_half_space cut = spim_half_space_before(&space->world_from_voxel, camera->cuts[i]);
        double length = spim_vec_length(cut.normal);
        /* A far plane at infinity has no normal, and keeps everything. */
        if (!isnormal(length) || cut.offset / length > 1e12) continue;
        rays->cuts[rays->job.cuts++] =
            spim_float4(spim_vec_scale(cut.normal, 1 / length), fmax(cut.offset / length, -1e12));
    }
}

/* By the voxel's sides, so that directions compare as in the world. The slight lead of z settles
 * the views at 45 degrees. */
static void set_preference(const spim_voxel_space *space, cast_job *job)
{
    double sides[3];
    for (int axis = 0; axis < 3; axis++)
        sides[axis] = spim_vec_length(space->world_from_voxel.column[axis]);
    double finest = fmin(fmin(sides[0], sides[1]), sides[2]);
    for (int axis = 0; axis < 3; axis++)
        job->preference.s[axis] = (float)(fmin(sides[axis] / finest, 32) * (1 + 0.01 * axis));
}

static void set_measures(const spim_voxel_space *space, cast_job *job)
{
    const spim_camera *camera = space->camera;
    const spim_affine *world = &space->world_from_voxel;
    spim_half_space depth = spim_half_space_before(world, (spim_half_space){camera->forward, 0});
    job->depth = spim_float4(depth.normal, spim_camera_depth(camera, world->shift));

    double per_side = 1 / spim_bounds_longest_side(space->layout->world.whole);
    for (int axis = 0; axis < 3; axis++) {
        spim_vec source_voxels = {{0}}, slope;
        source_voxels.at[axis] =
            (double)space->volume->spec.factors[axis] * space->shown->voxel_steps.at[axis];
        bool in_voxel_steps = space->shown->mode == SPIM_MODE_SUM;
        job->measure[axis] = spim_float4(
            in_voxel_steps ? source_voxels : spim_vec_scale(world->column[axis], per_side), 0);
        for (int i = 0; i < 3; i++) slope.at[i] = space->voxel_from_world.column[i].at[axis];
        job->world_slope[axis] =
            spim_float4(spim_vec_scale(slope, space->layout->world.finest_pixel), 0);
    }
}

spim_status spim_rays_build(const spim_voxel_space *space, spim_logger *logger, spim_rays *rays,
                            spim_error *err)
{
    memset(rays, 0, sizeof *rays);
    SPIM_TRY(spim_ray_grid_build(space, logger, &rays->grid, err));
    aim(space, rays);
    set_box(space, rays);
    set_walls(space, &rays->job);
    set_cuts(space, rays);
    set_preference(space, &rays->job);
    set_measures(space, &rays->job);
    return SPIM_OK;
}

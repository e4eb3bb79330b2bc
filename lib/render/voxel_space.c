#include "render/voxel_space.h"

#include "base/deskew.h"

/* Voxel space starts at a multiple of this near the resident box, so that floats stay precise in
 * a crop of a huge volume, while small crops share the whole volume's coordinates exactly. */
enum { ORIGIN_STEP = 4096 };

void spim_voxel_space_place(spim_voxel_space *space)
{
    spim_affine source_from_voxel = {0};
    /* Bricks share the space that the whole would have, so that they place samples alike. */
    spim_box blocks =
        space->owned ? spim_blocks_covering(space->shown->region.box, space->volume->spec.factors)
                     : space->volume->blocks;
    for (int axis = 0; axis < 3; axis++) {
        double factor = (double)space->volume->spec.factors[axis];
        space->origin[axis] = blocks.start[axis] / ORIGIN_STEP * ORIGIN_STEP;
        source_from_voxel.column[axis].at[axis] = factor;
        source_from_voxel.shift.at[axis] = factor * ((double)space->origin[axis] + 0.5);
    }
    const spim_affine *world_from_source = &space->shown->world_from_voxel;
    space->world_from_voxel = spim_affine_compose(world_from_source, &source_from_voxel);
    spim_affine_invert(&space->world_from_voxel, &space->voxel_from_world);
    space->slant =
        space->shown->is_skewed ? spim_deskew_slant(&space->world_from_voxel) : (spim_vec){{0}};

    spim_bounds box = spim_box_bounds(space->shown->region.box);
    double depths[2];
    spim_camera_depth_range(space->camera,
                            spim_bounds_join_mapped(spim_bounds_empty(), world_from_source, box),
                            depths);
    space->back_depth = depths[space->camera->facing > 0];
}

static spim_vec unskewed(const spim_voxel_space *space, spim_vec direction)
{
    direction = spim_in_voxels(space, direction);
    return spim_vec_move(direction, direction.at[2], space->slant);
}

spim_vec spim_pixel_gap(const spim_voxel_space *space, int side, double depth)
{
    spim_field plane = spim_camera_plane(space->camera, depth);
    return spim_vec_across(unskewed(space, side ? plane.per_v : plane.per_u),
                           spim_vec_unit(unskewed(space, space->camera->forward)));
}

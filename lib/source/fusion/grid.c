/* The grid that volumes are fused on. */
#include "source/fusion/fusion.h"

/* Voxels that are finer by less than this, as after a registration, count as the first one's. */
static const double notably_finer = 0.95;

/* How far along each axis of the world it is from one voxel to the next. */
static spim_vec steps_of(const spim_affine *world_from_voxel, bool is_skewed)
{
    spim_affine back;
    spim_affine_invert(world_from_voxel, &back);
    const spim_vec sides = spim_affine_sides(world_from_voxel), rates = spim_affine_sides(&back);
    spim_vec steps;
    for (int axis = 0; axis < 3; axis++) {
        steps.at[axis] = is_skewed ? sides.at[0] : 1 / rates.at[axis];
        for (int own = 0; own < 3 && !is_skewed; own++) /* less the rounding of the inverse */
            if (fabs(steps.at[axis] / sides.at[own] - 1) < 1e-12) steps.at[axis] = sides.at[own];
    }
    return steps;
}

void spim_survey_add(spim_grid_survey *survey, const spim_affine *world_from_voxel, spim_box box,
                     bool is_skewed)
{
    const spim_vec steps = steps_of(world_from_voxel, is_skewed);
    const bool is_first = survey->sides.at[0] == 0;
    survey->bounds = spim_bounds_join_mapped(is_first ? spim_bounds_empty() : survey->bounds,
                                             world_from_voxel, spim_box_bounds(box));
    if (is_first) survey->corner = survey->bounds.low;
    for (int axis = 0; axis < 3; axis++)
        if (is_first || steps.at[axis] < notably_finer * survey->sides.at[axis])
            survey->sides.at[axis] = steps.at[axis];
}

/* It has the voxels whose centres lie within the bounds. */
spim_voxel_grid spim_survey_grid(const spim_grid_survey *survey)
{
    spim_voxel_grid grid = {spim_affine_scaling(survey->sides)};
    for (int axis = 0; axis < 3; axis++) {
        const double side = survey->sides.at[axis], corner = survey->corner.at[axis],
                     start = ceil((survey->bounds.low.at[axis] - corner) / side - 0.5 - 1e-6),
                     stop = ceil((survey->bounds.high.at[axis] - corner) / side - 0.5 - 1e-6);
        grid.world_from_voxel.shift.at[axis] = corner + start * side;
        grid.size[axis] = (int64_t)fmax(fmin(stop - start, 1e15), 1);
    }
    return grid;
}

spim_voxel_grid spim_fusion_grid(const spim_fusion *fusion)
{
    spim_grid_survey survey = {0};
    for (const spim_part *part = fusion->parts; part < fusion->parts + fusion->count; part++) {
        const spim_axes shape = part->source->info.shape;
        for (int64_t i = 0; i < (part->placements ? shape.t * shape.c : 1); i++)
            spim_survey_add(&survey,
                            part->placements ? &part->placements[i] : &part->world_from_voxel,
                            spim_finest_box(part->source), fusion->is_skewed);
    }
    return spim_survey_grid(&survey);
}

/* From registrations to places in the world. */

#include "formats/bdv/bdv.h"

static spim_vec voxel_of(const spim_bdv_setup *setup)
{
    spim_vec voxel;
    for (int axis = 0; axis < 3; axis++)
        voxel.at[axis] = setup->voxel_size[axis] >= 1e-9 && setup->voxel_size[axis] <= 1e9
                             ? setup->voxel_size[axis]
                             : 1;
    return voxel;
}

/* The registration at that time, or else the setup's first, or else its voxel size. */
static spim_affine registration_of(const spim_bdv *bdv, const spim_bdv_setup *setup, int64_t time)
{
    const spim_bdv_view *view = spim_bdv_find_view(bdv, setup->id, bdv->times[time]);
    if (!view || view->is_missing) view = spim_bdv_find_view(bdv, setup->id, bdv->times[0]);
    return view && !view->is_missing ? view->world_from_index
                                     : spim_affine_scaling(voxel_of(setup));
}

/* Registrations count in the voxel size's unit; from BigStitcher, in the shortest side of any
 * voxel; or from npy2bdv, in pixels along x. The first setup tells which. */
static double registered_unit(const spim_bdv *bdv)
{
    const spim_bdv_setup *first = bdv->setups;
    double shortest = INFINITY;
    for (int64_t i = 0; i < 3 * bdv->setup_count; i++)
        shortest = fmin(shortest, voxel_of(&bdv->setups[i / 3]).at[i % 3]);
    const double length = spim_vec_length(registration_of(bdv, first, 0).column[0]),
                 pixel = voxel_of(first).at[0], ratio = pixel / length,
                 others[] = {shortest, pixel};
    double unit = 1;
    for (int i = 0; i < SPIM_COUNT(others); i++)
        if (fabs(log(ratio / others[i])) < fabs(log(ratio / unit))) unit = others[i];
    if (first->unit_um > 0) return unit * first->unit_um;
    return bdv->view_count ? 1 : 1 / length;
}

spim_vec spim_bdv_binning(const spim_bdv_series *self, const spim_bdv_setup *setup)
{
    spim_vec factors = {{1, 1, 1}};
    for (int axis = 0; axis < 3; axis++)
        if (setup->size[axis] != self->finest->size[axis])
            factors.at[axis] = voxel_of(setup).at[axis] / voxel_of(self->finest).at[axis];
    return factors;
}

static spim_affine placement_of(const spim_bdv_series *self, double unit, int64_t index)
{
    const spim_bdv_setup *setup = self->at[index % self->channels].setup;
    spim_affine map =
        spim_affine_from_centres(registration_of(self->bdv, setup, index / self->channels));
    for (int axis = 0; axis < 3; axis++)
        map.column[axis] =
            spim_vec_scale(map.column[axis], unit / spim_bdv_binning(self, setup).at[axis]);
    map.shift = spim_vec_scale(map.shift, unit);
    return map;
}

spim_status spim_bdv_place(const spim_bdv_series *self, spim_source *source, spim_error *err)
{
    const spim_bdv *bdv = self->bdv;
    const double unit = registered_unit(bdv);
    const spim_affine first = registration_of(bdv, bdv->setups, 0);
    source->series_zero = spim_vec_scale(spim_affine_sides(&first), -unit / 2);
    /* Views of several pixel sizes share the registrations' unit, even if that has no name. */
    source->world_from_voxel = placement_of(self, unit, 0);
    source->position = bdv->view_count ? SPIM_POSITION_STATED : SPIM_POSITION_NONE;
    spim_source_remap(source, NULL, NULL);
    for (int64_t i = 1; i < source->info.shape.t * self->channels; i++)
        SPIM_TRY(spim_source_place_volume(source, i / self->channels, i % self->channels,
                                          placement_of(self, unit, i), err));
    return SPIM_OK;
}

/* From registrations to places in the world. */
#include <stdlib.h>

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

/* Registrations count in the voxel size's unit, or, from BigStitcher, in the shortest side of any
 * voxel. The first setup tells which. Its voxels' corner becomes the origin, if it is not moved. */
static spim_affine world_from_registered(const spim_bdv *bdv)
{
    const spim_bdv_setup *first = bdv->setups;
    const spim_affine map = registration_of(bdv, first, 0);
    double shortest = INFINITY;
    for (int64_t i = 0; i < 3 * bdv->setup_count; i++)
        shortest = fmin(shortest, voxel_of(&bdv->setups[i / 3]).at[i % 3]);
    const double length = spim_vec_length(map.column[0]), ratio = voxel_of(first).at[0] / length;
    double unit = first->unit_um * (fabs(log(ratio / shortest)) < fabs(log(ratio)) ? shortest : 1);
    if (!(unit > 0)) unit = bdv->view_count ? 1 : 1 / length;

    spim_affine world = spim_affine_scaling((spim_vec){{unit, unit, unit}});
    for (int axis = 0; axis < 3; axis++)
        world.shift.at[axis] = unit * spim_vec_length(map.column[axis]) / 2;
    return world;
}

static spim_affine placement_of(const spim_bdv_series *self, const spim_affine *world,
                                int64_t index)
{
    spim_affine map =
        registration_of(self->bdv, self->setups[index % self->channels], index / self->channels);
    map.shift = spim_affine_point(&map, (spim_vec){{-0.5, -0.5, -0.5}});
    return spim_affine_compose(world, &map);
}

static bool same_place(const spim_affine *a, const spim_affine *b)
{
    double apart = spim_vec_length(spim_vec_sub(a->shift, b->shift));
    for (int axis = 0; axis < 3; axis++)
        apart += spim_vec_length(spim_vec_sub(a->column[axis], b->column[axis]));
    return apart == 0;
}

spim_status spim_bdv_place(const spim_bdv_series *self, spim_source *source, spim_error *err)
{
    const spim_affine world = world_from_registered(self->bdv);
    const int64_t volumes = source->info.shape.t * self->channels;

    source->world_from_voxel = placement_of(self, &world, 0);
    bool differ = false;
    for (int64_t i = 1; i < volumes && !differ; i++) {
        const spim_affine own = placement_of(self, &world, i);
        differ = !same_place(&own, &source->world_from_voxel);
    }
    if (!differ) return SPIM_OK;
    source->placements = malloc((size_t)volumes * sizeof *source->placements);
    if (!source->placements) return spim_fail_memory(err, "the registrations");
    for (int64_t i = 0; i < volumes; i++) source->placements[i] = placement_of(self, &world, i);
    return SPIM_OK;
}

/* Where a source lies in the world of its file. */
#include <stdlib.h>

#include "source/source.h"

/* Without a voxel size, the origin is known while the map, which counts in pixels, cannot hold it.
 */
static void note_origin(spim_source *source)
{
    if (!source->position || !spim_source_is_calibrated(source)) return;
    for (int axis = 0; axis < 3; axis++) /* less the noise of half voxels and units */
        source->info.origin_um[axis] =
            round(source->world_from_voxel.shift.at[axis] * 1e9) / 1e9 + 0.0;
}

void spim_source_set_origin(spim_source *source, spim_vec corner_um)
{
    if (!isfinite(spim_vec_length(corner_um))) return;
    memcpy(source->info.origin_um, corner_um.at, sizeof corner_um.at);
    if (!spim_source_is_calibrated(source)) return;
    source->world_from_voxel.shift = corner_um;
    source->position = SPIM_POSITION_STATED;
    note_origin(source);
}

bool spim_is_within_reach(spim_affine world_from_voxel)
{
    spim_affine inverse;
    bool is_near = spim_affine_invert(&world_from_voxel, &inverse) &&
                   spim_vec_length(world_from_voxel.shift) <= SPIM_REACH_UM;
    for (int axis = 0; axis < 3; axis++)
        is_near &= spim_vec_length(world_from_voxel.column[axis]) <= SPIM_REACH_UM &&
                   spim_vec_length(inverse.column[axis]) <= SPIM_REACH_UM;
    return is_near;
}

/* One that lies out of reach is kept, so that opening refuses it. */
static bool is_usable(const spim_affine *map)
{
    return spim_affine_invert(map, &(spim_affine){0}) && !isnan(spim_vec_length(map->shift));
}

static spim_affine in_own_unit(const spim_source *source, spim_affine map)
{
    for (int row = 0; row < 3; row++) {
        for (int axis = 0; axis < 3; axis++) map.column[axis].at[row] /= source->unit;
        map.shift.at[row] /= source->unit;
    }
    return map;
}

void spim_source_place(spim_source *source, spim_affine world_from_voxel, spim_position position)
{
    if (!is_usable(&world_from_voxel)) return;
    const double *size_um = source->info.voxel_size_um;
    if (size_um[0] + size_um[1] + size_um[2] == 0)
        source->unit = spim_vec_length(world_from_voxel.column[0]);
    source->world_from_voxel = in_own_unit(source, world_from_voxel);
    source->position = position;
    for (int axis = 0; axis < 3; axis++) source->info.origin_um[axis] = NAN;
    note_origin(source);
}

spim_status spim_source_place_volume(spim_source *source, int64_t time, int64_t channel,
                                     spim_affine world_from_voxel, spim_error *err)
{
    const spim_affine map = in_own_unit(source, world_from_voxel);
    const int64_t volumes = source->info.shape.t * source->info.shape.c;
    if (!is_usable(&map)) return SPIM_OK;
    if (!source->placements) {
        if (spim_affine_equal(&map, &source->world_from_voxel)) return SPIM_OK;
        source->placements = malloc((size_t)volumes * sizeof *source->placements);
        if (!source->placements) return spim_fail_memory(err, "the places of the volumes");
        for (int64_t i = 0; i < volumes; i++) source->placements[i] = source->world_from_voxel;
    }
    source->placements[time * source->info.shape.c + channel] = map;
    return SPIM_OK;
}

void spim_source_remap(spim_source *source, const spim_affine *world_from_world,
                       const spim_affine *voxel_from_voxel)
{
    const int64_t volumes = source->placements ? source->info.shape.t * source->info.shape.c : 0;
    for (int64_t i = -1; i < volumes; i++) {
        spim_affine *map = i < 0 ? &source->world_from_voxel : &source->placements[i];
        if (voxel_from_voxel) *map = spim_affine_compose(map, voxel_from_voxel);
        if (world_from_world) *map = spim_affine_compose(world_from_world, map);
    }
    note_origin(source);
}

void spim_source_move_to(spim_source *source, const spim_affine *world_from_voxel,
                         spim_position position)
{
    spim_affine back;
    spim_affine_invert(&source->world_from_voxel, &back);
    const spim_affine motion = spim_affine_compose(world_from_voxel, &back);
    spim_source_remap(source, &motion, NULL);
    source->world_from_voxel = *world_from_voxel;
    source->position = position;
    for (int axis = 0; axis < 3 && position; axis++) source->info.origin_um[axis] = NAN;
    note_origin(source);
}

void spim_source_count_from_corner(spim_source *source)
{
    spim_affine map = source->world_from_voxel;
    map.shift = (spim_vec){{0}};
    if (!source->position) spim_source_move_to(source, &map, SPIM_POSITION_RELATIVE);
}

bool spim_source_is_aligned(const spim_source *source)
{
    const spim_vec sides = spim_source_sides(source);
    for (int axis = 0; axis < 3; axis++) {
        spim_vec rest = source->world_from_voxel.column[axis];
        rest.at[axis] = fabs(rest.at[axis]) - sides.at[axis];
        if (spim_vec_length(rest) > 1e-9 * sides.at[axis]) return false;
    }
    return true;
}

spim_affine spim_source_placement(const spim_source *source, int64_t time, int64_t channel)
{
    return source->placements ? source->placements[time * source->info.shape.c + channel]
                              : source->world_from_voxel;
}

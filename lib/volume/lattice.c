#include "volume/lattice.h"

#include <stdlib.h>

#include "source/boxes.h"
#include "source/tiling.h"

enum { MOST_POINTS = 1 << 21, LANES = 8 };

/* Points lie about equally far apart each way, where the voxels allow that. */
static void choose_strides(spim_lattice *lattice, const int64_t blocks[3], const double sides[3])
{
    double gap = fmin(fmin(sides[0], sides[1]), sides[2]);
    do {
        for (int axis = 0; axis < 3; axis++) {
            const int64_t stride = lattice->stride[axis] =
                (int64_t)fmin(fmax(round(gap / sides[axis]), 1), (double)blocks[axis]);
            lattice->size[axis] = spim_ceil_div(blocks[axis] - stride / 2, stride);
        }
        gap *= 1.05;
    } while (spim_size_product(lattice->size) > MOST_POINTS);
}

spim_status spim_lattice_begin(spim_lattice *lattice, const spim_instance *instance,
                               const int64_t factors[3], spim_error *err)
{
    const spim_box all = spim_blocks_covering(instance->region.box, factors);
    int64_t blocks[3];
    double sides[3];
    for (int axis = 0; axis < 3; axis++) {
        blocks[axis] = spim_max(spim_box_side(all, axis), 1);
        sides[axis] =
            (double)factors[axis] * spim_vec_length(instance->world_from_voxel.column[axis]);
    }
    spim_lattice_clear(lattice);
    choose_strides(lattice, blocks, sides);
    const size_t points = spim_lattice_points(lattice);
    lattice->values = malloc(points * sizeof(float));
    if (!lattice->values) return spim_fail_memory(err, "a sample of the voxels");
    for (size_t i = 0; i < points; i++) lattice->values[i] = NAN;
    return SPIM_OK;
}

static int64_t first_block(const spim_lattice *lattice, spim_box blocks, int axis)
{
    return blocks.start[axis] + lattice->stride[axis] / 2;
}

/* A tile spans whole rows of the lattice's planes, or lies in one plane. */
static spim_status read_tile(const spim_lattice *lattice, spim_box tile, int row,
                             spim_memory *scratch, spim_error *err)
{
    const int64_t *size = lattice->size, height = spim_box_side(tile, 1);
    const int64_t planes = height == size[1] ? spim_box_side(tile, 2) : 1;
    for (int64_t z = 0; z < spim_box_side(tile, 2); z += planes) {
        const spim_rows rows = {.offset = sizeof(float) * (size_t)(z * height * row),
                                .pitch = sizeof(float) * (size_t)row,
                                .host_pitch = sizeof(float) * (size_t)size[0],
                                .length = sizeof(float) * (size_t)spim_box_side(tile, 0),
                                .count = (size_t)(planes * height)};
        const int64_t plane = tile.start[2] + z;
        SPIM_TRY(spim_buffer_read_rows(
            scratch, rows,
            lattice->values + (plane * size[1] + tile.start[1]) * size[0] + tile.start[0], err));
    }
    return SPIM_OK;
}

spim_status spim_lattice_add(spim_lattice *lattice, const spim_instance *instance,
                             const spim_volume *volume, spim_memory *scratch, spim_error *err)
{
    const spim_box all = spim_blocks_covering(instance->region.box, volume->spec.factors),
                   held = spim_box_meet(all, volume->blocks);
    spim_box points;
    int64_t sides[3], room = (int64_t)(scratch->bytes / sizeof(float)) / LANES * LANES;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t first = first_block(lattice, all, axis), stride = lattice->stride[axis];
        points.start[axis] = spim_ceil_div(spim_max(held.start[axis] - first, 0), stride);
        points.stop[axis] = spim_min(spim_ceil_div(spim_max(held.stop[axis] - first, 0), stride),
                                     lattice->size[axis]);
        sides[axis] =
            spim_clamp(spim_round_up(spim_box_side(points, axis), axis ? 1 : LANES), 1, room);
        room /= sides[axis];
    }
    if (spim_box_is_empty(points)) return SPIM_OK;

    spim_kernel *kernel;
    SPIM_TRY(spim_kernel_get(scratch->device, "lattice.cl",
                             spim_voxels_defines(&volume->voxels, true).text, "lattice", &kernel,
                             err));
    const voxel_layout layout = spim_voxels_layout(&volume->voxels, (const int64_t[3]){0});
    const spim_tiling tiles = spim_tiling_from_corner(points, sides);
    for (int64_t i = 0; i < tiles.count; i++) {
        const spim_box tile = spim_tiling_at(&tiles, i);
        cl_int4 first = {{0}}, stride = {{0}}, size = {.s[3] = (cl_int)sides[0]};
        for (int axis = 0; axis < 3; axis++) {
            stride.s[axis] = (cl_int)lattice->stride[axis];
            size.s[axis] = (cl_int)spim_box_side(tile, axis);
            first.s[axis] = (cl_int)(first_block(lattice, all, axis) - volume->blocks.start[axis] +
                                     tile.start[axis] * lattice->stride[axis]);
        }
        const spim_range range = {
            {spim_ceil_div(size.s[0], spim_voxels_lanes(scratch->device)), size.s[1], size.s[2]},
            {16, 8, 1}};
        SPIM_TRY(SPIM_LAUNCH(kernel, range, err, volume->voxels.memory, scratch,
                             SPIM_STRUCT(voxel_layout, &layout), first, stride, size));
        SPIM_TRY(read_tile(lattice, tile, size.s[3], scratch, err));
    }
    return SPIM_OK;
}

void spim_lattice_clear(spim_lattice *lattice)
{
    free(lattice->values);
    *lattice = (spim_lattice){0};
}

spim_affine spim_world_from_lattice(const spim_lattice *lattice, const spim_instance *instance,
                                    const int64_t factors[3])
{
    const spim_box blocks = spim_blocks_covering(instance->region.box, factors);
    spim_affine voxel_from_lattice = {0};
    for (int axis = 0; axis < 3; axis++) {
        voxel_from_lattice.column[axis].at[axis] = (double)(factors[axis] * lattice->stride[axis]);
        voxel_from_lattice.shift.at[axis] =
            (double)factors[axis] * ((double)first_block(lattice, blocks, axis) + 0.5);
    }
    return spim_affine_compose(&instance->world_from_voxel, &voxel_from_lattice);
}

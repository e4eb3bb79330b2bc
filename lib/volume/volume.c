#include "volume/volume.h"

#include <stdlib.h>

#include "kernels/render/cast_job.h"

/* 8- and 16-bit voxels keep their size on the device, unless they must hold NaN or fractions. */
static int resident_voxel_bytes(const spim_volume_spec *spec)
{
    const bool holds_means = !spim_keep_is_extreme(spec->keep) && spim_is_reduced(spec->factors);
    if (holds_means || spec->has_padding || spec->as_floats) return sizeof(float);
    return (int)spim_size_min(spim_dtype_size(spec->source->info.dtype), sizeof(float));
}

static void resident_size(const spim_volume_spec *spec, int64_t size[3])
{
    spim_box blocks = spim_blocks_covering(spec->region.box, spec->factors);
    for (int axis = 0; axis < 3; axis++) size[axis] = spim_box_side(blocks, axis);
}

/* Odd counts along x and y keep the rows and layers of cells out of each other's cache sets. */
static cl_int4 cells_over(const int64_t size[3], int side)
{
    cl_int4 cells = {{0}};
    for (int axis = 0; axis < 3; axis++)
        cells.s[axis] = (cl_int)spim_ceil_div(size[axis], side) | (axis < 2);
    return cells;
}

static uint64_t cell_count(cl_int4 cells)
{
    return spim_size_product((const int64_t[]){cells.s[0], cells.s[1], cells.s[2]});
}

/* Both levels, and spare entries for the widest load that starts on the last. */
static uint64_t grid_entries(const int64_t size[3])
{
    return cell_count(cells_over(size, FINE_CELL)) + cell_count(cells_over(size, WIDE_CELL_PITCH)) +
           8;
}

uint64_t spim_volume_bytes(const spim_device *device, const spim_volume_spec *spec)
{
    int64_t size[3];
    resident_size(spec, size);
    for (int axis = 0; axis < 3; axis++)
        if (size[axis] > spim_voxels_longest_side(device, axis)) return UINT64_MAX;
    int voxel_bytes = resident_voxel_bytes(spec);
    uint64_t bytes = spim_voxels_bytes(device, size, voxel_bytes), entries = grid_entries(size);
    if (bytes > device->facts.max_alloc_bytes || entries > INT32_MAX) return UINT64_MAX;
    return bytes + entries * (uint64_t)voxel_bytes;
}

static void take_spec(spim_volume *volume, const spim_volume_spec *spec)
{
    spim_source *before = volume->spec.source;
    volume->spec = *spec;
    spim_source_hold(spec->source);
    volume->blocks = spim_blocks_covering(spec->region.box, spec->factors);
    volume->grid_levels = 0;
    spim_source_destroy(before);
}

bool spim_volume_reuse(spim_volume *volume, const spim_volume_spec *spec)
{
    int64_t size[3];
    resident_size(spec, size);
    bool fits = memcmp(size, volume->voxels.size, sizeof size) == 0 &&
                resident_voxel_bytes(spec) == volume->voxels.voxel_bytes;
    if (fits) take_spec(volume, spec);
    return fits;
}

spim_status spim_volume_create(spim_device *device, const spim_volume_spec *spec, spim_volume **out,
                               spim_error *err)
{
    *out = NULL;
    spim_volume *volume = calloc(1, sizeof *volume);
    if (!volume) return spim_fail_memory(err, "a volume");
    int64_t size[3];
    resident_size(spec, size);
    int voxel_bytes = resident_voxel_bytes(spec);
    take_spec(volume, spec);
    volume->fine_cells = cells_over(size, FINE_CELL);
    volume->wide_cells = cells_over(size, WIDE_CELL_PITCH);
    volume->wide_cells.s[3] = (cl_int)cell_count(volume->fine_cells);

    spim_status status = spim_voxels_create(device, size, voxel_bytes, &volume->voxels, err);
    if (!status)
        status = spim_buffer_create(device, grid_entries(size) * (uint64_t)voxel_bytes,
                                    &volume->grid, err);
    if (status)
        spim_volume_destroy(volume);
    else
        *out = volume;
    return status;
}

void spim_volume_destroy(spim_volume *volume)
{
    if (!volume) return;
    spim_memory_destroy(volume->grid);
    spim_voxels_clear(&volume->voxels);
    spim_statistics_clear(&volume->statistics);
    spim_source_destroy(volume->spec.source);
    free(volume);
}

/* The work items for the layers of cells from `z` on that fit one launch, at `visits` a cell. */
static spim_range layers_from(const spim_device *device, cl_int4 cells, int z, int64_t visits)
{
    int64_t layers = spim_launch_limit(device) / (visits * cells.s[0] * cells.s[1]);
    return (spim_range){
        {cells.s[0], cells.s[1], spim_clamp(layers, 1, cells.s[2] - z)}, {16, 4, 1}, NULL};
}

static spim_status grid_kernel(const spim_volume *volume, bool minima, const char *name,
                               spim_kernel **out, spim_error *err)
{
    char defines[400];
    spim_format(defines, sizeof defines, "%s -DMINIMUM=%d",
                spim_voxels_defines(&volume->voxels, false).text, minima);
    return spim_kernel_get(volume->grid->device, "range_grid.cl", defines, name, out, err);
}

static spim_status fill_fine_cells(spim_volume *volume, bool minima, spim_error *err)
{
    static const int64_t origin[3] = {0};
    const spim_device *device = volume->grid->device;
    const cl_int4 reach = volume->grid_reach;
    const voxel_layout layout = spim_voxels_layout(&volume->voxels, origin);
    spim_kernel *kernel;
    SPIM_TRY(grid_kernel(volume, minima, "fine_cells", &kernel, err));
    for (int z = 0; z < volume->fine_cells.s[2];) {
        spim_range range = layers_from(device, volume->fine_cells, z,
                                       (int64_t)5 * (5 + 2 * reach.s[0]) * (5 + 2 * reach.s[1]));
        if (spim_voxels_lanes(device) > 1) range.items[0] = range.group[0] = 1;
        SPIM_TRY(SPIM_LAUNCH(kernel, range, err, volume->voxels.memory, volume->grid,
                             SPIM_STRUCT(voxel_layout, &layout), volume->fine_cells, reach, z));
        z += (int)range.items[2];
    }
    return SPIM_OK;
}

static spim_status fill_wide_cells(spim_volume *volume, bool minima, spim_error *err)
{
    spim_kernel *kernel;
    SPIM_TRY(grid_kernel(volume, minima, "wide_cells", &kernel, err));
    for (int z = 0; z < volume->wide_cells.s[2];) {
        const spim_range range = layers_from(volume->grid->device, volume->wide_cells, z, 1000);
        SPIM_TRY(SPIM_LAUNCH(kernel, range, err, volume->grid, volume->fine_cells,
                             volume->wide_cells, z));
        z += (int)range.items[2];
    }
    return SPIM_OK;
}

spim_status spim_volume_prepare_grid(spim_volume *volume, bool minima, cl_int4 reach, int levels,
                                     spim_error *err)
{
    if (volume->grid_holds_minima != minima || volume->grid_reach.s[0] != reach.s[0] ||
        volume->grid_reach.s[1] != reach.s[1])
        volume->grid_levels = 0;
    volume->grid_holds_minima = minima;
    volume->grid_reach = reach;
    for (; volume->grid_levels < levels; volume->grid_levels++)
        SPIM_TRY((volume->grid_levels ? fill_wide_cells : fill_fine_cells)(volume, minima, err));
    return SPIM_OK;
}

/* Loads a pipeline's result without leaving the device. Each tile is surveyed, folded into its
 * blocks and stored there; the host sees only projections. */
#include <stdlib.h>

#include "filter/build.h"
#include "filter/padding.h"
#include "filter/pipeline.h"
#include "filter/pooling.h"
#include "filter/statistics.h"
#include "source/dtype.h"
#include "volume/coding.h"
#include "volume/load.h"

typedef struct {
    spim_volume *volume;
    const spim_node *node;
    spim_dtype dtype; /* of the projection that is being read */
    float *row;
    double range[2];
} loader;

static spim_status raise_peaks(void *user, spim_box box, spim_block plane, spim_progress progress,
                               spim_error *err)
{
    (void)progress, (void)err;
    loader *load = user;
    const spim_statistics *statistics = &load->volume->statistics;
    const int64_t stride = statistics->stride, left = box.start[0] - statistics->box.start[0];
    for (int64_t y = box.start[1]; y < box.stop[1]; y++) {
        if ((y - statistics->box.start[1]) % stride) continue;
        spim_row_to_float(load->dtype, spim_block_row(plane, y - box.start[1], 0), load->row,
                          spim_box_side(box, 0));
        float *peaks =
            statistics->peaks + (y - statistics->box.start[1]) / stride * statistics->width;
        for (int64_t x = spim_ceil_div(left, stride); x * stride < left + spim_box_side(box, 0);
             x++)
            if (load->row[x * stride - left] > peaks[x]) peaks[x] = load->row[x * stride - left];
    }
    return SPIM_OK;
}

/* Where the maxima of neighbouring columns differ by a step, so do two neighbouring voxels. */
static spim_status seek_coarse_step(void *user, spim_box box, spim_block plane,
                                    spim_progress progress, spim_error *err)
{
    (void)progress, (void)err;
    loader *load = user;
    spim_voxels *voxels = &load->volume->voxels;
    for (int64_t y = 0; y < spim_box_side(box, 1) && voxels->fine_steps; y++) {
        spim_row_to_float(load->dtype, spim_block_row(plane, y, 0), load->row,
                          spim_box_side(box, 0));
        voxels->fine_steps = !spim_has_coarse_step(load->row, spim_box_side(box, 0));
    }
    return SPIM_OK;
}

static void project(spim_run *run, loader *load, spim_tile tile, spim_tile_visitor visitor)
{
    const int64_t columns[3] = {1, 1, SPIM_MAX_SIDE};
    spim_tile plane = spim_tile_pool_extremes(run, tile, columns, false, SPIM_FINITE_ONLY);
    load->dtype = tile.dtype;
    spim_tile_read(run, plane, visitor, load);
    spim_tile_drop(run, plane);
}

static spim_status seek_infinity(void *user, spim_box box, spim_block plane, spim_progress progress,
                                 spim_error *err)
{
    (void)progress, (void)err;
    spim_statistics *statistics = user;
    for (int64_t y = 0; y < spim_box_side(box, 1); y++)
        statistics->overflows |= spim_row_overflows(SPIM_DTYPE_FLOAT32, spim_block_row(plane, y, 0),
                                                    spim_box_side(box, 0));
    return SPIM_OK;
}

static void check_overflow(spim_run *run, spim_statistics *statistics, spim_tile floats)
{
    const int64_t columns[3] = {1, 1, SPIM_MAX_SIDE};
    for (int is_minimum = 0; is_minimum < 2; is_minimum++) {
        spim_tile plane =
            spim_tile_pool_extremes(run, floats, columns, is_minimum, SPIM_GAPS_SKIPPED);
        spim_tile_read(run, plane, seek_infinity, statistics);
        spim_tile_drop(run, plane);
    }
}

static spim_tile convert(spim_run *run, spim_operation operation, spim_tile from, spim_tile to)
{
    spim_tile_operate(run, operation, from, (spim_tile){0}, to);
    spim_tile_drop(run, from);
    return to;
}

/* The voxels as the host's loader sees them: floats, where their type is a wide one. */
static spim_tile pull_voxels(spim_run *run, const loader *load, spim_box blocks)
{
    const spim_volume_spec *spec = &load->volume->spec;
    spim_box box = spim_voxels_within(blocks, spec->factors, spec->region.box);
    spim_tile tile = spim_pull(run, load->node, box);
    if (spim_dtype_size(tile.dtype) < 4 && !spec->has_padding) return tile;
    const spim_operation coding =
        spim_labels_are_coded(spec->source, spec->is_labels) ? (spim_operation){VOXEL_LABEL}
        : spec->offset != 0 ? (spim_operation){VOXEL_RESCALE, spec->offset, 1}
                            : (spim_operation){VOXEL_COPY};
    if (tile.dtype != SPIM_DTYPE_FLOAT32)
        tile = convert(run, coding, tile, spim_tile_create(run, box, SPIM_DTYPE_FLOAT32));
    return spec->has_padding ? spim_tile_blanked(run, tile, &spec->source->padding, NAN) : tile;
}

static spim_tile fold(spim_run *run, const spim_volume_spec *spec, spim_tile voxels)
{
    if (!spim_is_reduced(spec->factors)) return voxels;
    const int moment = spec->keep == SPIM_KEEP_TOTAL ? MOMENT_VALID_SHARE : MOMENT_VALID_MEAN;
    spim_tile blocks = spim_keep_is_extreme(spec->keep)
                           ? spim_tile_pool_extremes(run, voxels, spec->factors,
                                                     spec->keep == SPIM_KEEP_MIN, SPIM_FINITE_ONLY)
                           : spim_tile_pool_moments(run, voxels, spec->factors, moment);
    spim_tile_drop(run, voxels);
    return blocks;
}

static void store(spim_run *run, spim_volume *volume, spim_tile blocks)
{
    spim_voxels *voxels = &volume->voxels;
    const int64_t bytes = voxels->voxel_bytes, *first = volume->blocks.start;
    const spim_dtype dtype = bytes == 4   ? SPIM_DTYPE_FLOAT32
                             : bytes == 2 ? SPIM_DTYPE_UINT16
                                          : SPIM_DTYPE_UINT8;
    const spim_operation encode = {VOXEL_RESIDENT, voxels->bias};
    blocks = spim_tile_shifted(blocks, (const int64_t[]){-first[0], -first[1], -first[2]});
    if (!voxels->memory->is_image) {
        tile_place place = {0, voxels->row * bytes, voxels->plane * bytes};
        convert(run, encode, blocks, (spim_tile){voxels->memory, place, blocks.box, dtype});
        return;
    }
    spim_tile dense = convert(run, encode, blocks, spim_tile_create_dense(run, blocks.box, dtype));
    if (spim_run_is_live(run))
        run->status = spim_voxels_copy_in(voxels, dense.memory,
                                          (uint64_t)spim_tile_offset(dense, dense.box.start),
                                          dense.box.start, dense.box.stop, &run->error);
}

static void load_tile(spim_run *run, spim_box box, void *user)
{
    loader *load = user;
    spim_volume *volume = load->volume;
    spim_tile voxels = pull_voxels(run, load, box);
    spim_tile_range(run, voxels, load->range, &volume->statistics.has_gaps);
    if (volume->statistics.has_gaps && voxels.dtype == SPIM_DTYPE_FLOAT32)
        check_overflow(run, &volume->statistics, voxels);
    project(run, load, voxels, raise_peaks);
    spim_tile blocks = fold(run, &volume->spec, voxels);
    if (volume->voxels.fine_steps) project(run, load, blocks, seek_coarse_step);
    store(run, volume, blocks);
}

spim_status spim_volume_load_filtered(spim_volume *volume, spim_progress progress, spim_error *err)
{
    const spim_volume_spec *spec = &volume->spec;
    loader load = {volume, .range = {INFINITY, -INFINITY}};
    load.row = malloc((size_t)spim_box_side(spec->region.box, 0) * sizeof *load.row);
    if (!load.row) return spim_fail_memory(err, "a row");
    progress.task = "filtering";
    spim_run run;
    spim_node *node = spim_pipeline_start(spec->source, volume->voxels.memory->device, spec->region,
                                          progress, &run);
    load.node = node;
    if (spec->is_urgent) run.keep_limit = 0;
    spim_run_tiles(&run, node, volume->blocks, load_tile, &load);
    free(load.row);
    volume->statistics.min = (float)load.range[0];
    volume->statistics.max = (float)load.range[1];
    return spim_pipeline_finish(spec->source, &run, err);
}

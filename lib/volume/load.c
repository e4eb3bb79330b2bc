/* Streams a source into a volume on all cores. Each voxel is read once, and is surveyed, folded
 * into its block and stored while it is still in the cache.
 *
 * Workers share out *columns*: boxes of blocks that span the full width, a band of rows and some
 * planes. They go through a column in *layers* as deep as the source's chunks, and upload a few of
 * those at a time, as a *slab*. */
#include <float.h>
#include <stdlib.h>

#include "compute/upload.h"
#include "filter/pipeline.h"
#include "os/system.h"
#include "source/dtype.h"
#include "source/tiling.h"
#include "volume/coding.h"
#include "volume/integer_peaks.h"
#include "volume/load.h"

/* NVIDIA's texture units round interpolated 16-bit values to whole numbers. From this difference
 * between neighbours on, that and their 8-bit weights stay under 1% of it. */
enum { COARSE_STEP = 128, COLUMN_PLANES = 32, BAND_LOCKS = 64 };

typedef struct {
    spim_volume *volume;
    int64_t tile[3];           /* of the source, for one read */
    int64_t layer[3], slab[3]; /* in blocks */
    bool in_place; /* the source's voxels are the device's, and are read straight into the slab */
    bool in_integers; /* and are surveyed without becoming floats */
    atomic_bool seeks_coarse_step;
    spim_lock range_lock, band_locks[BAND_LOCKS]; /* with one for all, many cores would queue */

    /* Where the parts of a worker's scratch memory start, and its size. */
    uint64_t row_at, band_at, peaks_at, tile_at, folds_at, scratch_bytes;

    spim_tiling columns;
    spim_upload upload;
} loader;

typedef struct {
    loader *load;
    char *scratch;
    spim_statistics_band band;
    spim_box column, slab_box, layer; /* in blocks */
    const spim_slab *slab;
} worker;

static int64_t width_of(const loader *load)
{
    return spim_box_side(load->volume->spec.region.box, 0);
}

static uint64_t reserve(loader *load, uint64_t bytes)
{
    uint64_t start = load->scratch_bytes;
    load->scratch_bytes = spim_size_add(start, spim_size_add(bytes, 63) / 64 * 64);
    return start;
}

static void plan(loader *load)
{
    const spim_volume *volume = load->volume;
    const spim_volume_spec *spec = &volume->spec;
    spim_dtype dtype = spec->source->info.dtype;
    bool reduced = spim_is_reduced(spec->factors);
    load->in_place = !reduced && !spec->has_padding && !volume->voxels.bias &&
                     (volume->voxels.voxel_bytes < 4 || dtype == SPIM_DTYPE_FLOAT32);
    load->in_integers = load->in_place && volume->voxels.voxel_bytes < 4;

    spim_source_tile(spec->source, spec->region.box, load->tile);
    for (int axis = 0; axis < 3; axis++)
        load->layer[axis] = spim_ceil_div(load->tile[axis], spec->factors[axis]);
    spim_tiling tiles = spim_tiling_of(spec->region.box, load->tile);
    int64_t rows = spim_min(load->layer[1], volume->voxels.size[1]);
    int64_t planes = spim_min(load->layer[2], volume->voxels.size[2]);
    int64_t source_rows = spim_min(rows * spec->factors[1], spim_box_side(spec->region.box, 1));

    load->row_at = reserve(load, (uint64_t)width_of(load) * sizeof(float));
    load->band_at = reserve(load, spim_statistics_band_floats(&volume->statistics, source_rows) *
                                      sizeof(float));
    load->peaks_at =
        reserve(load, load->in_integers
                          ? (uint64_t)(source_rows * width_of(load) * volume->voxels.voxel_bytes)
                          : 0);
    load->tile_at =
        reserve(load, load->in_place ? 0 : spim_tiling_largest(&tiles) * spim_dtype_size(dtype));
    load->folds_at = reserve(load, reduced ? (uint64_t)(rows * planes) *
                                                 spim_block_fold_bytes(spec->keep, width_of(load))
                                           : 0);
}

/* The slab's row for the blocks at y and z. */
static char *stored_row(const worker *self, int64_t y, int64_t z)
{
    const int64_t *first = self->slab_box.start;
    return self->slab->data + (size_t)(z - first[2]) * self->slab->plane_bytes +
           (size_t)(y - first[1]) * self->slab->row_bytes;
}

SPIM_WIDE_LOOP static bool has_coarse_step(const float *row, int64_t count)
{
    int found = 0;
    for (int64_t x = 1; x < count; x++) found |= fabsf(row[x] - row[x - 1]) >= COARSE_STEP;
    return found;
}

SPIM_WIDE_LOOP static void encode(const spim_voxels *voxels, const float *restrict row,
                                  void *restrict stored)
{
    int64_t count = voxels->size[0];
    float lift = (float)voxels->bias + 0.5F;
    if (voxels->voxel_bytes == 1)
        for (int64_t x = 0; x < count; x++) ((uint8_t *)stored)[x] = (uint8_t)(row[x] + lift);
    else if (voxels->voxel_bytes == 2)
        for (int64_t x = 0; x < count; x++) ((uint16_t *)stored)[x] = (uint16_t)(row[x] + lift);
    else
        for (int64_t x = 0; x < count; x++) ((float *)stored)[x] = row[x];
}

bool spim_has_coarse_step(const float *row, int64_t count)
{
    return has_coarse_step(row, count); /* a cloned function must be static to stay hidden */
}

static void store(const worker *self, int64_t y, int64_t z, const float *row)
{
    loader *load = self->load;
    const spim_voxels *voxels = &load->volume->voxels;
    if (!load->in_place) encode(voxels, row, stored_row(self, y, z));
    if (load->seeks_coarse_step && has_coarse_step(row, voxels->size[0]))
        load->seeks_coarse_step = false;
}

static char *integer_peaks(const worker *self, int64_t y)
{
    const loader *load = self->load;
    return self->scratch + load->peaks_at +
           (y - self->column.start[1]) * width_of(load) * load->volume->voxels.voxel_bytes;
}

static void gather_integers(worker *self, int64_t y, const void *voxels, float *row)
{
    loader *load = self->load;
    unsigned least = spim_raise_integer_peaks(integer_peaks(self, y), voxels,
                                              load->volume->voxels.voxel_bytes, width_of(load));
    self->band.lows[0] = fminf(self->band.lows[0], (float)least);
    if (!load->seeks_coarse_step) return;
    spim_row_to_float(load->volume->spec.source->info.dtype, voxels, row, width_of(load));
    if (has_coarse_step(row, width_of(load))) load->seeks_coarse_step = false;
}

static spim_block_fold fold_at(const worker *self, int64_t y, int64_t z)
{
    const spim_volume_spec *spec = &self->load->volume->spec;
    int64_t index =
        (z - self->layer.start[2]) * spim_box_side(self->layer, 1) + y - self->layer.start[1];
    uint64_t bytes = spim_block_fold_bytes(spec->keep, width_of(self->load));
    const spim_box voxels = spim_voxels_within((spim_box){{0, y, z}, {0, y + 1, z + 1}},
                                               spec->factors, spec->region.box);
    return (spim_block_fold){spec->keep, spec->region.box.start[0], width_of(self->load),
                             spim_box_side(voxels, 1) * spim_box_side(voxels, 2),
                             self->scratch + self->load->folds_at + (uint64_t)index * bytes};
}

static spim_status load_tile(worker *self, spim_box box, spim_error *err)
{
    loader *load = self->load;
    const spim_volume_spec *spec = &load->volume->spec;
    const spim_source *source = spec->source;
    spim_block block =
        spim_block_dense(self->scratch + load->tile_at, box, spim_dtype_size(source->info.dtype));
    if (load->in_place)
        block = (spim_block){stored_row(self, box.start[1], box.start[2]), self->slab->row_bytes,
                             self->slab->plane_bytes};
    SPIM_TRY(source->ops->read(source, (spim_region){spec->region.time, spec->region.channel, box},
                               block, err));

    float *row = (float *)(self->scratch + load->row_at);
    for (int64_t z = box.start[2]; z < box.stop[2]; z++)
        for (int64_t y = box.start[1]; y < box.stop[1]; y++) {
            const char *voxels = spim_block_row(block, y - box.start[1], z - box.start[2]);
            if (load->in_integers) {
                gather_integers(self, y, voxels, row);
                continue;
            }
            spim_row_code(spec, (const int64_t[]){box.start[0], y, z}, voxels, row, width_of(load));
            if (spim_statistics_band_add(&self->band, y, row))
                self->band.overflows |=
                    spim_row_overflows(source->info.dtype, voxels, width_of(load));
            if (spim_is_reduced(spec->factors))
                spim_block_fold_add(fold_at(self, y / spec->factors[1], z / spec->factors[2]), row);
            else
                store(self, y, z, row);
        }
    return SPIM_OK;
}

static spim_status load_layer(worker *self, spim_error *err)
{
    loader *load = self->load;
    const spim_volume_spec *spec = &load->volume->spec;
    spim_box layer = self->layer;
    int64_t rows = spim_box_side(layer, 1);
    int64_t folds = spim_is_reduced(spec->factors) ? rows * spim_box_side(layer, 2) : 0;
    for (int64_t i = 0; i < folds; i++)
        spim_block_fold_begin(fold_at(self, layer.start[1] + i % rows, layer.start[2] + i / rows));

    spim_tiling tiles =
        spim_tiling_of(spim_voxels_within(layer, spec->factors, spec->region.box), load->tile);
    for (int64_t i = 0; i < tiles.count; i++)
        SPIM_TRY(load_tile(self, spim_tiling_at(&tiles, i), err));

    float *row = (float *)(self->scratch + load->row_at);
    for (int64_t i = 0; i < folds; i++) {
        int64_t y = layer.start[1] + i % rows, z = layer.start[2] + i / rows;
        spim_block_fold_end(fold_at(self, y, z), spec->factors[0], row);
        store(self, y, z, row);
    }
    return SPIM_OK;
}

static spim_status load_slab(void *user, const spim_slab *slab, spim_error *err)
{
    worker *self = user;
    self->slab = slab;
    spim_tiling layers = spim_tiling_of(self->slab_box, self->load->layer);
    for (int64_t i = 0; i < layers.count; i++) {
        self->layer = spim_tiling_at(&layers, i);
        SPIM_TRY(load_layer(self, err));
    }
    return SPIM_OK;
}

static spim_status load_column(void *user, int64_t index, void *scratch, spim_error *err)
{
    loader *load = user;
    spim_volume *volume = load->volume;
    spim_box column = spim_tiling_at(&load->columns, index);
    worker self = {.load = load, .scratch = scratch, .column = column};
    if (load->in_integers)
        memset(integer_peaks(&self, column.start[1]), 0,
               (size_t)(spim_box_side(column, 1) * width_of(load) * volume->voxels.voxel_bytes));
    self.band = spim_statistics_band_begin(
        &volume->statistics,
        spim_voxels_within(column, volume->spec.factors, volume->spec.region.box),
        (float *)(self.scratch + load->band_at));
    spim_tiling slabs = spim_tiling_of(column, load->slab);
    for (int64_t i = 0; i < slabs.count; i++) {
        spim_box box = self.slab_box = spim_tiling_at(&slabs, i);
        spim_slab slab = {box.start[1] - volume->blocks.start[1],
                          box.start[2] - volume->blocks.start[2], spim_box_side(box, 1),
                          spim_box_side(box, 2)};
        SPIM_TRY(spim_upload_slab(&load->upload, scratch, slab, load_slab, &self, err));
    }
    float *row = (float *)(self.scratch + load->row_at);
    for (int64_t y = column.start[1]; y < column.stop[1] && load->in_integers; y++) {
        spim_row_to_float(volume->spec.source->info.dtype, integer_peaks(&self, y), row,
                          width_of(load));
        spim_statistics_band_add(&self.band, y, row);
    }
    spim_statistics_merge(&volume->statistics, &self.band,
                          &load->band_locks[column.start[1] / load->layer[1] % BAND_LOCKS],
                          &load->range_lock);
    return SPIM_OK;
}

static uint64_t largest_bytes(const loader *load, const int64_t sides[3])
{
    spim_tiling tiling = spim_tiling_of(load->volume->blocks, sides);
    return spim_tiling_largest(&tiling) * (uint64_t)load->volume->voxels.voxel_bytes;
}

/* Deep columns merge their statistics less often, but there must be enough for all cores. */
static void share_out(loader *load)
{
    const int64_t *layer = load->layer;
    int64_t depth = layer[2] * load->volume->spec.factors[2];
    int64_t layers = spim_tiling_of(load->volume->blocks, layer).count;
    int64_t in_column =
        spim_clamp(layers / (2 * (int64_t)spim_os_cores()), 1, spim_ceil_div(COLUMN_PLANES, depth));
    int64_t in_slab =
        spim_clamp((int64_t)(SPIM_BEST_SLAB_BYTES / largest_bytes(load, layer)), 1, in_column);
    memcpy(load->slab, layer, sizeof load->slab);
    load->slab[2] *= in_slab;
    load->columns =
        spim_tiling_of(load->volume->blocks,
                       (const int64_t[]){layer[0], layer[1], in_column / in_slab * load->slab[2]});
}

static spim_status load_from_host(spim_volume *volume, spim_progress progress, spim_error *err)
{
    loader load = {.volume = volume, .seeks_coarse_step = volume->voxels.fine_steps};
    plan(&load);
    share_out(&load);
    spim_lock_init(&load.range_lock);
    for (int i = 0; i < BAND_LOCKS; i++) spim_lock_init(&load.band_locks[i]);
    spim_status status = spim_upload_begin(&load.upload, &volume->voxels,
                                           spim_tiling_of(volume->blocks, load.slab).count,
                                           largest_bytes(&load, load.slab), err);
    spim_loop loop = {load.columns.count, load.scratch_bytes, load_column, &load,
                      load.upload.most_threads};
    if (!status) status = spim_loop_run(&loop, progress, err);
    status = spim_upload_end(&load.upload, status, err);
    spim_lock_destroy(&load.range_lock);
    for (int i = 0; i < BAND_LOCKS; i++) spim_lock_destroy(&load.band_locks[i]);
    volume->voxels.fine_steps = load.seeks_coarse_step;
    return status;
}

spim_status spim_volume_load(spim_volume *volume, spim_progress progress, spim_error *err)
{
    spim_voxels *voxels = &volume->voxels;
    spim_dtype dtype = volume->spec.source->info.dtype;
    voxels->bias = voxels->voxel_bytes == 4    ? 0
                   : dtype == SPIM_DTYPE_INT8  ? -INT8_MIN
                   : dtype == SPIM_DTYPE_INT16 ? -INT16_MIN
                                               : 0;
    voxels->fine_steps = voxels->memory->is_image && voxels->voxel_bytes == 2;
    SPIM_TRY(spim_statistics_init(&volume->statistics, volume->spec.region.box, err));
    spim_status status = spim_source_has_steps(volume->spec.source)
                             ? spim_volume_load_filtered(volume, progress, err)
                             : load_from_host(volume, progress, err);

    const spim_statistics *statistics = &volume->statistics;
    voxels->has_gaps =
        statistics->has_gaps || statistics->max > FLT_MAX / 4 || statistics->min < -FLT_MAX / 4;
    return status;
}

#include "source/halved.h"

#include <stdlib.h>

#include "source/dtype.h"

typedef struct {
    int64_t factor[3];
    int level;
    const bool *picks; /* by channel */
    int64_t picked[3]; /* which of a block's voxels */
} halving;

/* Rows of doubles, as wide as the finer box. */
typedef struct {
    double *read, *folded, *counts;
    int64_t width;
    bool picks;
    spim_padding fine_padding, padding; /* within the two boxes */
} rows;

SPIM_WIDE_LOOP static void add_row(const double *restrict row, double *restrict folded,
                                   double *restrict counts, int64_t width)
{
    for (int64_t x = 0; x < width; x++) {
        const bool is_number = row[x] == row[x];
        folded[x] += is_number ? row[x] : 0;
        counts[x] += is_number;
    }
}

/* Another row stands in where the wanted one has no data. */
static void pick_from_row(const rows *work, bool is_wanted)
{
    for (int64_t x = 0; x < work->width; x++) {
        if (isnan(work->read[x]) || (!is_wanted && work->counts[x] > 0)) continue;
        work->folded[x] = work->read[x];
        work->counts[x] = 1;
    }
}

/* A block without data gets 0 / 0. */
SPIM_WIDE_LOOP static void average_pairs(const double *restrict folded,
                                         const double *restrict counts, double *restrict means,
                                         int64_t count)
{
    for (int64_t x = 0; x < count; x++)
        means[x] = (folded[2 * x] + folded[2 * x + 1]) / (counts[2 * x] + counts[2 * x + 1]);
}

static void finish_row(const halving *self, const rows *work, int64_t count)
{
    const int64_t pairs = self->factor[0] == 2 && !work->picks ? work->width / 2 : 0;
    average_pairs(work->folded, work->counts, work->read, pairs);
    for (int64_t x = pairs; x < count; x++) {
        const int64_t left = x * self->factor[0],
                      right = spim_min(left + self->factor[0], work->width) - 1;
        const double a = work->folded[left], b = work->folded[right],
                     n = work->counts[left] + work->counts[right];
        const bool takes_right =
            self->picked[0] ? work->counts[right] > 0 : work->counts[left] == 0;
        work->read[x] = n == 0 ? NAN : (work->picks ? (takes_right ? b : a) : (a + b) / n);
    }
}

/* Rounding to the nearest would lose dim counts, and more of them at each level. So a mean goes up
 * as often as its fraction says. The voxel's place decides when, so that all boxes agree. */
SPIM_WIDE_LOOP static void dither(const halving *self, spim_region region, int64_t y, int64_t z,
                                  double *means)
{
    const int64_t *start = region.box.start,
                  place[] = {start[1] + y, start[2] + z, region.channel, region.time, self->level};
    const uint32_t golden = 2654435769U, seed = (uint32_t)(spim_hash(0, place, sizeof place) >> 32);
    for (int64_t x = 0; x < spim_box_side(region.box, 0); x++)
        means[x] = floor(means[x] + ((seed + (uint32_t)(start[0] + x) * golden) >> 16) * 0x1p-16);
}

/* Padding reads as 0, and so does any block without data in a type that has no NaN. */
static void clear_padding(const spim_source *source, spim_region region, int64_t y, int64_t z,
                          const rows *work)
{
    const spim_box box = region.box;
    for (int64_t i = 0; i < work->padding.count; i++) {
        int64_t span[2] = {box.start[0], box.stop[0]};
        if (spim_pad_span(&work->padding.pads[i], box.start[1] + y, box.start[2] + z, span))
            memset(work->read + span[0] - box.start[0], 0,
                   (size_t)(span[1] - span[0]) * sizeof(double));
    }
    if (!work->fine_padding.count || source->info.dtype >= SPIM_DTYPE_FLOAT32) return;
    for (int64_t x = 0; x < spim_box_side(box, 0); x++)
        if (isnan(work->read[x])) work->read[x] = 0;
}

static void halve(const spim_source *source, spim_box fine, spim_block from, spim_region region,
                  spim_block into, const rows *work)
{
    const halving *self = source->state;
    const int64_t *factor = self->factor, count = spim_box_side(region.box, 0);
    for (int64_t z = 0; z < spim_box_side(region.box, 2); z++)
        for (int64_t y = 0; y < spim_box_side(region.box, 1); y++) {
            memset(work->folded, 0, (size_t)work->width * sizeof(double));
            memset(work->counts, 0, (size_t)work->width * sizeof(double));
            for (int64_t k = z * factor[2];
                 k < spim_min((z + 1) * factor[2], spim_box_side(fine, 2)); k++)
                for (int64_t j = y * factor[1];
                     j < spim_min((y + 1) * factor[1], spim_box_side(fine, 1)); j++) {
                    const int64_t start[] = {fine.start[0], fine.start[1] + j, fine.start[2] + k};
                    spim_row_to_double(source->info.dtype, spim_block_row(from, j, k), work->read,
                                       work->width);
                    spim_padding_blank(&work->fine_padding, region.time, region.channel, start,
                                       work->read, work->width);
                    if (work->picks)
                        pick_from_row(work, j % factor[1] == self->picked[1] &&
                                                k % factor[2] == self->picked[2]);
                    else
                        add_row(work->read, work->folded, work->counts, work->width);
                }
            finish_row(self, work, count);
            if (source->info.dtype < SPIM_DTYPE_FLOAT32) dither(self, region, y, z, work->read);
            clear_padding(source, region, y, z, work);
            spim_row_from_double(source->info.dtype, work->read, spim_block_row(into, y, z), count);
        }
}

static spim_status read_halved(const spim_source *source, spim_region region, spim_block into,
                               spim_error *err)
{
    const halving *self = source->state;
    const spim_source *finer = source->input;
    spim_region fine = region;
    for (int axis = 0; axis < 3; axis++) {
        fine.box.start[axis] *= self->factor[axis];
        fine.box.stop[axis] =
            spim_min(fine.box.stop[axis] * self->factor[axis], spim_source_box(finer).stop[axis]);
    }
    const int64_t width = spim_box_side(fine.box, 0);
    spim_block from = spim_block_dense(NULL, fine.box, spim_dtype_size(source->info.dtype));
    double *memory = malloc(3 * (size_t)width * sizeof(double) +
                            from.plane_bytes * (size_t)spim_box_side(fine.box, 2));
    if (!memory) return spim_fail_memory(err, "a level of the pyramid");
    from.data = (char *)(memory + 3 * width);
    rows work = {memory, memory + width, memory + 2 * width, width, self->picks[region.channel]};
    spim_status status = finer->ops->read(finer, fine, from, err);
    if (!status)
        status = spim_padding_select(&finer->padding, fine.time, fine.channel, fine.box,
                                     &work.fine_padding, err);
    if (!status)
        status = spim_padding_select(&source->padding, region.time, region.channel, region.box,
                                     &work.padding, err);
    if (!status) halve(source, fine.box, from, region, into, &work);
    free(work.padding.pads);
    free(work.fine_padding.pads);
    free(memory);
    return status;
}

spim_status spim_source_halved(const spim_source *finer, const spim_source *finest,
                               const spim_level *levels, int level, const bool *picks,
                               spim_source **out, spim_error *err)
{
    static const spim_source_ops ops = {read_halved, free};
    halving *self = malloc(sizeof *self);
    if (!self) return spim_fail_memory(err, "a source");
    *self = (halving){.level = level, picks};
    const int64_t *size = levels[level].size;
    spim_source_info info = finest->info;
    info.shape = (spim_axes){info.shape.t, info.shape.c, size[2], size[1], size[0]};
    SPIM_TRY(spim_source_create(info, &ops, self, out, err));
    (*out)->input = finer;
    for (int axis = 0; axis < 3; axis++) {
        self->factor[axis] = size[axis] < spim_source_box(finer).stop[axis] ? 2 : 1;
        /* The later and the earlier by turns, which keeps a pick near the middle of all that it
         * stands for. */
        self->picked[axis] = self->factor[axis] == 2 && ilogb(levels[level].factor[axis]) % 2;
        (*out)->chunk[axis] = spim_ceil_div(finer->chunk[axis], self->factor[axis]);
    }
    SPIM_TRY(spim_source_inherit(*out, finest, err));
    return spim_source_set_levels(*out, levels, level + 1, level, err);
}

#include "source/halved.h"

#include <stdlib.h>

#include "source/dtype.h"

typedef struct {
    int64_t factor[3];
    const bool *picks; /* by channel */
} halving;

/* Rows of doubles, as wide as the finer box. */
typedef struct {
    double *read, *folded, *counts;
    int64_t width;
    bool keeps_maxima;
    spim_padding fine_padding, padding; /* within the two boxes */
} rows;

SPIM_WIDE_LOOP static void fold_row(bool keeps_maxima, const double *restrict row,
                                    double *restrict folded, double *restrict counts, int64_t width)
{
    for (int64_t x = 0; x < width; x++) {
        const bool is_number = row[x] == row[x];
        const double larger = row[x] > folded[x] ? row[x] : folded[x];
        folded[x] = keeps_maxima ? larger : folded[x] + (is_number ? row[x] : 0);
        counts[x] += is_number;
    }
}

static void finish_row(const halving *self, const rows *work, int64_t count)
{
    for (int64_t x = 0; x < count; x++) {
        const int64_t left = x * self->factor[0],
                      right = spim_min(left + self->factor[0], work->width) - 1;
        const double a = work->folded[left], b = work->folded[right],
                     n = work->counts[left] + work->counts[right];
        work->read[x] = n == 0 ? NAN : (work->keeps_maxima ? (a > b ? a : b) : (a + b) / n);
    }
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
            for (int64_t x = 0; x < work->width; x++)
                work->folded[x] = work->keeps_maxima ? -INFINITY : 0;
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
                    fold_row(work->keeps_maxima, work->read, work->folded, work->counts,
                             work->width);
                }
            finish_row(self, work, count);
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
    self->picks = picks;
    const int64_t *size = levels[level].size;
    spim_source_info info = finest->info;
    info.shape = (spim_axes){info.shape.t, info.shape.c, size[2], size[1], size[0]};
    SPIM_TRY(spim_source_create(info, &ops, self, out, err));
    (*out)->input = finer;
    for (int axis = 0; axis < 3; axis++) {
        self->factor[axis] = size[axis] < spim_source_box(finer).stop[axis] ? 2 : 1;
        (*out)->chunk[axis] = spim_ceil_div(finer->chunk[axis], self->factor[axis]);
    }
    SPIM_TRY(spim_source_inherit(*out, finest, err));
    return spim_source_set_levels(*out, levels, level + 1, level, err);
}

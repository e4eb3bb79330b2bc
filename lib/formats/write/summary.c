#include "formats/write/summary.h"

#include <float.h>
#include <stdlib.h>

#include "source/dtype.h"

/* Column by column, since the extreme along a row would not vectorise. */
SPIM_WIDE_LOOP static void widen(const double *restrict row, double *restrict lows,
                                 double *restrict highs, int64_t width)
{
    for (int64_t x = 0; x < width; x++) {
        const double value = fabs(row[x]) <= DBL_MAX ? row[x] : NAN;
        lows[x] = value < lows[x] ? value : lows[x];
        highs[x] = value > highs[x] ? value : highs[x];
    }
}

static void find_range(spim_dtype dtype, const spim_padding *padding, spim_region piece,
                       spim_block voxels, double *rows, spim_summary *self)
{
    const int64_t *start = piece.box.start, width = spim_box_side(piece.box, 0);
    double *lows = rows + width, *highs = lows + width;
    for (int64_t x = 0; x < width; x++) {
        lows[x] = INFINITY;
        highs[x] = -INFINITY;
    }
    for (int64_t z = 0; z < spim_box_side(piece.box, 2); z++)
        for (int64_t y = 0; y < spim_box_side(piece.box, 1); y++) {
            spim_row_to_double(dtype, spim_block_row(voxels, y, z), rows, width);
            if (padding->count)
                spim_padding_blank(padding, piece.time, piece.channel,
                                   (const int64_t[]){start[0], start[1] + y, start[2] + z}, rows,
                                   width);
            widen(rows, lows, highs, width);
        }
    for (int64_t x = 0; x < width; x++) spim_summary_add(self, &(spim_summary){lows[x], highs[x]});
}

spim_status spim_summary_of(const spim_source *source, spim_region piece, spim_block voxels,
                            bool is_clear, double *rows, spim_summary *out, spim_error *err)
{
    const spim_dtype dtype = source->info.dtype;
    *out = SPIM_NO_SUMMARY;
    if (!is_clear && !source->channels[piece.channel].is_labels && dtype < SPIM_DTYPE_FLOAT32)
        out->patches = spim_patches_in(dtype, voxels, piece.box, rows);
    if (piece.time) return SPIM_OK;
    spim_padding padding = {0};
    const spim_status status =
        spim_padding_select(&source->padding, 0, piece.channel, piece.box, &padding, err);
    if (is_clear && !padding.count)
        out->low = out->high = 0;
    else
        find_range(dtype, &padding, piece, voxels, rows, out);
    free(padding.pads);
    return status;
}

void spim_summary_add(void *all, const void *part)
{
    spim_summary *self = all;
    const spim_summary *other = part;
    self->low = fmin(self->low, other->low);
    self->high = fmax(self->high, other->high);
    spim_patches_add(&self->patches, &other->patches);
}

#include "registration/binned.h"

#include <stdlib.h>

#include "source/dtype.h"
#include "source/stream.h"

/* ---- Reading ---- */

typedef struct {
    spim_binned *into;
    spim_stack stack;
    spim_box box;  /* the voxels of the bins that lie inside the volume */
    float *row;    /* room for one of `box`, with a margin at each end */
    float *summed; /* and for the sum of those that go into one row of bins */
} reading;

enum { MARGIN = 2 };

/* A hot pixel stays where it is while the specimen moves, and may outshine all of that. So a lone
 * pixel is cut down to some tens of times the noise, where a bead as sharp as that still shows. One
 * with a sigma of half a pixel is left as it is, and so is all that has no noise. */
SPIM_WIDE_LOOP static void add_dimming_hot_pixels(float *restrict sums, const float *restrict row,
                                                  int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        const float slopes = fabsf(row[i - 2] - row[i - 1]) + fabsf(row[i - 1] - row[i + 1]) +
                             fabsf(row[i + 1] - row[i + 2]),
                    most = (row[i - 1] + row[i + 1]) / 2 + 8 * slopes;
        sums[i] += slopes > 0 && row[i] > most ? most : row[i];
    }
}

/* With voxels that are near the ends, but not those beside them. */
static void fill_margins(float *row, int64_t width)
{
    for (int64_t i = 1; i <= MARGIN; i++) {
        const bool is_long = width > MARGIN + 1;
        row[-i] = is_long ? row[i + 1] : NAN;
        row[width - 1 + i] = is_long ? row[width - 2 - i] : NAN;
    }
}

static void add_row_of_bins(const reading *self, int64_t y, int64_t z)
{
    const spim_binned *into = self->into;
    const int64_t bin = into->bin[0], count = spim_box_side(self->box, 0) / bin;
    const float share = 1 / (float)spim_size_product(into->bin);
    float *bins = into->at + spim_binned_index(into, (self->box.start[0] - into->start[0]) / bin,
                                               (y - into->start[1]) / into->bin[1],
                                               (z - into->start[2]) / into->bin[2]);
    for (int64_t offset = 0; offset < bin; offset++)
        for (int64_t x = 0; x < count; x++) bins[x] += share * self->summed[x * bin + offset];
    memset(self->summed, 0, (size_t)(count * bin) * sizeof *self->summed);
}

static spim_status add_piece(const reading *self, spim_box piece, void *voxels, spim_error *err)
{
    const spim_source *source = self->stack.source;
    const spim_region region = {self->stack.time, self->stack.channel, piece};
    const spim_block block = spim_block_dense(voxels, piece, spim_dtype_size(source->info.dtype));
    const int64_t width = spim_box_side(piece, 0);
    SPIM_TRY(source->ops->read_large
                 ? source->ops->read_large(source, region, block, (spim_progress){0}, err)
                 : source->ops->read(source, region, block, err));
    spim_padding padding = {0};
    const spim_status status =
        spim_padding_select(&source->padding, region.time, region.channel, piece, &padding, err);
    for (int64_t z = piece.start[2]; z < piece.stop[2]; z++)
        for (int64_t y = piece.start[1]; y < piece.stop[1]; y++) {
            spim_row_to_float(source->info.dtype,
                              spim_block_row(block, y - piece.start[1], z - piece.start[2]),
                              self->row, width);
            spim_padding_blank_floats(&padding, region.time, region.channel,
                                      (const int64_t[]){piece.start[0], y, z}, self->row, width);
            fill_margins(self->row, width);
            add_dimming_hot_pixels(self->summed, self->row, width);
            if (y + 1 == piece.stop[1] || (y + 1 - self->box.start[1]) % self->into->bin[1] == 0)
                add_row_of_bins(self, y, z);
        }
    free(padding.pads);
    return status;
}

/* Pieces span the width, and are whole chunks where that takes little memory. */
static spim_tiling pieces_of(const spim_source *source, spim_box box)
{
    enum { MOST_VOXELS = 1 << 22 };
    int64_t sides[3];
    spim_source_tile(source, box, sides);
    if (source->ops->read_large) memcpy(sides, box.stop, sizeof sides);
    spim_tiling pieces = spim_tiling_of(box, sides);
    for (int axis = 2; axis > 0; axis--)
        while (sides[axis] > 1 && spim_tiling_largest(&pieces) > MOST_VOXELS) {
            sides[axis] = spim_ceil_div(sides[axis], 2);
            pieces = spim_tiling_of(box, sides);
        }
    return pieces;
}

static spim_status add_pieces(reading *self, spim_error *err)
{
    const spim_source *source = self->stack.source;
    const spim_tiling pieces = pieces_of(source, self->box);
    const size_t width = (size_t)spim_box_side(self->box, 0);
    void *voxels = malloc(spim_tiling_largest(&pieces) * spim_dtype_size(source->info.dtype));
    self->summed = calloc(2 * (width + MARGIN), sizeof *self->summed);
    spim_status status = voxels && self->summed ? SPIM_OK : spim_fail_memory(err, "an overlap");
    if (!status) self->row = self->summed + width + MARGIN;
    for (int64_t i = 0; i < pieces.count && !status; i++)
        status = add_piece(self, spim_tiling_at(&pieces, i), voxels, err);
    free(self->summed);
    free(voxels);
    return status;
}

spim_status spim_binned_read(spim_binned *self, spim_stack stack, spim_error *err)
{
    const int64_t count = spim_binned_count(self);
    self->at = malloc((size_t)count * sizeof *self->at);
    if (!self->at) return spim_fail_memory(err, "an overlap");
    for (int64_t i = 0; i < count; i++) self->at[i] = NAN;

    reading all = {self, stack};
    spim_box bins;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t start = self->start[axis], bin = self->bin[axis];
        bins.start[axis] = spim_ceil_div(spim_max(-start, 0), bin);
        bins.stop[axis] =
            spim_min((spim_source_box(stack.source).stop[axis] - start) / bin, self->size[axis]);
        all.box.start[axis] = start + bins.start[axis] * bin;
        all.box.stop[axis] = start + bins.stop[axis] * bin;
    }
    if (spim_box_is_empty(bins)) return SPIM_OK;
    for (int64_t z = bins.start[2]; z < bins.stop[2]; z++)
        for (int64_t y = bins.start[1]; y < bins.stop[1]; y++)
            memset(self->at + spim_binned_index(self, bins.start[0], y, z), 0,
                   (size_t)spim_box_side(bins, 0) * sizeof *self->at);
    return add_pieces(&all, err);
}

/* ---- Filtering ---- */

/* The mean is taken within the camera's planes, which also rids them of the laser's flicker. */
spim_band spim_band_for(const int64_t sides[3], int most_smoothings)
{
    spim_band band = {{0}};
    const int64_t widest = spim_max(sides[0], sides[1]);
    for (int axis = 0; axis < 3; axis++) {
        const int64_t side = sides[axis];
        band.smoothings[axis] = (int)spim_min((side >= 5) + (side >= 16), most_smoothings);
        const bool has_mean =
            axis < 2 ? side >= 12 && (side == widest || (side >= 24 && 2 * side >= widest))
                     : side >= 12 && widest < 12;
        if (has_mean) band.radius[axis] = (int)spim_clamp(side / 10, 2, 5);
    }
    return band;
}

static int64_t stride_of(const spim_binned *self, int axis)
{
    return spim_binned_index(self, axis == 0, axis == 1, axis == 2);
}

static void blank_ends(const spim_binned *self, int axis, int reach, float *values)
{
    const int64_t stride = stride_of(self, axis), line = stride * self->size[axis],
                  end = spim_min(reach * stride, line);
    for (float *start = values; start < values + spim_binned_count(self); start += line)
        for (int64_t i = 0; i < end; i++) start[i] = start[line - 1 - i] = NAN;
}

SPIM_WIDE_LOOP static void sum_taps(const float *restrict in, int64_t stride, int radius,
                                    float *restrict out, int64_t count)
{
    enum { STRETCH = 2048 };
    for (int64_t start = radius * stride; start < count - radius * stride; start += STRETCH) {
        const int64_t stop = spim_min(start + STRETCH, count - radius * stride);
        for (int64_t i = start; i < stop; i++) out[i] = in[i];
        for (int64_t way = stride; way <= radius * stride; way += stride)
            for (int64_t i = start; i < stop; i++) out[i] += in[i - way] + in[i + way];
    }
}

SPIM_WIDE_LOOP static void smooth(const float *restrict in, int64_t stride, float *restrict out,
                                  int64_t count)
{
    for (int64_t i = stride; i < count - stride; i++)
        out[i] = 0.5F * in[i] + 0.25F * (in[i - stride] + in[i + stride]);
}

/* What is left of an even area is the rounding of its mean, which must not pass for texture. */
SPIM_WIDE_LOOP static void subtract_mean(float *restrict values, const float *restrict sums,
                                         float share, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        const float rest = values[i] - share * sums[i];
        values[i] = fabsf(rest) <= 1e-6F * fabsf(values[i]) ? 0 : rest;
    }
}

static void standardise(float *values, int64_t count)
{
    double sum = 0, squares = 0, known = 0;
    for (int64_t i = 0; i < count; i++) {
        if (!isfinite(values[i])) continue;
        sum += values[i];
        squares += (double)values[i] * values[i];
        known++;
    }
    const double mean = sum / known, variance = squares / known - mean * mean;
    const float centre = (float)mean,
                scale = variance > 1e-12 * mean * mean ? (float)(1 / sqrt(variance)) : 0;
    for (int64_t i = 0; i < count; i++) {
        const float value = (values[i] - centre) * scale;
        values[i] = isfinite(value) ? value : NAN;
    }
}

spim_status spim_binned_filter(spim_binned *self, const spim_band *band, spim_error *err)
{
    const int64_t count = spim_binned_count(self);
    float *spare = malloc((size_t)count * sizeof *spare),
          *other = malloc((size_t)count * sizeof *other);
    const spim_status status = spare && other ? SPIM_OK : spim_fail_memory(err, "an overlap");
    for (int axis = 0; axis < 3 && !status; axis++)
        for (int pass = 0; pass < band->smoothings[axis]; pass++) {
            float *smoothed = spare;
            smooth(self->at, stride_of(self, axis), smoothed, count);
            blank_ends(self, axis, 1, smoothed);
            spare = self->at;
            self->at = smoothed;
        }
    const float *sums = self->at;
    int taps = 1;
    for (int axis = 0; axis < 3 && !status; axis++) {
        if (!band->radius[axis]) continue;
        float *wider = sums == spare ? other : spare;
        sum_taps(sums, stride_of(self, axis), band->radius[axis], wider, count);
        blank_ends(self, axis, band->radius[axis], wider);
        sums = wider;
        taps *= 2 * band->radius[axis] + 1;
    }
    if (taps > 1) subtract_mean(self->at, sums, 1 / (float)taps, count);
    if (!status) standardise(self->at, count);
    free(spare);
    free(other);
    return status;
}

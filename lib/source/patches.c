#include "source/patches.h"

#include <stdlib.h>

#include "source/boxes.h"
#include "source/dtype.h"
#include "source/stream.h"

enum {
    PLANES_LOOKED_AT = 4,
    SAMPLES = 8,
    FIRST_SIDE = 128,
    WIDEST_SIDE = 1024,
    ENOUGH_STEPS = 4096
};

static void see(spim_patches *self, double value)
{
    for (int i = 0; i < self->value_count; i++)
        if (self->values[i] == value) return;
    if (self->value_count < SPIM_COUNT(self->values)) self->values[self->value_count++] = value;
}

SPIM_WIDE_LOOP static void compare(const double *before, const double *row, const double *after,
                                   int64_t count, spim_patches *self)
{
    int64_t steps = 0, contacts = 0, flats = 0, specks = 0;
    for (int64_t x = 0; x < count; x++) {
        const int64_t differs = row[x] != after[x], is_lit = row[x] != 0;
        steps += differs;
        contacts += differs & is_lit & (after[x] != 0);
        flats += (1 - differs) & is_lit;
        specks += differs & (row[x] != before[x]);
    }
    spim_patches_add(self, &(spim_patches){steps, contacts, flats, specks});
}

static void look_at_plane(spim_dtype dtype, spim_block plane, spim_box box, double *rows,
                          spim_patches *self)
{
    const int64_t width = spim_box_side(box, 0);
    for (int64_t y = 0; y < spim_box_side(box, 1); y++) {
        double *row = rows + y % 3 * width;
        spim_row_to_double(dtype, spim_block_row(plane, y, 0), row, width);
        for (int64_t x = 0; x < width && self->value_count < SPIM_COUNT(self->values); x++)
            see(self, row[x]);
        if (width > 2) compare(row, row + 1, row + 2, width - 2, self);
        if (y >= 2)
            compare(rows + (y - 2) % 3 * width, rows + (y - 1) % 3 * width, row, width, self);
    }
}

/* An empty plane tells nothing, so the next one stands in for it. */
spim_patches spim_patches_in(spim_dtype dtype, spim_block voxels, spim_box box, double *rows)
{
    spim_patches self = {0};
    const int64_t depth = spim_box_side(box, 2), step = spim_max(depth / PLANES_LOOKED_AT, 1);
    box.stop[2] = box.start[2] + 1;
    for (int64_t z = 0; z < depth;) {
        const spim_block plane = {spim_block_row(voxels, 0, z), voxels.row_bytes};
        const bool is_empty = spim_block_is_clear(plane, box, spim_dtype_size(dtype));
        if (!is_empty) look_at_plane(dtype, plane, box, rows, &self);
        z += is_empty ? 1 : step;
    }
    return self;
}

void spim_patches_add(spim_patches *all, const spim_patches *part)
{
    all->steps += part->steps;
    all->contacts += part->contacts;
    all->flats += part->flats;
    all->specks += part->specks;
    for (int i = 0; i < part->value_count; i++) see(all, part->values[i]);
}

/* Noise has a speck for every second step at least, however dim and sparse it is, and labels have
 * them only at the tips of their objects. But a threshold through noise leaves many specks too. Its
 * mask is known by its two values, and its labels by never touching. */
bool spim_patches_are_labels(const spim_patches *patches, spim_dtype dtype)
{
    if (dtype >= SPIM_DTYPE_FLOAT32) return false;
    const bool are_apart =
        !patches->contacts && (dtype == SPIM_DTYPE_UINT32 || 16 * patches->flats > patches->steps);
    return patches->value_count <= 2 || are_apart || 4 * patches->specks < patches->steps;
}

static bool are_surely_labels(const spim_patches *patches, spim_dtype dtype)
{
    if (dtype == SPIM_DTYPE_UINT32 && patches->steps && !patches->contacts) return true;
    const int count = patches->value_count;
    double lowest = INFINITY, highest = -INFINITY;
    for (int i = 0; i < count; i++) {
        lowest = fmin(lowest, patches->values[i]);
        highest = fmax(highest, patches->values[i]);
    }
    const bool is_mask = lowest == 0 && (highest == 1 || highest == UINT8_MAX),
               are_numbers = count == SPIM_COUNT(patches->values) || (count > 2 && lowest <= 1);
    return (is_mask || are_numbers) && 4 * patches->specks < patches->steps &&
           2 * patches->flats > 3 * patches->steps;
}

/* The middle of a plane. The first is small, as that is enough to tell most images. */
static spim_box sample_of(const spim_source *source, int index)
{
    static const int eighths[SAMPLES] = {4, 4, 2, 6, 1, 3, 5, 7};
    spim_box box = spim_source_box(source);
    for (int axis = 0; axis < 2; axis++) {
        const int64_t side = spim_min(box.stop[axis], index ? WIDEST_SIDE : FIRST_SIDE);
        box.start[axis] = (box.stop[axis] - side) / 2;
        box.stop[axis] = box.start[axis] + side;
    }
    box.start[2] = box.stop[2] * eighths[index] / 8;
    box.stop[2] = box.start[2] + 1;
    return box;
}

spim_status spim_source_looks_like_labels(const spim_source *source, int64_t channel, bool *out,
                                          spim_error *err)
{
    const spim_dtype dtype = source->info.dtype;
    *out = false;
    if (dtype >= SPIM_DTYPE_FLOAT32) return SPIM_OK;
    double rows[3 * WIDEST_SIDE];
    void *memory = malloc((size_t)WIDEST_SIDE * WIDEST_SIDE * spim_dtype_size(dtype));
    spim_status status = memory ? SPIM_OK : spim_fail_memory(err, "a plane");
    spim_patches all = {0};
    for (int i = 0; i < SAMPLES && !status && all.steps < ENOUGH_STEPS; i++) {
        const spim_box box = sample_of(source, i);
        const spim_block plane = spim_block_dense(memory, box, spim_dtype_size(dtype));
        status = spim_source_fill(source, (spim_region){0, channel, box}, plane, (spim_progress){0},
                                  err);
        if (!status) look_at_plane(dtype, plane, box, rows, &all);
    }
    free(memory);
    *out = are_surely_labels(&all, dtype);
    return status;
}

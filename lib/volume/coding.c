#include "volume/coding.h"

#include <float.h>

#include "kernels/common/label_code.h"
#include "source/dtype.h"

enum { RUN = 256, PROBES = 3 };

/* Floats have 256 to 512 steps across a range that is this share of its values. */
#define NARROW_RANGE 0x1p-15

float spim_label_of_code(float code)
{
    if (!(code > LAST_PLAIN_LABEL)) return code;
    return ldexpf(code, -((ilogbf(code) - ilogbf(LAST_PLAIN_LABEL)) / LABEL_ORDERS * LABEL_ORDERS));
}

static spim_status widen_by_row(const spim_source *source, spim_region row, double range[2],
                                spim_error *err)
{
    double stored[RUN], values[RUN];
    const int64_t count = spim_box_side(row.box, 0);
    SPIM_TRY(source->ops->read(
        source, row, spim_block_dense(stored, row.box, spim_dtype_size(source->info.dtype)), err));
    spim_row_to_double(source->info.dtype, stored, values, count);
    spim_padding_blank(&source->padding, row.time, row.channel, row.box.start, values, count);
    for (int64_t x = 0; x < count; x++) {
        if (!(fabs(values[x]) <= FLT_MAX)) continue;
        range[0] = fmin(range[0], values[x]);
        range[1] = fmax(range[1], values[x]);
    }
    return SPIM_OK;
}

spim_status spim_offset_of(const spim_source *source, spim_region region, double *offset,
                           spim_error *err)
{
    const spim_dtype dtype = source->info.dtype;
    *offset = 0;
    if (spim_dtype_size(dtype) < sizeof(float) || dtype == SPIM_DTYPE_FLOAT32) return SPIM_OK;
    double range[2] = {INFINITY, -INFINITY};
    for (int probe = 1; probe <= PROBES; probe++) {
        spim_region row = region;
        for (int axis = 0; axis < 3; axis++) {
            const int64_t side = spim_box_side(region.box, axis),
                          taken = axis ? 1 : spim_min(side, RUN);
            row.box.start[axis] += (side - taken) * probe / (PROBES + 1);
            row.box.stop[axis] = row.box.start[axis] + taken;
        }
        SPIM_TRY(widen_by_row(source, row, range, err));
    }
    const double size = fabs(range[0]), width = range[1] - range[0];
    const bool has_more_digits =
        size > 1 / FLT_EPSILON || (dtype == SPIM_DTYPE_FLOAT64 && width > 0);
    if (width >= 0 && width < NARROW_RANGE * size && has_more_digits) *offset = (float)range[0];
    return SPIM_OK;
}

static void subtract_offset(const spim_volume_spec *spec, const char *row, float *floats,
                            int64_t count)
{
    const spim_dtype dtype = spec->source->info.dtype;
    for (int64_t done = 0; done < count; done += RUN) {
        double values[RUN];
        const int64_t run = spim_min(RUN, count - done);
        spim_row_to_double(dtype, row + (size_t)done * spim_dtype_size(dtype), values, run);
        for (int64_t x = 0; x < run; x++) values[x] -= spec->offset;
        spim_row_to_float(SPIM_DTYPE_FLOAT64, values, floats + done, run);
    }
}

static void blank_padding(const spim_volume_spec *spec, const int64_t start[3], float *floats,
                          int64_t count)
{
    const spim_padding *padding = &spec->source->padding;
    for (const spim_pad *pad = padding->pads; pad < padding->pads + padding->count; pad++) {
        int64_t span[2] = {start[0], start[0] + count};
        if (spim_pad_applies(pad, spec->region.time, spec->region.channel) &&
            spim_pad_span(pad, start[1], start[2], span))
            for (int64_t x = span[0]; x < span[1]; x++) floats[x - start[0]] = NAN;
    }
}

void spim_row_code(const spim_volume_spec *spec, const int64_t start[3], const void *row,
                   float *floats, int64_t count)
{
    if (spec->offset != 0)
        subtract_offset(spec, row, floats, count);
    else
        spim_row_to_float(spec->source->info.dtype, row, floats, count);
    const uint32_t *labels = row;
    for (int64_t x = 0; x < count && spim_labels_are_coded(spec->source, spec->is_labels); x++)
        if (floats[x] > 0 && labels[x] > LAST_PLAIN_LABEL)
            floats[x] = ldexpf(floats[x], (int)LABEL_SHIFT(labels[x]));
    if (spec->has_padding) blank_padding(spec, start, floats, count);
}

bool spim_row_overflows(spim_dtype dtype, const void *row, int64_t count)
{
    int found = 0;
    for (int64_t x = 0; x < count && dtype == SPIM_DTYPE_FLOAT32; x++)
        found |= fabsf(((const float *)row)[x]) > FLT_MAX;
    for (int64_t x = 0; x < count && dtype == SPIM_DTYPE_FLOAT64; x++)
        found |= fabs(((const double *)row)[x]) > FLT_MAX;
    return found;
}

#include "volume/coding.h"

#include <float.h>

#include "kernels/common/label_code.h"
#include "source/dtype.h"

enum { RUN = 256 };

float spim_label_of_code(float code)
{
    if (!(code > LAST_PLAIN_LABEL)) return code;
    return ldexpf(code, -((ilogbf(code) - ilogbf(LAST_PLAIN_LABEL)) / LABEL_ORDERS * LABEL_ORDERS));
}

double spim_offset_for(spim_dtype dtype, double low, double high)
{
    const bool has_more_digits =
        dtype == SPIM_DTYPE_FLOAT64 ||
        ((dtype == SPIM_DTYPE_UINT32 || dtype == SPIM_DTYPE_INT32) && fabs(low) > 1 / FLT_EPSILON);
    if (!has_more_digits || !spim_is_narrow(low, high)) return 0;
    if (low == high) return low;
    /* A grid of 64 to 1024 widths, so that a window which is dragged seldom loads anything. */
    const double grid = exp2(4 * floor(logb(high - low) / 4) + 10);
    return round(low / grid) * grid;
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
    if (spec->has_padding)
        spim_padding_blank_floats(&spec->source->padding, spec->region.time, spec->region.channel,
                                  start, floats, count);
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

/* Values as the bits and keys of a type, as kernels/filter/filter_keys.cl has them. */
#include <float.h>

#include "filter/work.h"

static uint64_t sign_bit(spim_dtype dtype)
{
    return (uint64_t)1 << (8 * spim_max((int64_t)spim_dtype_size(dtype), 1) - 1);
}

static uint64_t all_bits(spim_dtype dtype)
{
    return sign_bit(dtype) | (sign_bit(dtype) - 1);
}

static bool has_sign(spim_dtype dtype)
{
    return dtype == SPIM_DTYPE_INT8 || dtype == SPIM_DTYPE_INT16 || dtype == SPIM_DTYPE_INT32 ||
           spim_dtype_is_float(dtype);
}

key_code spim_key_code(spim_dtype dtype, bool is_reversed, spim_gap_rule gaps)
{
    key_code code = {(has_sign(dtype) ? sign_bit(dtype) : 0) ^ (is_reversed ? all_bits(dtype) : 0)};
    if (!spim_dtype_is_float(dtype)) return code;
    code.magnitude = sign_bit(dtype) - 1;
    code.largest = spim_bits_of(dtype, INFINITY) - (gaps == SPIM_FINITE_ONLY);
    code.gap = gaps == SPIM_GAPS_SPREAD ? all_bits(dtype) : 0;
    return code;
}

double spim_saturate(spim_dtype dtype, double value)
{
    if (dtype == SPIM_DTYPE_FLOAT32) return fabs(value) > FLT_MAX ? value * INFINITY : (float)value;
    if (dtype == SPIM_DTYPE_FLOAT64) return value;
    double low = has_sign(dtype) ? -(double)sign_bit(dtype) : 0;
    double high = dtype == SPIM_DTYPE_BOOL ? 1 : low + (double)all_bits(dtype);
    return isnan(value) ? 0 : fmin(fmax(rint(value), low), high);
}

typedef union {
    float narrow;
    uint32_t narrow_bits;
    double wide;
    uint64_t wide_bits;
} number;

uint64_t spim_bits_of(spim_dtype dtype, double value)
{
    value = spim_saturate(dtype, value);
    if (dtype == SPIM_DTYPE_FLOAT32) return (number){.narrow = (float)value}.narrow_bits;
    if (dtype == SPIM_DTYPE_FLOAT64) return (number){.wide = value}.wide_bits;
    return (uint64_t)(int64_t)value & all_bits(dtype);
}

uint64_t spim_key_of(spim_dtype dtype, double value)
{
    key_code code = spim_key_code(dtype, false, SPIM_GAPS_SPREAD);
    uint64_t bits = spim_bits_of(dtype, value);
    return bits ^ code.flip ^ (bits & sign_bit(dtype) ? code.magnitude : 0);
}

double spim_value_of_key(spim_dtype dtype, uint64_t key)
{
    key_code code = spim_key_code(dtype, false, SPIM_GAPS_SPREAD);
    if (!code.magnitude) return (double)key - (double)code.flip;
    uint64_t bits = key ^ code.flip;
    if (bits & sign_bit(dtype)) bits ^= code.magnitude;
    return dtype == SPIM_DTYPE_FLOAT32 ? (number){.narrow_bits = (uint32_t)bits}.narrow
                                       : (number){.wide_bits = bits}.wide;
}

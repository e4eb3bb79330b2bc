/* The fields of binary headers, at any alignment. */
#ifndef SPIM_FORMATS_FIELDS_H
#define SPIM_FORMATS_FIELDS_H

#include <math.h>

#include "formats/common/stored.h"

static inline int64_t spim_signed_at(const void *bytes, int size, bool big_endian)
{
    const uint64_t sign = (uint64_t)1 << (8 * size - 1);
    return (int64_t)((spim_number_at(bytes, size, big_endian) ^ sign) - sign);
}

/* Of 4 or 8 bytes. */
static inline double spim_real_at(const void *bytes, int size, bool big_endian)
{
    const union {
        uint64_t bits;
        double real;
    } wide = {spim_number_at(bytes, size, big_endian)};
    const union {
        uint32_t bits;
        float real;
    } narrow = {(uint32_t)wide.bits};
    return size == 4 ? narrow.real : wide.real;
}

/* The decimal that a float stands for: 0.3 and not 0.30000001. */
static inline double spim_as_written(double number)
{
    return isfinite(number) ? spim_round_to_digits(number, 7) : 0;
}

/* These are little-endian. */
static inline uint64_t spim_u16_at(const void *bytes)
{
    return spim_number_at(bytes, 2, false);
}

static inline uint64_t spim_u32_at(const void *bytes)
{
    return spim_number_at(bytes, 4, false);
}

static inline uint64_t spim_u64_at(const void *bytes)
{
    return spim_number_at(bytes, 8, false);
}

static inline int32_t spim_i32_at(const void *bytes)
{
    return (int32_t)spim_signed_at(bytes, 4, false);
}

#endif

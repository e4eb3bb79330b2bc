#include "source/dtype.h"

#include <float.h>
#include <math.h>

/* name in the enum, NumPy's name, C type, whether it is a float */
#define DTYPES(X)                        \
    X(BOOL, "bool", uint8_t, false)      \
    X(UINT8, "uint8", uint8_t, false)    \
    X(INT8, "int8", int8_t, false)       \
    X(UINT16, "uint16", uint16_t, false) \
    X(INT16, "int16", int16_t, false)    \
    X(UINT32, "uint32", uint32_t, false) \
    X(INT32, "int32", int32_t, false)    \
    X(FLOAT32, "float32", float, true)   \
    X(FLOAT64, "float64", double, true)

#define DEFINE_ROWS(id, name, type, is_float)                                                    \
    SPIM_WIDE_LOOP static void id##_to_float(const void *row, float *floats, int64_t count)      \
    {                                                                                            \
        for (int64_t i = 0; i < count; i++) {                                                    \
            float value = (float)((const type *)row)[i];                                         \
            floats[i] = !(is_float) || fabsf(value) <= FLT_MAX ? value : NAN;                    \
        }                                                                                        \
    }                                                                                            \
    SPIM_WIDE_LOOP static void id##_to_double(const void *row, double *doubles, int64_t count)   \
    {                                                                                            \
        for (int64_t i = 0; i < count; i++) doubles[i] = ((const type *)row)[i];                 \
    }                                                                                            \
    SPIM_WIDE_LOOP static void id##_mix(const void *const rows[4], const double shares[4],       \
                                        double *restrict mixed, int64_t count)                   \
    {                                                                                            \
        const type *a = rows[0], *b = rows[1], *c = rows[2], *d = rows[3];                       \
        for (int64_t i = 0; i < count; i++)                                                      \
            mixed[i] =                                                                           \
                (shares[0] * a[i] + shares[1] * b[i]) + (shares[2] * c[i] + shares[3] * d[i]);   \
    }                                                                                            \
    SPIM_WIDE_LOOP static void id##_from_double(const double *doubles, void *row, int64_t count) \
    {                                                                                            \
        for (int64_t i = 0; i < count; i++)                                                      \
            ((type *)row)[i] = (type)((is_float) ? doubles[i] : floor(doubles[i] + 0.5));        \
    }
DTYPES(DEFINE_ROWS)

#define TABLE_ROW(id, name, type, is_float) \
    [SPIM_DTYPE_##                          \
        id] = {name, sizeof(type), id##_to_float, id##_to_double, id##_mix, id##_from_double},

static const struct {
    const char *name;
    size_t size;
    void (*to_float)(const void *row, float *floats, int64_t count);
    void (*to_double)(const void *row, double *doubles, int64_t count);
    void (*mix)(const void *const rows[4], const double shares[4], double *mixed, int64_t count);
    void (*from_double)(const double *doubles, void *row, int64_t count);
} dtypes[] = {DTYPES(TABLE_ROW)};

const char *spim_dtype_name(spim_dtype dtype)
{
    return (unsigned)dtype < SPIM_COUNT(dtypes) ? dtypes[dtype].name : NULL;
}

size_t spim_dtype_size(spim_dtype dtype)
{
    return (unsigned)dtype < SPIM_COUNT(dtypes) ? dtypes[dtype].size : 0;
}

void spim_row_to_float(spim_dtype dtype, const void *row, float *floats, int64_t count)
{
    dtypes[dtype].to_float(row, floats, count);
}

void spim_row_to_double(spim_dtype dtype, const void *row, double *doubles, int64_t count)
{
    dtypes[dtype].to_double(row, doubles, count);
}

void spim_rows_mix(spim_dtype dtype, const void *const rows[4], const double shares[4],
                   double *mixed, int64_t count)
{
    dtypes[dtype].mix(rows, shares, mixed, count);
}

void spim_row_from_double(spim_dtype dtype, const double *doubles, void *row, int64_t count)
{
    dtypes[dtype].from_double(doubles, row, count);
}

SPIM_WIDE_LOOP static void swap_bytes(void *row, size_t voxel_bytes, int64_t count)
{
    uint16_t *twos = row;
    uint32_t *fours = row;
    uint64_t *eights = row;
    if (voxel_bytes == 2)
        for (int64_t i = 0; i < count; i++) twos[i] = __builtin_bswap16(twos[i]);
    if (voxel_bytes == 4)
        for (int64_t i = 0; i < count; i++) fours[i] = __builtin_bswap32(fours[i]);
    if (voxel_bytes == 8)
        for (int64_t i = 0; i < count; i++) eights[i] = __builtin_bswap64(eights[i]);
}

void spim_row_swap_bytes(void *row, size_t voxel_bytes, int64_t count)
{
    swap_bytes(row, voxel_bytes, count); /* a cloned function must be static to stay hidden */
}

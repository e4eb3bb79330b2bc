/* Voxels of any type as `reals`: floats, or with WIDE, doubles, which hold every type exactly. */
#include "filter_lanes.cl"

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define DOUBLE double
#else
#define DOUBLE float /* never used: the host converts doubles for such a device */
#endif

#if WIDE
#define REAL double
#define ROUNDER 0x1.8p52
#define CONDITION(truths) TO(long, truths) /* what chooses between reals is as wide as they are */
#else
#define REAL float
#define ROUNDER 0x1.8p23f
#define CONDITION(truths) (truths)
#endif
typedef VECTOR(REAL) reals;

DEFINE_ACCESS(uchar)
DEFINE_ACCESS(char)
DEFINE_ACCESS(ushort)
DEFINE_ACCESS(short)
DEFINE_ACCESS(uint)
DEFINE_ACCESS(int)
DEFINE_ACCESS(float)
#ifdef cl_khr_fp64
DEFINE_ACCESS(double)
#endif

INLINE reals load_reals(row_t row, int x)
{
    return GLUE(load_, REAL)(row, x);
}
INLINE reals gather_reals(row_t row, ints x)
{
    return GLUE(gather_, REAL)(row, x);
}
INLINE void store_reals(global uchar *row, int x, int stop, reals value)
{
    GLUE(store_, REAL)(row, x, stop, value);
}

#define FETCH_ANY(fetch)                                                \
    switch (type) {                                                     \
    case FLOAT32: return TO(REAL, GLUE(fetch, float)(row, x));          \
    case UINT16: return TO(REAL, TO(int, GLUE(fetch, ushort)(row, x))); \
    case INT16: return TO(REAL, TO(int, GLUE(fetch, short)(row, x)));   \
    case INT8: return TO(REAL, TO(int, GLUE(fetch, char)(row, x)));     \
    case UINT32: return TO(REAL, GLUE(fetch, uint)(row, x));            \
    case INT32: return TO(REAL, GLUE(fetch, int)(row, x));              \
    case FLOAT64: return TO(REAL, GLUE(fetch, DOUBLE)(row, x));         \
    default: return TO(REAL, TO(int, GLUE(fetch, uchar)(row, x)));      \
    }

INLINE reals load_any(row_t row, int x, int type)
{
    FETCH_ANY(load_);
}
INLINE reals gather_any(row_t row, ints x, int type)
{
    FETCH_ANY(gather_);
}

#define IS_FINITE(value) ((value) - (value) == 0)

/* To the nearest whole number, ties to the even one. NaN becomes 0. */
INLINE reals saturated(reals value, REAL low, REAL high)
{
    value = value == value ? value : 0;
    value = value > low ? value : low;
    return ((value < high ? value : high) + ROUNDER) - ROUNDER;
}

/* Types of more than 16 bits, other than float, need WIDE. */
INLINE void store_any(global uchar *row, int x, int stop, int type, reals value)
{
    if (type == FLOAT32) {
        store_float(row, x, stop, TO(float, value));
    } else if (type <= INT8) {
        value = saturated(value, type == INT8 ? -128 : 0,
                          type == INT8   ? 127
                          : type == BOOL ? 1
                                         : 255);
        store_uchar(row, x, stop, TO(uchar, TO(int, value)));
    } else if (type <= INT16) {
        value = saturated(value, type == INT16 ? -32768 : 0, type == INT16 ? 32767 : 65535);
        store_ushort(row, x, stop, TO(ushort, TO(int, value)));
    }
#if WIDE
    if (type == UINT32) store_uint(row, x, stop, TO(uint, saturated(value, 0, UINT_MAX)));
    if (type == INT32) store_int(row, x, stop, TO(int, saturated(value, INT_MIN, INT_MAX)));
    if (type == FLOAT64) store_double(row, x, stop, value);
#endif
}

/* Filters that pick or move voxels. They work on keys, unsigned numbers in the voxels' order, so
 * one program serves all types of KEY_BYTES bytes, exactly. A minimum is a maximum of reversed
 * keys. */
#include "filter_lanes.cl"

#if KEY_BYTES == 1
#define STORED uchar
#elif KEY_BYTES == 2
#define STORED ushort
#elif KEY_BYTES == 4
#define STORED uint
#else
#define STORED ulong
#endif

/* What a register holds. */
#if KEY_BYTES == 8
#define KEY ulong
#define SIGNED_KEY long
#elif KEY_BYTES == 4 || LANE_STEP > 1
#define KEY uint
#define SIGNED_KEY int
#else
#define KEY ushort
#define SIGNED_KEY short
#endif

#define EXPANDED(macro, argument) macro(argument)
EXPANDED(DEFINE_ACCESS, STORED)
typedef VECTOR(KEY) cells;
#define CELL_TYPE 0 /* keys are read alike, whatever their type */
#define TOP_KEY ((KEY)(STORED)-1)

INLINE cells load_cells(row_t row, int x)
{
    return TO(KEY, GLUE(load_, STORED)(row, x));
}
INLINE cells read_cells(row_t row, int x, int type)
{
    return load_cells(row, x);
}
INLINE cells gather_cells(row_t row, ints x, int type)
{
    return TO(KEY, GLUE(gather_, STORED)(row, x));
}

INLINE void store_cells(global uchar *row, int x, int stop, cells value)
{
    GLUE(store_, STORED)(row, x, stop, TO(STORED, value));
}

INLINE cells where(ints first, cells a, cells b)
{
    return TO(SIGNED_KEY, first) ? a : b;
}
INLINE cells fill_of(const filter_frame *frame)
{
    return (cells)((KEY)frame->fill);
}

#if LANE_STEP == 1
INLINE cells larger(cells a, cells b)
{
    return a > b ? a : b;
}
INLINE cells smaller(cells a, cells b)
{
    return a < b ? a : b;
}
#else
INLINE cells larger(cells a, cells b)
{
    return max(a, b);
}
INLINE cells smaller(cells a, cells b)
{
    return min(a, b);
}
#endif

/* Negative floats count down as their bits count up. */
INLINE cells straightened(const filter_frame *frame, cells bits)
{
    if (KEY_BYTES < 4) return bits;
    return bits ^ (AS(KEY, AS(SIGNED_KEY, bits) < (SIGNED_KEY)0) & (KEY)frame->code.magnitude);
}

INLINE cells enter(const filter_frame *frame, cells bits)
{
    cells key = straightened(frame, bits) ^ (KEY)frame->code.flip;
    if (KEY_BYTES < 4) return key;
    return (bits & (KEY)frame->code.magnitude) > (KEY)frame->code.largest
               ? (cells)((KEY)frame->code.gap)
               : key;
}

/* Both the lowest and the highest key of a float come back as NaN. */
INLINE cells leave(const filter_frame *frame, cells key)
{
    return straightened(frame, key ^ (KEY)frame->code.flip);
}

INLINE cells pivot_of(cells value)
{
    return 0;
}
INLINE cells share(cells value, cells pivot)
{
    return value;
}
INLINE cells joined(cells a, cells b)
{
    return larger(a, b);
}
INLINE cells repeated(cells all, int times)
{
    return all;
}
INLINE cells outcome(cells all, cells pivot, int count)
{
    return all;
}

#include "filter_passes.cl"

#include "filter_median.cl"
#include "filter_places.cl"
#include "filter_rank.cl"

#include "filter_count.cl"
#include "filter_move.cl"
#include "filter_padding.cl"

/* Filters that compute, in floats, or with WIDE in doubles. Each sums differences from a pivot near
 * the window's values, so a camera's offset costs no digits, and a flat region stays exactly flat.
 */
#include "filter_voxels.cl"

typedef reals cells;
#define CELL_TYPE (sizeof(REAL) == 8 ? FLOAT64 : FLOAT32)

INLINE cells load_cells(row_t row, int x)
{
    return load_reals(row, x);
}
INLINE cells read_cells(row_t row, int x, int type)
{
    return load_any(row, x, type);
}
INLINE cells gather_cells(row_t row, ints x, int type)
{
    return gather_any(row, x, type);
}
INLINE void store_cells(global uchar *row, int x, int stop, cells value)
{
    store_reals(row, x, stop, value);
}

INLINE cells where(ints first, cells a, cells b)
{
    return CONDITION(first) ? a : b;
}
#if WIDE
INLINE cells fill_of(const filter_frame *frame)
{
    return as_double(frame->fill);
}
#else
INLINE cells fill_of(const filter_frame *frame)
{
    return as_float((uint)frame->fill);
}
#endif
INLINE cells enter(const filter_frame *frame, cells value)
{
    return value;
}
INLINE cells leave(const filter_frame *frame, cells value)
{
    return value;
}

INLINE cells pivot_of(cells value)
{
    return IS_FINITE(value) ? value : 0;
}
INLINE cells share(cells value, cells pivot)
{
    return value - pivot;
}
INLINE cells joined(cells a, cells b)
{
    return a + b;
}
INLINE cells repeated(cells all, int times)
{
    return all * (REAL)times;
}
INLINE cells outcome(cells all, cells pivot, int count)
{
    return pivot + all / (REAL)count;
}

#include "filter_passes.cl"

#include "filter_blocks.cl"
#include "filter_line.cl"
#include "filter_places.cl"
#include "filter_sample.cl"
#include "filter_window.cl"

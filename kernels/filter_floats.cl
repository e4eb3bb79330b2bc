/* Filters that compute, in single precision. Each sums differences from a pivot near the window's
 * values, so a camera's offset costs no digits, and a flat region stays exactly flat. */
#include "filter_voxels.cl"

typedef reals cells;

INLINE cells load_cells(row_t row, int x) { return load_float(row, x); }
INLINE cells read_cells(row_t row, int x, int type) { return load_any(row, x, type); }
INLINE cells gather_cells(row_t row, ints x, int type) { return gather_any(row, x, type); }
INLINE void store_cells(global uchar *row, int x, int stop, cells value)
{
    store_float(row, x, stop, value);
}

INLINE cells where(ints first, cells a, cells b) { return first ? a : b; }
INLINE cells fill_of(const filter_frame *frame) { return as_float((uint)frame->fill); }
INLINE cells enter(const filter_frame *frame, cells value) { return value; }
INLINE cells leave(const filter_frame *frame, cells value) { return value; }

INLINE cells pivot_of(cells value) { return IS_FINITE(value) ? value : 0; }
INLINE cells share(cells value, cells pivot) { return value - pivot; }
INLINE cells joined(cells a, cells b) { return a + b; }
INLINE cells repeated(cells all, int times) { return all * (float)times; }
INLINE cells outcome(cells all, cells pivot, int count) { return pivot + all / (float)count; }

#include "filter_passes.cl"

#include "filter_places.cl"
#include "filter_sample.cl"
#include "filter_window.cl"

/* Correlates along x or y with 2 radius + 1 weights. The table holds those from the middle on, and
 * the ones before are `parity` times theirs. `gain` is their sum, or that less 1 for the change. */
kernel void line(FILTER_ARGUMENTS, int is_along_x, int radius, float parity, float gain)
{
    TAKE_ROW(y, z);
    global const float *weights = TABLE(float);
    row_t row = ROW(in, y, z);
    long pitch = is_along_x ? sizeof(float) : frame.in.row;
    bool folds = frame.border != BORDER_NONE && (y < radius || y + radius >= frame.size.y);
    EACH_SPAN(x)
    {
        cells centre = load_cells(row, x), pivot = pivot_of(centre);
        cells sum = weights[0] * (centre - pivot);
        if (folds) {
            for (int i = radius; i > 0; i--) {
                cells before = span_of(&frame, row_at(&frame, ROW(in, 0, z), y - i), x);
                cells after = span_of(&frame, row_at(&frame, ROW(in, 0, z), y + i), x);
                sum += weights[i] * ((after - pivot) + parity * (before - pivot));
            }
        } else {
#pragma unroll 4
            for (int i = radius; i > 0; i--) {
                cells before = load_cells(row - i * pitch, x),
                      after = load_cells(row + i * pitch, x);
                sum += weights[i] * ((after - pivot) + parity * (before - pivot));
            }
        }
        store_cells(ROW(out, y, z), x, frame.stop.x, gain * pivot + sum);
    }
}

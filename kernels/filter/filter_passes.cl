/* Padding, and box filters along one axis, written once for maxima of keys and means of floats.
 *
 * The including file says what `cells` are, and how to read, load and store them. `enter` makes
 * voxels cells, and `leave` undoes that. A window is summed up by `joined`, from the `share` of
 * each cell: for a mean, its difference from a pivot inside the window, which keeps an offset from
 * costing digits. `outcome` gives the result. */

/* Copies a box that may reach beyond the volume. */
kernel void pad(FILTER_ARGUMENTS)
{
    TAKE_ROW(y, z);
    int4 size = frame.size;
    int border = frame.border;
    row_t from = ROW(in, folded(y, size.y, border), folded(z, size.z, border));
    bool row_is_outside = is_outside(y, size.y, border) || is_outside(z, size.z, border);
    EACH_SPAN(x)
    {
        cells value;
        if (row_is_outside) {
            value = fill_of(&frame);
        } else if (x >= 0 && (x + LAST_LANE < size.x || frame.stop.x <= size.x)) {
            value = read_cells(from, x, frame.in_type);
        } else {
            LANES_OF(int) columns;
            EACH_LANE(i)
            columns.at[i] = folded(min(x + i * LANE_STEP, frame.stop.x - 1), size.x, border);
            value = gather_cells(from, columns.lanes, frame.in_type);
            if (border == BORDER_CONSTANT)
                value = where(is_within(lane_columns(x), size.x), value, fill_of(&frame));
        }
        store_cells(ROW(out, y, z), x, frame.stop.x, enter(&frame, value));
    }
}

/* Along x: `count` cells of `in` that lie `stride` apart and each stand for that many, and then
 * `rest` neighbouring cells of `other`. Two passes of about sqrt(n) cells make a window of n. */
kernel void comb(FILTER_ARGUMENTS, int count, int stride, int rest)
{
    TAKE_ROW(y, z);
    row_t teeth = ROW(in, y, z), singles = ROW(other, y, z);
    EACH_SPAN(x)
    {
        cells first = load_cells(teeth, x), pivot = pivot_of(first), all = share(first, pivot);
#pragma unroll 4
        for (int i = 1; i < count; i++)
            all = joined(all, share(load_cells(teeth, x + i * stride), pivot));
        all = repeated(all, stride);
        for (int i = 0; i < rest; i++)
            all = joined(all, share(load_cells(singles, x + count * stride + i), pivot));
        store_cells(ROW(out, y, z), x, frame.stop.x,
                    leave(&frame, outcome(all, pivot, count * stride + rest)));
    }
}

/* A CPU takes this many spans down the rows together, so that it reads long stretches. */
#define STRIP (LANE_STEP == 1 ? 32 : 1)
#define EACH_STRIP_SPAN(i, x) \
    for (int i = 0, x = strip; i < STRIP && x < frame.stop.x; i++, x += SPAN)

typedef struct {
    row_t row;
    bool is_outside;
} border_row;

INLINE border_row row_at(const filter_frame *frame, row_t plane, int y)
{
    border_row found = {plane + folded(y, frame->size.y, frame->border) * frame->in.row,
                        is_outside(y, frame->size.y, frame->border)};
    return found;
}

INLINE cells span_of(const filter_frame *frame, border_row from, int x)
{
    cells value = load_cells(from.row, x);
    return enter(frame, from.is_outside ? fill_of(frame) : value);
}

/* What this item has stored. Past the row's end, others may be writing. */
INLINE cells stored_cells(row_t row, int x, int stop)
{
    if (x + LAST_LANE < stop) return load_cells(row, x);
    return gather_cells(row, lane_columns(x) < stop ? lane_columns(x) : (ints)x, CELL_TYPE);
}

/* Along y, at a cost that does not depend on the width (van Herk; Gil and Werman). An item takes
 * `width` rows, whose windows all hold one pivot row: each is a run up to it and a run from it. */
kernel void running(FILTER_ARGUMENTS, int width, int before)
{
    int top = (frame.first.y / width + (int)get_global_id(1)) * width;
    int first = max(top, frame.first.y), stop = min(top + width, frame.stop.y);
    int z = frame.first.z + (int)get_global_id(2);
    if (first >= stop) return;
    row_t plane = ROW(in, 0, z);

    EACH_STRIP(strip, STRIP)
    {
        cells pivots[STRIP], runs[STRIP];
        border_row middle = row_at(&frame, plane, top + width - 1 - before);
        EACH_STRIP_SPAN(i, x)
        {
            pivots[i] = pivot_of(span_of(&frame, middle, x));
            runs[i] = 0;
        }
#pragma unroll 2
        for (int y = top + width - 1; y >= first; y--) {
            border_row from = row_at(&frame, plane, y - before);
            EACH_STRIP_SPAN(i, x)
            {
                runs[i] = joined(runs[i], share(span_of(&frame, from, x), pivots[i]));
                if (y < stop) store_cells(ROW(out, y, z), x, frame.stop.x, runs[i]);
            }
        }
        EACH_STRIP_SPAN(i, x) runs[i] = 0;
#pragma unroll 2
        for (int y = top; y < stop; y++) {
            border_row from = row_at(&frame, plane, y + width - 1 - before);
            EACH_STRIP_SPAN(i, x)
            {
                if (y > top) runs[i] = joined(runs[i], share(span_of(&frame, from, x), pivots[i]));
                if (y < first) continue;
                cells all = joined(runs[i], stored_cells(ROW(out, y, z), x, frame.stop.x));
                store_cells(ROW(out, y, z), x, frame.stop.x,
                            leave(&frame, outcome(all, pivots[i], width)));
            }
        }
    }
}

/* The medians of 3 x 3 and of 3 x 3 x 3 keys, by sorting networks. `in` is padded. */

INLINE void order(cells *keys, int low, int high)
{
    cells least = smaller(keys[low], keys[high]);
    keys[high] = larger(keys[low], keys[high]);
    keys[low] = least;
}

/* Three rows of three keys about `middle`, sorted: rows and then columns, and seven steps more. */
INLINE void load_sorted(row_t middle, long pitch, int x, cells keys[9])
{
#pragma unroll
    for (int i = 0; i < 9; i++) keys[i] = load_cells(middle + (i / 3 - 1) * pitch, x + i % 3 - 1);
#pragma unroll
    for (int i = 0; i < 6; i++) {
        int first = i < 3 ? 3 * i : i - 3, step = i < 3 ? 1 : 3;
        order(keys, first, first + step);
        order(keys, first + step, first + 2 * step);
        order(keys, first, first + step);
    }
    order(keys, 1, 3);
    order(keys, 5, 7);
    order(keys, 2, 6);
    order(keys, 4, 6);
    order(keys, 2, 4);
    order(keys, 2, 3);
    order(keys, 5, 6);
}

/* A float's window that holds NaN has the top key in it. */
INLINE cells unless_spoilt(const filter_frame *frame, cells picked, cells top)
{
    if (KEY_BYTES < 4) return picked;
    return (top & (KEY)(frame->code.magnitude ? TOP_KEY : 0)) == TOP_KEY ? top : picked;
}

kernel void median_of_9(FILTER_ARGUMENTS)
{
    TAKE_ROW(y, z);
    EACH_SPAN(x)
    {
        cells keys[9];
        load_sorted(ROW(in, y, z), frame.in.row, x, keys);
        store_cells(ROW(out, y, z), x, frame.stop.x,
                    leave(&frame, unless_spoilt(&frame, keys[4], keys[8])));
    }
}

/* Batcher's merge of two lists of 16, of which these are the last 9 and the first 9. */
INLINE void merge_halves(cells keys[18])
{
    order(keys, 0, 16);
    order(keys, 1, 17);
#pragma unroll
    for (int stage = 3; stage >= 0; stage--)
#pragma unroll
        for (int i = 0; i < 18; i++)
            if ((i + 7) >> stage & 1 && i + (1 << stage) < 18) order(keys, i, i + (1 << stage));
}

/* The 14th smallest of two sorted lists. Only the middle ten of the long one can be it. */
INLINE cells median_of(const filter_frame *frame, const cells pair[18], const cells third[9])
{
    cells median = pair[13];
#pragma unroll
    for (int i = 0; i < 9; i++) median = smaller(median, larger(third[i], pair[12 - i]));
    return leave(frame, unless_spoilt(frame, median, larger(pair[17], third[8])));
}

/* An item goes down `rows` rows. Each 3 x 3 slice across them is sorted once for three windows,
 * and each second pair of slices is merged once for two. */
kernel void median_of_27(FILTER_ARGUMENTS, int rows)
{
    int first = frame.first.y + rows * (int)get_global_id(1),
        stop = min(first + rows, frame.stop.y);
    int z = frame.first.z + (int)get_global_id(2);
    if (first >= stop) return;
    EACH_SPAN(x)
    {
        cells above[9], middle[9], pair[18];
        load_sorted(ROW(in, first - 1, z), frame.in.plane, x, above);
        load_sorted(ROW(in, first, z), frame.in.plane, x, middle);
        for (int y = first; y < stop; y += 2) {
            cells below[9];
            load_sorted(ROW(in, y + 1, z), frame.in.plane, x, below);
#pragma unroll
            for (int i = 0; i < 9; i++) {
                pair[i] = middle[i];
                pair[9 + i] = below[i];
            }
            merge_halves(pair);
            store_cells(ROW(out, y, z), x, frame.stop.x, median_of(&frame, pair, above));
            if (y + 1 == stop) break;

            load_sorted(ROW(in, y + 2, z), frame.in.plane, x, middle);
            store_cells(ROW(out, y + 1, z), x, frame.stop.x, median_of(&frame, pair, middle));
#pragma unroll
            for (int i = 0; i < 9; i++) above[i] = below[i];
        }
    }
}

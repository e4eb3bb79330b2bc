/* Order statistics of the keys in any window. `in` is padded, and the table lists the cells. */

typedef struct {
    row_t row;
    global const window_tap *taps;
    int x, count;
} window;

INLINE cells cell_of(window all, int i)
{
    return load_cells(all.row, all.x + all.taps[i].offset);
}

kernel void largest(FILTER_ARGUMENTS, int count)
{
    TAKE_ROW(y, z);
    EACH_SPAN(x)
    {
        window all = {ROW(in, y, z), TABLE(window_tap), x, count};
        cells top = 0;
#pragma unroll 4
        for (int i = 0; i < count; i++) top = larger(top, cell_of(all, i));
        store_cells(ROW(out, y, z), x, frame.stop.x, leave(&frame, top));
    }
}

typedef struct {
    cells low, high;
} key_range;

INLINE key_range range_of(window all)
{
    key_range range = {(cells)TOP_KEY, (cells)0};
#pragma unroll 4
    for (int i = 0; i < all.count; i++) {
        range.low = smaller(range.low, cell_of(all, i));
        range.high = larger(range.high, cell_of(all, i));
    }
    return range;
}

/* How many keys are at most `limit`. `gap` gets the keys next to it: with wide keys, which lie far
 * apart, those of the window. */
INLINE ints count_up_to(window all, cells limit, key_range *gap)
{
    enum { MOST_AT_ONCE = 32767 };
    ints total = 0;
    gap->low = KEY_BYTES < 4 ? limit : (cells)0;
    gap->high = KEY_BYTES < 4 ? limit + (KEY)1 : (cells)TOP_KEY;
    for (int start = 0; start < all.count; start += MOST_AT_ONCE) {
        VECTOR(SIGNED_KEY) found = 0;
        int stop = min(start + MOST_AT_ONCE, all.count);
#pragma unroll 4
        for (int i = start; i < stop; i++) {
            cells key = cell_of(all, i);
            VECTOR(SIGNED_KEY) is_within_limit = key <= limit;
            found -= is_within_limit;
            if (KEY_BYTES < 4) continue;
            gap->low = larger(gap->low, key & AS(KEY, is_within_limit));
            gap->high = smaller(gap->high, key | AS(KEY, is_within_limit));
        }
        total += TO(int, found);
    }
    return total;
}

/* Bisects the window's own range, so calm regions take few rounds. */
INLINE cells key_at_rank(window all, key_range range, ints rank, int stop)
{
    while (any(TO(int, range.low < range.high) & (lane_columns(all.x) < stop))) {
        key_range gap;
        ints is_above = count_up_to(all, range.low + ((range.high - range.low) >> 1), &gap) <= rank;
        range.low = where(is_above, gap.high, range.low);
        range.high = where(is_above, range.high, gap.low);
    }
    return range.high;
}

kernel void ranked(FILTER_ARGUMENTS, int count, int rank)
{
    TAKE_ROW(y, z);
    EACH_SPAN(x)
    {
        window all = {ROW(in, y, z), TABLE(window_tap), x, count};
        key_range range = range_of(all);
        cells key = key_at_rank(all, range, rank, frame.stop.x);
        store_cells(ROW(out, y, z), x, frame.stop.x,
                    leave(&frame, unless_spoilt(&frame, key, range.high)));
    }
}

#if KEY_BYTES == 4
/* NumPy's median or nanmedian of floats: of an even number, the mean of the middle two. */
kernel void middle(FILTER_ARGUMENTS, int count, int skips_gaps)
{
    TAKE_ROW(y, z);
    EACH_SPAN(x)
    {
        window all = {ROW(in, y, z), TABLE(window_tap), x, count};
        key_range range = range_of(all), gap;
        ints valid = count_up_to(all, TOP_KEY - 1, &gap);
        range.high = larger(gap.low, range.low);
        cells lower = key_at_rank(all, range, (valid - 1) >> 1, frame.stop.x);
        cells upper = where(count_up_to(all, lower, &gap) > valid >> 1, lower, gap.high);

        VECTOR(float) a = AS(float, leave(&frame, lower)), b = AS(float, leave(&frame, upper));
        VECTOR(float) mean = lower == upper ? a : 0.5f * a + 0.5f * b;
        mean = valid >= (skips_gaps ? 1 : count) ? mean : NAN;
        store_cells(ROW(out, y, z), x, frame.stop.x, AS(uint, mean));
    }
}
#endif

/* Sums over any window. `in` is padded, and the table lists the cells. */

/* Adds `term` to `sum` for each cell, whose `value` and `weight` it may use. Partial sums keep the
 * rounding of a large window small. */
#define SUM_OVER_WINDOW(sum, term)                                   \
    for (int start = 0; start < count; start += 64) {                \
        cells part = 0;                                              \
        int stop = min(start + 64, count);                           \
        _Pragma("unroll 4") for (int i = start; i < stop; i++)       \
        {                                                            \
            window_tap tap = TABLE(window_tap)[i];                   \
            cells value = load_cells(ROW(in, y, z), x + tap.offset); \
            float weight = tap.weight;                               \
            part += (term);                                          \
        }                                                            \
        sum += part;                                                 \
    }

#define FIRST_CELL load_cells(ROW(in, y, z), x + TABLE(window_tap)->offset)

INLINE cells squared(cells value)
{
    return value * value;
}

/* If there is an `other`, a cell's value is the sum of both. That one is small, and laid out alike.
 */
#define FROM_PIVOT                                                                   \
    (frame.other_type ? value - pivot + load_cells(ROW(other, y, z), x + tap.offset) \
                      : value - pivot)

kernel void moments(FILTER_ARGUMENTS, int count, int moment)
{
    TAKE_ROW(y, z);
    EACH_SPAN(x)
    {
        cells pivot = moment == MOMENT_SUM ? 0 : pivot_of(FIRST_CELL), sum = 0, spread = 0;
        SUM_OVER_WINDOW(sum, FROM_PIVOT)
        cells mean = sum / (REAL)count, result = moment == MOMENT_SUM ? sum : pivot + mean;
        if (moment == MOMENT_EXCESS) result = pivot - load_cells(ROW(in, y, z), x) + mean;
        if (moment >= MOMENT_VARIANCE) {
            SUM_OVER_WINDOW(spread, squared(FROM_PIVOT - mean))
            result = spread / (REAL)count;
        }
        store_cells(ROW(out, y, z), x, frame.stop.x, moment == MOMENT_STD ? sqrt(result) : result);
    }
}

/* The mean of the cells that are not NaN: everywhere, or only where the voxel itself is NaN. */
kernel void valid_mean(FILTER_ARGUMENTS, int count, int only_in_gaps)
{
    TAKE_ROW(y, z);
    EACH_SPAN(x)
    {
        cells own = load_cells(ROW(in, y, z), x), result = own;
        if (!only_in_gaps || any(own != own)) {
            cells pivot = pivot_of(FIRST_CELL), sum = 0, valid = 0;
            SUM_OVER_WINDOW(valid, TRUTH(value == value))
            SUM_OVER_WINDOW(sum, value == value ? value - pivot : 0)
            result = pivot + sum / valid;
            if (only_in_gaps) result = own == own ? own : result;
        }
        store_cells(ROW(out, y, z), x, frame.stop.x, result);
    }
}

/* The first cell has the heaviest weight, and `gain` is the sum of all. */
kernel void correlate(FILTER_ARGUMENTS, int count, float gain)
{
    TAKE_ROW(y, z);
    EACH_SPAN(x)
    {
        cells pivot = pivot_of(FIRST_CELL), sum = 0;
        SUM_OVER_WINDOW(sum, weight * (value - pivot))
        store_cells(ROW(out, y, z), x, frame.stop.x, gain * pivot + sum);
    }
}

/* Pearson's r. The weights are the template's, with a mean of 0 and a length of 1. */
kernel void match_template(FILTER_ARGUMENTS, int count)
{
    TAKE_ROW(y, z);
    EACH_SPAN(x)
    {
        cells pivot = pivot_of(FIRST_CELL), mean = 0, spread = 0, product = 0;
        SUM_OVER_WINDOW(mean, value - pivot)
        mean /= (REAL)count;
        SUM_OVER_WINDOW(spread, squared(value - pivot - mean))
        SUM_OVER_WINDOW(product, weight * (value - pivot - mean))
        cells r = spread == 0 ? 0 : product / sqrt(spread);
        store_cells(ROW(out, y, z), x, frame.stop.x, r < -1 ? -1 : r > 1 ? 1 : r);
    }
}

/* The weights are those of distance. `sharpness` is 1 over the sigma of differences in value. */
kernel void bilateral(FILTER_ARGUMENTS, int count, float sharpness)
{
    TAKE_ROW(y, z);
    EACH_SPAN(x)
    {
        cells own = load_cells(ROW(in, y, z), x), sum = 0, weights = 0;
        for (int i = 0; i < count; i++) {
            window_tap tap = TABLE(window_tap)[i];
            cells step = load_cells(ROW(in, y, z), x + tap.offset) - own;
            cells weight = tap.weight * exp(-0.5f * squared(step * sharpness));
            sum += weight * step;
            weights += weight;
        }
        store_cells(ROW(out, y, z), x, frame.stop.x, own + sum / weights);
    }
}

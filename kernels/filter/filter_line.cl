/* Lines of weights, of which Gaussians and derivatives are made. */

/* Correlates along x or y with 2 radius + 1 weights. The table holds those from the middle on, and
 * the ones before are `parity` times theirs. `gain` is their sum, or that less 1 for the change. */
kernel void line(FILTER_ARGUMENTS, int is_along_x, int radius, float parity, float gain)
{
    TAKE_ROW(y, z);
    global const float *weights = TABLE(float);
    row_t row = ROW(in, y, z);
    long pitch = is_along_x ? sizeof(REAL) : frame.in.row;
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

/* Along y, with weights of its own for each row. The table has `count` taps for each, from the row
 * `first` on, and their offsets are rows of `in`. The weights of a row add up to 1. */
kernel void weigh_rows(FILTER_ARGUMENTS, int first, int count)
{
    TAKE_ROW(y, z);
    global const window_tap *taps = TABLE(window_tap) + (y - first) * count;
    EACH_SPAN(x)
    {
        cells pivot = pivot_of(load_cells(ROW(in, taps->offset, z), x)), sum = 0;
        for (int i = 0; i < count; i++)
            if (taps[i].weight != 0)
                sum += taps[i].weight * (load_cells(ROW(in, taps[i].offset, z), x) - pivot);
        store_cells(ROW(out, y, z), x, frame.stop.x, pivot + sum);
    }
}

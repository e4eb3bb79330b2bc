/* Sums over blocks of voxels. */

/* A sum that carries its rounding error along (Kahan), since a block may be a whole axis. */
typedef struct {
    cells sum, lost, count;
} tally;

INLINE void add_to(tally *all, cells term, ints counts)
{
    term = where(counts, term, 0) - all->lost;
    cells sum = all->sum + term;
    all->lost = IS_FINITE(sum) ? (sum - all->sum) - term : 0;
    all->sum = sum;
    all->count += where(counts, 1, 0);
}

/* A moment of each block of `sides`, as far as it lies in the input's tile, and in the mask
 * `other` if there is one. */
kernel void pool_moments(FILTER_ARGUMENTS, int4 sides, int moment)
{
    TAKE_ROW(y, z);
    int4 corner = (int4)(0, y, z, 0) * sides;
    int4 low = max(corner, frame.low), high = min(corner + sides, frame.high);
    EACH_SPAN(x)
    {
        ints left = held_within(lane_columns(x), 0, frame.stop.x - 1) * sides.x;
        cells result = 0;
        for (int pass = 0; pass <= (moment == MOMENT_STD); pass++) {
            tally all = {(cells)0, (cells)0, (cells)0};
            cells room = 0;
            for (int from_z = low.z; from_z < high.z; from_z++)
                for (int from_y = low.y; from_y < high.y; from_y++)
                    for (int i = 0; i < sides.x; i++) {
                        row_t row = ROW(in, from_y, from_z);
                        ints columns = held_within(left + i, frame.low.x, frame.high.x - 1);
                        cells value = sides.x == 1 ? load_any(row, x, frame.in_type)
                                                   : gather_any(row, columns, frame.in_type);
                        ints counts = columns == left + i;
                        if (frame.other_type)
                            counts &=
                                TO(int, gather_uchar(ROW(other, from_y, from_z), columns)) != 0;
                        if (moment == MOMENT_VALID_SHARE) room += where(counts, 1, 0);
                        if (moment == MOMENT_VALID_MEAN || moment == MOMENT_VALID_SHARE)
                            counts &= TO(int, IS_FINITE(value));
                        add_to(&all, pass ? (value - result) * (value - result) : value, counts);
                    }
            result = moment == MOMENT_SUM ? all.sum : all.sum / all.count;
            if (moment == MOMENT_VALID_SHARE) result *= all.count / room;
        }
        store_cells(ROW(out, y, z), x, frame.stop.x, moment == MOMENT_STD ? sqrt(result) : result);
    }
}

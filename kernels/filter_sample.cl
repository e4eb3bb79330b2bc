/* Filters whose output has other voxels than their input: blocks, and samples between voxels. */

/* A sum that carries its rounding error along (Kahan), since a block may be a whole axis. */
typedef struct {
    cells sum, lost, count;
} tally;

INLINE void add_to(tally *all, cells term, ints counts)
{
    term = (counts ? term : 0) - all->lost;
    cells sum = all->sum + term;
    all->lost = IS_FINITE(sum) ? (sum - all->sum) - term : 0;
    all->sum = sum;
    all->count += TRUTH(counts);
}

/* A moment of each block of `sides`, as far as it lies in the input's tile. */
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
            for (int from_z = low.z; from_z < high.z; from_z++)
                for (int from_y = low.y; from_y < high.y; from_y++)
                    for (int i = 0; i < sides.x; i++) {
                        row_t row = ROW(in, from_y, from_z);
                        ints columns = held_within(left + i, frame.low.x, frame.high.x - 1);
                        cells value = sides.x == 1 ? load_any(row, x, frame.in_type)
                                                   : gather_any(row, columns, frame.in_type);
                        ints counts = columns == left + i;
                        if (moment == MOMENT_VALID_MEAN) counts &= IS_FINITE(value);
                        add_to(&all, pass ? (value - result) * (value - result) : value, counts);
                    }
            result = moment == MOMENT_SUM ? all.sum : all.sum / all.count;
        }
        store_cells(ROW(out, y, z), x, frame.stop.x, moment == MOMENT_STD ? sqrt(result) : result);
    }
}

/* A coordinate counted from the first voxel's centre. */
typedef struct {
    ints whole;
    cells part;
} coordinate;

INLINE coordinate from_centres(fixed_point place)
{
    /* A place that misses a centre by a rounding error is on it. */
    place += 0x1000L - 0x80000000L;
    coordinate found = {whole_part(place), TO(float, TO(int, place >> 13) & 0x7FFFF) * 0x1p-19f};
    return found;
}

INLINE coordinate moved_by(coordinate start, cells amount)
{
    cells part = start.part + amount;
    ints steps = TO(int, part);
    steps += TO(float, steps) > part;
    coordinate moved = {start.whole + steps, part - TO(float, steps)};
    return moved;
}

/* A neighbour that has no share passes on no NaN. */
INLINE cells between(cells a, cells b, cells part)
{
    return ((part > 0) & (a != b)) ? a + part * (b - a) : a;
}

INLINE cells within_plane(const filter_frame *frame, row_t corner, coordinate x, coordinate y,
                          ints z)
{
    cells rows[2];
    for (int i = 0; i < 2; i++) {
        cells left = gather_float(corner, tile_offset(frame, 4, x.whole, y.whole + i, z));
        cells right = gather_float(corner, tile_offset(frame, 4, x.whole + 1, y.whole + i, z));
        rows[i] = between(left, right, x.part);
    }
    return between(rows[0], rows[1], y.part);
}

/* Mixes the nearest points of the two planes about each sample. Without a lean that is trilinear.
 */
kernel void interpolate(FILTER_ARGUMENTS, sample_map map)
{
    TAKE_ROW(y, z);
    row_t corner = ROW(in, frame.low.y, frame.low.z) + (long)frame.low.x * sizeof(float);
    EACH_SPAN(x)
    {
        places at = places_of(&frame, &map, x, y, z);
        cells value = fill_of(&frame);
        if (any(at.inside)) {
            coordinate depth = from_centres(at.z);
            cells planes[2];
            for (int i = 0; i < 2; i++) {
                ints plane = held_within(depth.whole + i, 0, frame.size.z - 1);
                cells past = TO(float, depth.whole - plane) + depth.part;
                planes[i] =
                    within_plane(&frame, corner, moved_by(from_centres(at.x), past * map.lean.x),
                                 moved_by(from_centres(at.y), past * map.lean.y), plane);
            }
            value = at.inside ? between(planes[0], planes[1], depth.part) : value;
        }
        store_cells(ROW(out, y, z), x, frame.stop.x, value);
    }
}

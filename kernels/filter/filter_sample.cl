/* Samples between voxels. */

/* A coordinate counted from the first voxel's centre. */
typedef struct {
    ints whole;
    cells part;
} coordinate;

INLINE coordinate from_centres(fixed_point place)
{
    /* A place that misses a centre by a rounding error is on it. */
    place += 0x1000L - 0x80000000L;
    coordinate found = {whole_part(place), TO(REAL, TO(int, place >> 13) & 0x7FFFF) * 0x1p-19f};
    return found;
}

INLINE coordinate moved_by(coordinate start, cells amount)
{
    cells part = start.part + amount;
    ints steps = TO(int, part);
    steps += TO(int, TO(REAL, steps) > part);
    coordinate moved = {start.whole + steps, part - TO(REAL, steps)};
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
        cells left =
            gather_reals(corner, tile_offset(frame, sizeof(REAL), x.whole, y.whole + i, z));
        cells right =
            gather_reals(corner, tile_offset(frame, sizeof(REAL), x.whole + 1, y.whole + i, z));
        rows[i] = between(left, right, x.part);
    }
    return between(rows[0], rows[1], y.part);
}

INLINE ints is_near(fixed_point place, int size)
{
    return is_within(whole_part(place) + 1, size + 2);
}

/* Mixes the nearest points of the two planes about each sample. Without a lean that is trilinear.
 * Samples well beyond the volume are padding, and are not worth the work. */
kernel void interpolate(FILTER_ARGUMENTS, sample_map map)
{
    TAKE_ROW(y, z);
    row_t corner = ROW(in, frame.low.y, frame.low.z) + (long)frame.low.x * sizeof(REAL);
    EACH_SPAN(x)
    {
        places at = places_of(&map, x, y, z);
        cells value = 0;
        if (frame.border != BORDER_CONSTANT ||
            any(is_near(at.x, frame.size.x) & is_near(at.y, frame.size.y) &
                is_near(at.z, frame.size.z))) {
            coordinate depth = from_centres(at.z);
            cells planes[2];
            for (int i = 0; i < 2; i++) {
                ints plane = held_within(depth.whole + i, 0, frame.size.z - 1);
                cells past = TO(REAL, depth.whole - plane) + depth.part;
                planes[i] =
                    within_plane(&frame, corner, moved_by(from_centres(at.x), past * map.lean.x),
                                 moved_by(from_centres(at.y), past * map.lean.y), plane);
            }
            value = between(planes[0], planes[1], depth.part);
        }
        store_cells(ROW(out, y, z), x, frame.stop.x, value);
    }
}

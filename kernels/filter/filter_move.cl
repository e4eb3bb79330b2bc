/* Filters whose output has other voxels than their input, and takes each from one of those. */

/* The largest key of each block of `sides`, as far as it lies in the input's tile. */
kernel void pool_extremes(FILTER_ARGUMENTS, int4 sides)
{
    TAKE_ROW(y, z);
    int4 corner = (int4)(0, y, z, 0) * sides;
    int4 low = max(corner, frame.low), high = min(corner + sides, frame.high);
    EACH_SPAN(x)
    {
        ints left = held_within(lane_columns(x), 0, frame.stop.x - 1) * sides.x;
        cells top = 0;
        for (int from_z = low.z; from_z < high.z; from_z++)
            for (int from_y = low.y; from_y < high.y; from_y++) {
                row_t row = ROW(in, from_y, from_z);
                if (sides.x == 1) top = larger(top, enter(&frame, load_cells(row, x)));
                for (int i = 0; i < sides.x && sides.x > 1; i++) {
                    ints columns = held_within(left + i, frame.low.x, frame.high.x - 1);
                    top = larger(top, enter(&frame, gather_cells(row, columns, 0)));
                }
            }
        store_cells(ROW(out, y, z), x, frame.stop.x, leave(&frame, top));
    }
}

/* Crops with steps, flips and transposes: neighbours along x lie `stride` voxels apart in `in`. */
kernel void move(FILTER_ARGUMENTS, int stride)
{
    TAKE_ROW(y, z);
    row_t from = ROW(in, y, z) + (long)frame.first.x * stride * KEY_BYTES;
    int last = frame.stop.x - frame.first.x - 1;
    EACH_SPAN(x)
    {
        int along = x - frame.first.x;
        cells value =
            stride == 1 ? load_cells(from, along)
                        : gather_cells(from, held_within(lane_columns(along), 0, last) * stride, 0);
        store_cells(ROW(out, y, z), x, frame.stop.x, value);
    }
}

/* The voxel that holds each sample. */
kernel void nearest(FILTER_ARGUMENTS, sample_map map)
{
    TAKE_ROW(y, z);
    row_t corner = ROW(in, frame.low.y, frame.low.z) + (long)frame.low.x * KEY_BYTES;
    EACH_SPAN(x)
    {
        places at = places_of(&map, x, y, z);
        VECTOR(float) past_centre = TO(float, (at.z & 0xFFFFFFFFL) - 0x80000000L);
        ints offsets =
            tile_offset(&frame, KEY_BYTES, whole_part(at.x + TO(long, past_centre *map.lean.x)),
                        whole_part(at.y + TO(long, past_centre *map.lean.y)), whole_part(at.z));
        store_cells(ROW(out, y, z), x, frame.stop.x, gather_cells(corner, offsets, 0));
    }
}

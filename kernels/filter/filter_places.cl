/* Where a span's samples lie in the input, by a sample_map. */

typedef VECTOR(long) fixed_point;

INLINE ints whole_part(fixed_point place)
{
    return TO(int, place >> 32);
}

typedef struct {
    fixed_point x, y, z;
} places;

INLINE places places_of(const sample_map *map, int x, int y, int z)
{
    fixed_point columns = TO(long, lane_columns(x));
    long4 start = y * map->y + z * map->z + map->shift;
    places at = {columns * map->x.x + start.x, columns * map->x.y + start.y,
                 columns * map->x.z + start.z};
    return at;
}

/* The offset of a voxel from the first of the input's tile, or of the tile's nearest voxel. */
INLINE ints tile_offset(const filter_frame *frame, int voxel_bytes, ints x, ints y, ints z)
{
    int4 last = frame->high - frame->low - 1;
    return held_within(x - frame->low.x, 0, last.x) +
           held_within(y - frame->low.y, 0, last.y) * (int)(frame->in.row / voxel_bytes) +
           held_within(z - frame->low.z, 0, last.z) * (int)(frame->in.plane / voxel_bytes);
}

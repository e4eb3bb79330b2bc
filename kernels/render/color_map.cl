/* A colour map is MAP_ENTRIES of red, then of green, then of blue. */

#if LANES == 8
#define MAP_ENTRY(entries, at) (real) EACH_LANE(VOXEL_AT, entries, at)
#else
#define MAP_ENTRY(entries, at) (entries)[at]
#endif

INLINE real map_part(global const float *entries, whole at, real share)
{
    real low = MAP_ENTRY(entries, at), high = MAP_ENTRY(entries + 1, at);
    return low + share * (high - low);
}

INLINE vec through_map(global const float *map, real position)
{
    position = within(position, 0.0f, 1.0f) * (MAP_ENTRIES - 1);
    real entry = lesser(round_down(position), MAP_ENTRIES - 2), share = position - entry;
    whole at = to_whole(entry);
    return make_vec(map_part(map, at, share), map_part(map + MAP_ENTRIES, at, share),
                    map_part(map + 2 * MAP_ENTRIES, at, share));
}

/* Voxels of a volume that lies in a buffer. A step along any axis may pass the last voxel, and
 * then has no weight; the buffer has a spare plane and row for that. */

#define VOXELS global const voxel *

#if LONG_INDICES
typedef ulong pitch;
#else
typedef uint pitch;
#endif

/* Neighbours differ in the offset alone, so the lanes' indices are unpacked once for all. */
typedef struct {
    indices at;
    size_t offset;
} cursor;

/* The sum may wrap around on the way, which is harmless. */
INLINE cursor cursor_at(const voxel_layout *layout, whole x, whole y, whole z)
{
    cursor place = {to_indices(x) + to_indices(y) * (pitch)layout->row +
                        to_indices(z) * (pitch)layout->plane - (pitch)layout->skipped,
                    0};
    return place;
}

INLINE cursor recalled(const cursor *stored)
{
    cursor place = {reloaded((const volatile index *)&stored->at), 0};
    return place;
}

INLINE cursor next_row(const voxel_layout *layout, cursor place)
{
    place.offset += layout->row;
    return place;
}

INLINE cursor next_plane(const voxel_layout *layout, cursor place)
{
    place.offset += layout->plane;
    return place;
}

INLINE real fetch(VOXELS voxels, cursor place)
{
    return gather(voxels + place.offset, place.at);
}

INLINE void fetch_pair(VOXELS voxels, cursor place, real *left, real *right)
{
    gather_pair(voxels + place.offset, place.at, left, right);
}

/* Any address is safe. */
INLINE void ask_for(global const voxel *place)
{
#ifdef AVX2_LANES
    __builtin_prefetch((const void *)(size_t)place, 0, 2);
#endif
}

#ifdef AVX2_LANES
#define FETCHES_AHEAD

/* Asks for the rows that the lanes cross between two points in the volume. Without this, a CPU
 * waits for them one after another, which takes as long as all the arithmetic. */
INLINE void fetch_ahead(VOXELS voxels, const voxel_layout *layout, vec from, vec to)
{
    const int most = 10; /* rays that lie further apart share too little */
    int x = 1 - (int)least_lane(-greater(from.x, to.x));
    int y = least_lane(lesser(from.y, to.y)), z = least_lane(lesser(from.z, to.z));
    int rows = min(2 - y - (int)least_lane(-greater(from.y, to.y)), most);
    int planes = min(2 - z - (int)least_lane(0.01f - greater(from.z, to.z)), most);
    voxels += x + y * layout->row + z * layout->plane - layout->skipped;
    for (int k = 0; k < planes; k++)
        for (int j = 0; j < rows; j++) ask_for(voxels + k * layout->plane + j * layout->row);
}
#endif

/* Voxels of a volume that lies in a buffer. A step along x or y may pass the last voxel, and then
 * has no weight; the buffer has a spare row for that. */

#define VOXELS global const voxel *

/* Indices wrap around, which is harmless: the final one lies in the buffer. */
#if LONG_INDICES
typedef long_bits cursor;
typedef ulong pitch;
#define to_cursor to_long_bits
#else
typedef bits cursor;
typedef uint pitch;
#define to_cursor to_bits
#endif

INLINE cursor cursor_at(const voxel_layout *layout, whole x, whole y, whole z)
{
    return to_cursor(x) + to_cursor(y) * (pitch)layout->row + to_cursor(z) * (pitch)layout->plane -
           (pitch)layout->skipped;
}

INLINE cursor next_row(const voxel_layout *layout, cursor at) { return at + (pitch)layout->row; }

INLINE cursor next_plane(const voxel_layout *layout, cursor at, mask needed)
{
    return at + (to_cursor(pick_whole(needed, -1, 0)) & (pitch)layout->plane);
}

INLINE real fetch(VOXELS voxels, cursor at)
{
#if LONG_INDICES
    return GATHER(voxels, at);
#else
    return gather(voxels, at);
#endif
}

INLINE void fetch_pair(VOXELS voxels, cursor at, real *left, real *right)
{
#if LONG_INDICES
    *left = fetch(voxels, at);
    *right = fetch(voxels + 1, at);
#else
    gather_pair(voxels, at, left, right);
#endif
}

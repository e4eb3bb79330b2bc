/* Loads from a buffer of `voxel`, with one index for each lane. The buffer needs one spare entry
 * at its end. Eight plain loads are used, as they beat the gather instruction of AMD's Zen 3. */

#if VOXEL_BYTES == 1
typedef uchar voxel;
#define PAIR_AT(from, index) ((int)as_ushort(vload2(0, (from) + (index))))
#elif VOXEL_BYTES == 2
typedef ushort voxel;
#define PAIR_AT(from, index) as_int(vload2(0, (from) + (index)))
#else
typedef float voxel;
#endif

#define VOXEL_AT(from, index) ((float)(from)[index])

#if LANES == 8
#define EACH_LANE(load, from, at)                                                \
    (load(from, at.s0), load(from, at.s1), load(from, at.s2), load(from, at.s3), \
     load(from, at.s4), load(from, at.s5), load(from, at.s6), load(from, at.s7))
#else
#define EACH_LANE(load, from, at) (load(from, at))
#endif

#if LONG_INDICES
typedef ulong index;
typedef long_bits indices;
#define to_indices to_long_bits
#else
typedef uint index;
typedef bits indices;
#define to_indices to_bits
#endif

/* The same indices, on their way through memory. That is twice as quick as extracting each lane. */
INLINE indices reloaded(const volatile index *lanes)
{
#if LANES == 8
    return (indices)(lanes[0], lanes[1], lanes[2], lanes[3], lanes[4], lanes[5], lanes[6],
                     lanes[7]);
#else
    return *lanes;
#endif
}

INLINE indices unpacked(indices at)
{
    if (LANES == 1) return at;
    volatile indices stored = at;
    return reloaded((const volatile index *)&stored);
}

/* The voxels at `at` and `at + 1`. Small ones come as one word, for half the loads. */
INLINE void gather_pair(global const voxel *from, indices at, real *left, real *right)
{
#if LANES == 8 && VOXEL_BYTES < 4 && defined(__ENDIAN_LITTLE__)
    whole pairs = (whole)EACH_LANE(PAIR_AT, from, at);
    *left = to_real(pairs & (1 << 8 * VOXEL_BYTES) - 1);
    *right = to_real(pairs >> 8 * VOXEL_BYTES & (1 << 8 * VOXEL_BYTES) - 1);
#else
    *left = (real)EACH_LANE(VOXEL_AT, from, at);
    *right = (real)EACH_LANE(VOXEL_AT, from + 1, at);
#endif
}

INLINE real gather(global const voxel *from, indices at)
{
    real left, unused;
    gather_pair(from, at, &left, &unused);
    return left;
}

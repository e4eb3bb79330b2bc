/* Loads from a buffer of `voxel`, with one index for each lane. The buffer needs three spare
 * bytes at its end. */

#if VOXEL_BYTES == 1
typedef uchar voxel;
#elif VOXEL_BYTES == 2
typedef ushort voxel;
#else
typedef float voxel;
#endif

#if LANES == 8
#define GATHER(from, at)                                                                         \
    ((real)((from)[(at).s0], (from)[(at).s1], (from)[(at).s2], (from)[(at).s3], (from)[(at).s4], \
            (from)[(at).s5], (from)[(at).s6], (from)[(at).s7]))
#else
#define GATHER(from, at) ((real)(from)[at])
#endif

#ifdef AVX2_LANES

/* Four bytes from each index on: for 8- and 16-bit data, that brings the next voxel too. */
INLINE whole gather_words(global const voxel *from, bits at)
{
    return __builtin_ia32_gatherd_d256((whole)0, (const int *)(size_t)from, as_int8(at), (whole)-1,
                                       VOXEL_BYTES);
}

#if VOXEL_BYTES == 4
INLINE real gather(global const voxel *from, bits at) { return as_float8(gather_words(from, at)); }
#else
#define GATHERS_PAIRS
#define VOXEL_MASK ((1 << 8 * VOXEL_BYTES) - 1)
INLINE real gather(global const voxel *from, bits at)
{
    return to_real(gather_words(from, at) & VOXEL_MASK);
}
#endif

#else
INLINE real gather(global const voxel *from, bits at) { return GATHER(from, at); }
#endif

/* The voxels at `at` and `at + 1`. */
INLINE void gather_pair(global const voxel *from, bits at, real *left, real *right)
{
#ifdef GATHERS_PAIRS
    whole words = gather_words(from, at);
    *left = to_real(words & VOXEL_MASK);
    *right = to_real(words >> 8 * VOXEL_BYTES & VOXEL_MASK);
#else
    *left = gather(from, at);
    *right = gather(from + 1, at);
#endif
}

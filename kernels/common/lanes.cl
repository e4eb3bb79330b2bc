/* Code is written once for LANES rays or pixels at a time: one on a GPU, eight on a CPU, where
 * the compiler would not vectorise it. A `real` holds one number for each lane.
 *
 * PoCL's floor, any and shuffle are many instructions long, so with AVX2 they and a prefetch use
 * the instructions directly. Without it, all is plain OpenCL C. */

#define INLINE static inline __attribute__((always_inline))
#define FAR 1e30f

#if LANES == 8

#if defined(__AVX2__) && defined(__clang__) && !defined(PLAIN_LANES)
#define AVX2_LANES
#endif

typedef float8 real;
typedef int8 whole;
typedef uint8 bits;
typedef ulong8 long_bits;
#define to_real convert_float8
#define to_whole convert_int8
#define to_bits convert_uint8
#define as_bits as_uint8
#define to_long_bits convert_ulong8
#define load_lanes(from) vload8(0, from)
#define store_lanes(value, to) vstore8(value, 0, to)

/* Both give b where a is NaN. */
INLINE real lesser(real a, real b)
{
    return a < b ? a : b;
}
INLINE real greater(real a, real b)
{
    return a > b ? a : b;
}

#ifdef AVX2_LANES
INLINE bool some(whole chosen)
{
    return __builtin_ia32_movmskps256(as_float8(chosen));
}
INLINE real round_down(real a)
{
    return __builtin_ia32_roundps256(a, 9);
}
INLINE real reordered(real a, whole lanes)
{
    return __builtin_ia32_permvarsf256(a, lanes);
}
#else
INLINE bool some(whole chosen)
{
    return any(chosen);
}
INLINE real round_down(real a)
{
    return floor(a);
}
INLINE real reordered(real a, whole lanes)
{
    return shuffle(a, as_uint8(lanes));
}
#endif

#define EACH_INDEX ((real)(0, 1, 2, 3, 4, 5, 6, 7))

INLINE float least_lane(real a)
{
    a = lesser(a, a.s45670123);
    a = lesser(a, a.s23016745);
    return lesser(a, a.s10325476).s0;
}

/* Rays travel in packets of 4 x 2 neighbours, which mostly need the same voxels. */
INLINE int2 packet_corner(void)
{
    return (int2)(4 * get_global_id(0), 2 * get_global_id(1));
}
#define PACKET_X ((whole)(0, 1, 2, 3, 0, 1, 2, 3))
#define by_packet_row(upper, lower) ((whole)((int4)(upper), (int4)(lower)))

INLINE void store_packet(real value, global float *to, int row)
{
    vstore4(value.lo, 0, to);
    vstore4(value.hi, 0, to + row);
}

#else

typedef float real;
typedef int whole;
typedef uint bits;
typedef ulong long_bits;
#define to_real convert_float
#define to_whole convert_int
#define to_bits convert_uint
#define as_bits as_uint
#define to_long_bits convert_ulong
#define load_lanes(from) (*(from))
#define store_lanes(value, to) (*(to) = (value))

INLINE real lesser(real a, real b)
{
    return fmin(a, b);
}
INLINE real greater(real a, real b)
{
    return fmax(a, b);
}
INLINE bool some(whole chosen)
{
    return chosen;
}
INLINE real round_down(real a)
{
    return floor(a);
}
INLINE float least_lane(real a)
{
    return a;
}

/* Texture units serve four work items at a time, and do it best for 2 x 2 pixels. The 32 that run
 * in step take 4 x 8. */
INLINE int2 packet_corner(void)
{
    int x = get_global_id(0), y = get_global_id(1);
    return (int2)((x & ~6) | (x >> 1 & 2) | (y & 4), (y & ~7) | (x >> 1 & 1) | (y << 1 & 6));
}
#define EACH_INDEX 0.0f
#define PACKET_X 0
#define by_packet_row(upper, lower) (upper)

INLINE void store_packet(real value, global float *to, int row)
{
    *to = value;
}

#endif

/* The result of a comparison. Combine masks with &, | and !. */
typedef whole mask;

INLINE real pick(mask first, real a, real b)
{
    return first ? a : b;
}
INLINE whole pick_whole(mask first, whole a, whole b)
{
    return first ? a : b;
}
/* NaN becomes `low`. */
INLINE real within(real a, real low, real high)
{
    return lesser(greater(a, low), high);
}
INLINE real nearest_whole(real a)
{
    return round_down(a + 0.5f);
}

typedef struct {
    real x, y, z;
} vec;

INLINE vec make_vec(real x, real y, real z)
{
    vec v = {x, y, z};
    return v;
}

INLINE vec spread(float4 v)
{
    return make_vec(v.x, v.y, v.z);
}
INLINE vec scaled(vec v, real by)
{
    return make_vec(v.x * by, v.y * by, v.z * by);
}
INLINE real dot_vec(vec a, vec b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

INLINE vec moved(vec start, real amount, vec by)
{
    return make_vec(start.x + amount * by.x, start.y + amount * by.y, start.z + amount * by.z);
}

INLINE vec pick_vec(mask first, vec a, vec b)
{
    return make_vec(pick(first, a.x, b.x), pick(first, a.y, b.y), pick(first, a.z, b.z));
}

INLINE vec mapped(const float4 *columns, vec v)
{
    vec image = moved(scaled(spread(columns[0]), v.x), v.y, spread(columns[1]));
    return moved(image, v.z, spread(columns[2]));
}

INLINE real largest_part(vec v)
{
    return greater(greater(fabs(v.x), fabs(v.y)), fabs(v.z));
}

/* Safe from overflow and underflow. NaN for the zero vector. */
INLINE vec unit(vec v)
{
    real size = largest_part(v);
    v = make_vec(v.x / size, v.y / size, v.z / size);
    return scaled(v, 1.0f / sqrt(dot_vec(v, v)));
}

/* Where a value lies in a window, from 0 to 1; 0 for NaN. Halves keep the widest windows from
 * overflowing. */
INLINE real windowed(real value, float low, float half_width)
{
    return within((0.5f * value - 0.5f * low) / half_width, 0.0f, 1.0f);
}

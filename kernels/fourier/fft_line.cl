/* The transform of lines in fast memory, in place. The forward one leaves the frequencies in
 * digit-reversed order, and the inverse takes them so; a convolution need not sort them.
 *
 * On a CPU an item transforms LANES lines at once, as vectors. On a GPU a group shares a few lines
 * in local memory, and its items take their butterflies in turn. */
#include "fft_job.h"

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)

#if LANES > 1
typedef float8 lanes;
#define FAST private
#define MEET()
enum { BATCH = 1 };
#else
typedef float lanes;
#define FAST local
/* Passes work in place, and a line that fills up a group loads what another will store. */
#define MEET() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
enum { BATCH = 4 }; /* loads that an item has in flight */
#endif

#define FFT_KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))

typedef struct __attribute__((aligned(8 * LANES))) {
    lanes re, im;
} pair;

typedef struct {
    FAST pair *at;
    global const float2 *twiddles;
    ulong radices;
    int length, bits, worker, workers;
    int number;   /* in its sheet */
    bool is_real; /* false for the lines that fill up the last group, which store nothing */
} line_t;

#define AT(i) line.at[(i) << line.bits]
#define EACH(i, count) for (int i = line.worker; i < (count); i += line.workers)
/* For loading a batch before any of it is used. */
#define EACH_BATCH(first, count) \
    for (int first = line.worker; first < (count); first += BATCH * line.workers)
#define IN_BATCH(b, i, first, count) \
    UNROLLED (b, BATCH)              \
        for (int i = first + b * line.workers, once = i < (count); once; once = 0)

INLINE line_t line_of(FAST pair *scratch, global uchar *memory, fft_pass pass)
{
    const int bits = LANES > 1 ? 0 : pass.line_bits, item = LANES > 1 ? 0 : get_local_id(0);
    const int within = item & ((1 << bits) - 1), number = ((int)get_group_id(0) << bits) + within;
    return (line_t){scratch + within,
                    (global const float2 *)(memory + pass.twiddles),
                    pass.radices,
                    pass.length,
                    bits,
                    item >> bits,
                    GROUP >> bits,
                    min(number, pass.lines - 1),
                    number < pass.lines};
}

INLINE pair plus(pair a, pair b)
{
    return (pair){a.re + b.re, a.im + b.im};
}

INLINE pair minus(pair a, pair b)
{
    return (pair){a.re - b.re, a.im - b.im};
}

INLINE pair scaled(pair a, lanes factor)
{
    return (pair){a.re * factor, a.im * factor};
}

INLINE pair plus_scaled(pair a, pair b, float factor)
{
    return (pair){a.re + b.re * factor, a.im + b.im * factor};
}

INLINE pair times(pair a, lanes re, lanes im)
{
    return (pair){a.re * re - a.im * im, a.re * im + a.im * re};
}

INLINE pair times_minus_i(pair a)
{
    return (pair){a.im, -a.re};
}

INLINE pair conjugate(pair a)
{
    return (pair){a.re, -a.im};
}

/* Between two swaps, a forward transform is an inverse one. */
INLINE pair swapped(pair a)
{
    return (pair){a.im, a.re};
}

INLINE void dft2(pair *a, pair *b)
{
    const pair first = *a;
    *a = plus(first, *b);
    *b = minus(first, *b);
}

INLINE void dft3(pair *a, pair *b, pair *c)
{
    const pair sum = plus(*b, *c), turned = times_minus_i(minus(*b, *c));
    const pair middle = plus_scaled(*a, sum, -0.5f);
    *a = plus(*a, sum);
    *b = plus_scaled(middle, turned, 0.86602540f);
    *c = plus_scaled(middle, turned, -0.86602540f);
}

INLINE void dft4(pair *a, pair *b, pair *c, pair *d)
{
    dft2(a, c);
    dft2(b, d);
    const pair even = *c, odd = times_minus_i(*d);
    *c = minus(*a, *b);
    *a = plus(*a, *b);
    *b = plus(even, odd);
    *d = minus(even, odd);
}

INLINE void dft5(pair *v)
{
    const float cos1 = 0.30901699f, cos2 = -0.80901699f, sin1 = 0.95105652f, sin2 = 0.58778525f;
    dft2(&v[1], &v[4]);
    dft2(&v[2], &v[3]);
    const pair near = plus_scaled(plus_scaled(v[0], v[1], cos1), v[2], cos2);
    const pair far = plus_scaled(plus_scaled(v[0], v[1], cos2), v[2], cos1);
    const pair near_turn = times_minus_i(plus_scaled(scaled(v[4], sin1), v[3], sin2));
    const pair far_turn = times_minus_i(plus_scaled(scaled(v[4], sin2), v[3], -sin1));
    v[0] = plus(v[0], plus(v[1], v[2]));
    v[1] = plus(near, near_turn);
    v[4] = minus(near, near_turn);
    v[2] = plus(far, far_turn);
    v[3] = minus(far, far_turn);
}

INLINE void dft8(pair *v)
{
    pair even[4] = {v[0], v[2], v[4], v[6]}, odd[4] = {v[1], v[3], v[5], v[7]};
    dft4(&even[0], &even[1], &even[2], &even[3]);
    dft4(&odd[0], &odd[1], &odd[2], &odd[3]);
    odd[1] = scaled(plus(odd[1], times_minus_i(odd[1])), M_SQRT1_2_F);
    odd[2] = times_minus_i(odd[2]);
    odd[3] = scaled(minus(times_minus_i(odd[3]), odd[3]), M_SQRT1_2_F);
    UNROLLED (k, 4) {
        v[k] = plus(even[k], odd[k]);
        v[k + 4] = minus(even[k], odd[k]);
    }
}

INLINE void dft9(pair *v)
{
    pair u[9];
    UNROLLED (k, 9) u[k] = v[k % 3 * 3 + k / 3];
    UNROLLED (k, 3) dft3(&u[3 * k], &u[3 * k + 1], &u[3 * k + 2]);
    u[4] = times(u[4], 0.76604444f, -0.64278761f);
    u[5] = times(u[5], 0.17364818f, -0.98480775f);
    u[7] = times(u[7], 0.17364818f, -0.98480775f);
    u[8] = times(u[8], -0.93969262f, -0.34202014f);
    UNROLLED (k, 3) dft3(&u[k], &u[k + 3], &u[k + 6]);
    UNROLLED (k, 9) v[k] = u[k];
}

INLINE void dft(pair *v, int radix)
{
    if (radix == 2) dft2(&v[0], &v[1]);
    if (radix == 3) dft3(&v[0], &v[1], &v[2]);
    if (radix == 4) dft4(&v[0], &v[1], &v[2], &v[3]);
    if (radix == 5) dft5(v);
    if (radix == 8) dft8(v);
    if (radix == 9) dft9(v);
}

INLINE void twiddle(pair *v, int radix, global const float2 *factors, int span)
{
    if (span == 1) return;
    UNROLLED (r, 8)
        if (r + 1 < radix) {
            const float2 factor = factors[r * span];
            v[r + 1] = times(v[r + 1], factor.x, factor.y);
        }
}

/* The butterflies whose elements lie `span` apart. `radix` and `is_inverse` are constants. */
INLINE void butterflies(line_t line, int radix, int span, bool is_inverse)
{
    global const float2 *twiddles = line.twiddles + (line.length - radix * span);
    const float per_span = 1.0f / span;
    EACH (butterfly, line.length / radix) {
        const int block = (int)((butterfly + 0.5f) * per_span), place = butterfly - block * span;
        const int first = block * radix * span + place;
        pair v[9];
        UNROLLED (r, 9)
            if (r < radix) v[r] = AT(first + r * span);
        if (is_inverse) {
            UNROLLED (r, 9)
                if (r < radix) v[r] = swapped(v[r]);
            twiddle(v, radix, twiddles + place, span);
        }
        dft(v, radix);
        if (!is_inverse) twiddle(v, radix, twiddles + place, span);
        UNROLLED (r, 9)
            if (r < radix) AT(first + r * span) = is_inverse ? swapped(v[r]) : v[r];
    }
}

INLINE void stage(line_t line, int radix, int span, bool is_inverse)
{
    switch (radix) {
    case 2: butterflies(line, 2, span, is_inverse); break;
    case 3: butterflies(line, 3, span, is_inverse); break;
    case 4: butterflies(line, 4, span, is_inverse); break;
    case 5: butterflies(line, 5, span, is_inverse); break;
    case 8: butterflies(line, 8, span, is_inverse); break;
    default: butterflies(line, 9, span, is_inverse);
    }
}

/* Both wait for the group, before and after. */

INLINE void forward(line_t line)
{
    MEET();
    int span = line.length;
    for (ulong radices = line.radices; radices; radices >>= 8) {
        span /= (int)(radices & 255);
        stage(line, radices & 255, span, false);
        MEET();
    }
}

/* Leaves out the factor 1 / length. */
INLINE void inverse(line_t line)
{
    MEET();
    int span = 1;
    for (int stages = (71 - (int)clz(line.radices)) / 8; stages > 0; stages--) {
        const int radix = (line.radices >> (8 * stages - 8)) & 255;
        stage(line, radix, span, true);
        span *= radix;
        MEET();
    }
}

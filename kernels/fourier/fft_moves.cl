/* Moving lines between their arrays and fast memory. */
#include "fft_line.cl"

typedef struct {
    global uchar *start;
    long step;
} strand;

INLINE strand strand_of(global uchar *memory, fft_place place, line_t line)
{
    return (strand){
        memory + (place.start + line.number * place.across + (long)get_group_id(1) * place.sheet),
        place.step};
}

INLINE global pair *element(strand of, int i)
{
    return (global pair *)(of.start + i * of.step);
}

/* A CPU does not foresee steps this long, so it is told what the next item will read. */
INLINE void foresee(global const pair *place)
{
#if defined(__AVX2__) && defined(__clang__) && !defined(PLAIN_LANES) && LANES > 1
    __builtin_prefetch((const void *)(size_t)place, 0, 2);
#endif
}

/* Where an element of the array goes. */
INLINE int slot_of(fft_pass pass, int i)
{
    return i < pass.origin ? i - pass.origin + pass.length : i - pass.origin;
}

/* Fills the rest of a line. Its second half comes before element 0, since a transform wraps. */
INLINE void extend(line_t line, fft_pass pass)
{
    MEET();
    const int rest = pass.length - pass.size, period = 2 * pass.size;
    EACH (i, rest) {
        int from = i < rest / 2 ? pass.size + i : rest - 1 - i;
        if (from >= period) from %= period;
        pair value = {0, 0};
        if (pass.border == FFT_MIRRORED) value = AT(min(from, period - 1 - from));
        AT(pass.size - pass.origin + i) = value;
    }
}

INLINE void load(line_t line, fft_pass pass, strand from, int count, bool is_spectrum)
{
    EACH_BATCH (first, count) {
        pair values[BATCH];
        IN_BATCH (b, i, first, count) {
            values[b] = *element(from, i);
            foresee(element(from, i) + 1);
        }
        IN_BATCH (b, i, first, count) AT(is_spectrum ? i : slot_of(pass, i)) = values[b];
    }
}

INLINE void store(line_t line, strand to, int count)
{
    EACH (i, line.is_real ? count : 0) *element(to, i) = AT(i);
}

/* Two real lines are transformed as one complex line. Symmetry tells their spectra apart, and
 * leaves half of each to be stored. */

INLINE void store_halves(line_t line, global uchar *memory, fft_pass pass)
{
    global const int2 *slots = (global const int2 *)(memory + pass.slots);
    const strand to = strand_of(memory, pass.spectrum, line);
    EACH (k, line.is_real ? pass.length / 2 + 1 : 0) {
        const pair rising = scaled(AT(slots[k].x), 0.5f);
        const pair falling = scaled(conjugate(AT(slots[k].y)), 0.5f);
        element(to, k)[0] = plus(rising, falling);
        element(to, k)[1] = times_minus_i(minus(rising, falling));
    }
}

INLINE void load_halves(line_t line, global uchar *memory, fft_pass pass)
{
    global const int2 *slots = (global const int2 *)(memory + pass.slots);
    const strand from = strand_of(memory, pass.spectrum, line);
    const int count = pass.length / 2 + 1;
    EACH_BATCH (first, count) {
        pair of_re[BATCH], of_im[BATCH];
        IN_BATCH (b, k, first, count) {
            of_re[b] = element(from, k)[0];
            of_im[b] = times_minus_i(element(from, k)[1]);
            foresee(element(from, k) + 2);
            foresee(element(from, k) + 3);
        }
        IN_BATCH (b, k, first, count) {
            AT(slots[k].y) = conjugate(plus(of_re[b], of_im[b]));
            AT(slots[k].x) = minus(of_re[b], of_im[b]);
        }
    }
}

/* The passes of a real 3D transform. The first halves the spectrum, along y or z; the second goes
 * along the other; and the third goes along x, multiplies, and turns back at once. */
#include "fft_moves.cl"

FFT_KERNEL void fft_from_real(global uchar *memory, fft_pass pass)
{
    FAST pair scratch[SCRATCH];
    const line_t line = line_of(scratch, memory, pass);
    load(line, pass, strand_of(memory, pass.real, line), pass.size, false);
    extend(line, pass);
    forward(line);
    store_halves(line, memory, pass);
}

FFT_KERNEL void fft_to_real(global uchar *memory, fft_pass pass)
{
    FAST pair scratch[SCRATCH];
    const line_t line = line_of(scratch, memory, pass);
    load_halves(line, memory, pass);
    inverse(line);
    store(line, strand_of(memory, pass.real, line), pass.size);
}

FFT_KERNEL void fft_forward(global uchar *memory, fft_pass pass)
{
    FAST pair scratch[SCRATCH];
    const line_t line = line_of(scratch, memory, pass);
    const strand voxels = strand_of(memory, pass.spectrum, line);
    load(line, pass, voxels, pass.size, false);
    extend(line, pass);
    forward(line);
    store(line, voxels, pass.length);
}

FFT_KERNEL void fft_inverse(global uchar *memory, fft_pass pass)
{
    FAST pair scratch[SCRATCH];
    const line_t line = line_of(scratch, memory, pass);
    const strand voxels = strand_of(memory, pass.spectrum, line);
    load(line, pass, voxels, pass.length, true);
    inverse(line);
    store(line, voxels, pass.size);
}

#if LANES > 1

/* A CPU's lanes run along x in memory, so eight rows are turned to lie across them. */
INLINE void transpose(lanes *v)
{
    lanes u[8];
    UNROLLED (i, 4) {
        const lanes a = v[2 * i], b = v[2 * i + 1];
        u[2 * i] = (lanes)(a.s0, b.s0, a.s1, b.s1, a.s4, b.s4, a.s5, b.s5);
        u[2 * i + 1] = (lanes)(a.s2, b.s2, a.s3, b.s3, a.s6, b.s6, a.s7, b.s7);
    }
    UNROLLED (i, 4) {
        const lanes a = u[i / 2 * 4 + i % 2], b = u[i / 2 * 4 + i % 2 + 2];
        v[2 * i] = (lanes)(a.s01, b.s01, a.s45, b.s45);
        v[2 * i + 1] = (lanes)(a.s23, b.s23, a.s67, b.s67);
    }
    UNROLLED (i, 4) {
        const lanes a = v[i], b = v[i + 4];
        v[i] = (lanes)(a.lo, b.lo);
        v[i + 4] = (lanes)(a.hi, b.hi);
    }
}

INLINE global lanes *in_row(strand rows, fft_pass pass, int row, int x, int part)
{
    return (global lanes *)(rows.start + row * (pass.spectrum.across / 8)) + x / 4 + part;
}

INLINE void load_rows(line_t line, fft_pass pass, strand rows)
{
    for (int x = 0; x < pass.size; x += 8)
        UNROLLED (part, 2) {
            lanes v[8];
            UNROLLED (row, 8) v[row] = *in_row(rows, pass, row, x, part);
            UNROLLED (row, 8)
                if (part) foresee((global pair *)in_row(rows, pass, row + 8, x, 0));
            transpose(v);
            UNROLLED (i, 8)
                if (x + i < pass.size) ((lanes *)&AT(slot_of(pass, x + i)))[part] = v[i];
        }
}

INLINE void store_rows(line_t line, fft_pass pass, strand rows, int width)
{
    for (int x = 0; x < width; x += 8)
        UNROLLED (part, 2) {
            lanes v[8];
            UNROLLED (i, 8) v[i] = x + i < pass.size ? ((lanes *)&AT(x + i))[part] : (lanes)0;
            transpose(v);
            UNROLLED (row, 8) *in_row(rows, pass, row, x, part) = v[row];
        }
}

#else

INLINE void load_rows(line_t line, fft_pass pass, strand rows)
{
    load(line, pass, rows, pass.size, false);
}

INLINE void store_rows(line_t line, fft_pass pass, strand rows, int width)
{
    EACH (x, line.is_real ? width : 0) *element(rows, x) = x < pass.size ? AT(x) : (pair){0, 0};
}

#endif

INLINE pair whitened(pair value, float whitening)
{
    const lanes power = value.re * value.re + value.im * value.im;
    const lanes gain = whitening == 1 ? 1 / sqrt(power) : pow(power, (lanes)(-0.5f * whitening));
    return scaled(value, power > FLT_MIN ? gain : (lanes)0);
}

/* The transfer function lies in the order in which the groups hold it. `scales` are for a
 * spectrum before and after whitening. */
FFT_KERNEL void fft_multiply(global uchar *memory, fft_pass pass, int product, float whitening,
                             float4 scales)
{
    FAST pair scratch[SCRATCH];
    const line_t line = line_of(scratch, memory, pass);
    const strand rows = strand_of(memory, pass.spectrum, line);
    global pair *transfer = (global pair *)(memory + pass.transfer) + (line.at - scratch) +
                            (((long)get_group_id(0) * pass.length) << line.bits);
    load_rows(line, pass, rows);
    extend(line, pass);
    forward(line);
    const float sign = product == FFT_CORRELATE ? -1 : 1;
    EACH (k, product == FFT_KEEP ? pass.length : 0)
        transfer[k << line.bits] = scaled(AT(k), scales.x);
    if (product == FFT_KEEP) return;

    EACH_BATCH (first, pass.length) {
        pair gains[BATCH];
        IN_BATCH (b, k, first, pass.length) gains[b] = transfer[k << line.bits];
        IN_BATCH (b, k, first, pass.length) AT(k) = times(AT(k), gains[b].re, sign * gains[b].im);
    }
    EACH (k, whitening > 0 ? pass.length : 0)
        AT(k) = scaled(whitened(scaled(AT(k), scales.x), whitening), scales.y);
    inverse(line);
    /* Beyond the array's width, what shares a complex line with its last columns must be 0. */
    store_rows(line, pass, rows, (pass.size + 2 * LANES - 1) & -(2 * LANES));
}

/* What a pass of a Fourier transform is told. A pass transforms lines along one axis. They lie side
 * by side in *sheets*, and all its arrays are in one buffer. */
#ifndef SPIM_KERNELS_FFT_JOB_H
#define SPIM_KERNELS_FFT_JOB_H

#include "../common/shared_types.h"

/* What fills a line beyond the array's end. */
enum { FFT_MIRRORED, FFT_ZEROS };

/* What a pass along x does with a line's spectrum. */
enum { FFT_KEEP, FFT_CONVOLVE, FFT_CORRELATE };

/* Element i of a line is at byte start + i * step + line * across + sheet * sheet. */
typedef struct {
    SHARED(long) start, step, across, sheet;
} fft_place;

typedef struct {
    fft_place real, spectrum;
    SHARED(ulong) radices;        /* a byte for each stage, the first lowest */
    SHARED(long) twiddles, slots; /* the tables of this length */
    SHARED(long) transfer;
    SHARED(int) size, length; /* of the array and of its transform */
    SHARED(int) border;       /* FFT_MIRRORED or FFT_ZEROS */
    SHARED(int) origin;       /* with FFT_ZEROS, the element that comes to index 0 */
    SHARED(int) lines;        /* of a sheet */
    SHARED(int) line_bits;    /* a GPU's group takes 2^line_bits of them */
} fft_pass;

#endif

/* Convolving real volumes on the device, by Fourier transforms.
 *
 * The kernels are spimray's own: on a CPU they hold eight lines in vectors, which libraries for
 * GPUs do not, and on any device they join the passes that follow each other along one axis. */
#ifndef SPIM_COMPUTE_FFT_H
#define SPIM_COMPUTE_FFT_H

#include "compute/launch.h"
#include "kernels/fourier/fft_job.h"

/* No axis of a transform is longer, as a line must fit the local memory of any GPU. The rows of a
 * real array have room for a multiple of SPIM_FFT_WIDTH floats. */
enum { SPIM_FFT_LONGEST = 3840, SPIM_FFT_WIDTH = 16 };

/* The smallest length from `least` on that an axis of a transform may have; or beyond the longest,
 * `least` itself. */
int64_t spim_fft_length(int64_t least);

/* The inverse transform of A·conj(B) / |A·conj(B)|^whitening. With 0 that is
 * out[s] = Σ a[p + s]·b[p], with indices that wrap; 1 gives the phase correlation. All three are
 * dense, with x contiguous, and have sides from spim_fft_length. Any thread may call it. */
spim_status spim_fft_correlate(spim_device *device, const int64_t size[3], const float *a,
                               const float *b, float whitening, float *out, spim_error *err);

/* Floats in the buffer of a transform, in bytes that are all multiples of 64. Those beyond a row's
 * end, up to the multiple of SPIM_FFT_WIDTH, must be finite, and no larger than the others. */
typedef struct {
    int64_t start, row, plane;
} spim_fft_array;

/* Convolves arrays of one size with one kernel. They go on as their mirror images, for as far as
 * the lengths leave room. */
typedef struct {
    int64_t size[3], length[3];
    int64_t bytes; /* of its own: the tables, the spectrum and the kernel's transfer function */
    /* The caller sets these three before spim_fft_begin. */
    spim_memory *memory;
    int64_t start; /* of its own bytes */
    spim_stopwatch *watch;

    spim_device *device;
    int64_t kernel_size[3];
    int halved, second; /* the axes of the first two passes */
    int64_t row_bytes, rows_per_sheet, rows, spectrum, transfer;
} spim_fft;

/* Calls no driver. The lengths are from spim_fft_length, and hold both sizes. */
spim_fft spim_fft_plan(spim_device *device, const int64_t size[3], const int64_t kernel_size[3],
                       const int64_t length[3]);
/* Transforms the kernel, whose voxel `origin` stands for no shift. */
spim_status spim_fft_begin(const spim_fft *fft, spim_fft_array kernel, const int64_t origin[3],
                           spim_error *err);

/* A convolution is a first pass from a real array, spim_fft_multiply, and a last pass back. A
 * kernel of the caller's may join the last pass of one to the first of the next: it includes
 * fft_moves.cl, and takes the buffer, the pass over `array`, and `job`. */
spim_status spim_fft_real_pass(const spim_fft *fft, const char *file, const char *name,
                               spim_fft_array array, spim_arg job, spim_error *err);
/* `product` is FFT_CONVOLVE or FFT_CORRELATE. */
spim_status spim_fft_multiply(const spim_fft *fft, int product, float whitening, spim_error *err);

#endif

/* Fourier transforms of real volumes, on the device. */
#ifndef SPIM_COMPUTE_FFT_H
#define SPIM_COMPUTE_FFT_H

#include "compute/device.h"

/* The smallest length from `least` on that an axis of a transform may have. */
int64_t spim_fft_length(int64_t least);

/* The inverse transform of A·conj(B) / |A·conj(B)|^whitening. With 0 that is
 * out[s] = Σ a[p + s]·b[p], with indices that wrap; 1 gives the phase correlation. All three are
 * dense, with x contiguous, and have sides from spim_fft_length. Any thread may call it. */
spim_status spim_fft_correlate(spim_device *device, const int64_t size[3], const float *a,
                               const float *b, float whitening, float *out, spim_error *err);

#endif

/* Correlating two volumes of the host. */
#include <stdlib.h>

#include "compute/fft.h"

/* `staging` starts zeroed, and has the array's rows. */
static spim_status upload(const spim_fft *fft, spim_fft_array array, const float *voxels,
                          char *staging, spim_error *err)
{
    const int64_t *size = fft->size;
    for (int64_t row = 0; row < size[1] * size[2]; row++)
        memcpy(staging + row * array.row, voxels + row * size[0], (size_t)size[0] * sizeof(float));
    return spim_buffer_write(fft->memory, 0, staging, (size_t)(array.plane * size[2]), err);
}

spim_status spim_fft_correlate(spim_device *device, const int64_t size[3], const float *a,
                               const float *b, float whitening, float *out, spim_error *err)
{
    for (int axis = 0; axis < 3; axis++)
        if (size[axis] > SPIM_FFT_LONGEST || size[axis] != spim_fft_length(size[axis]))
            return spim_fail(err, SPIM_ERR_ARGUMENT, "there is no Fourier transform of length %lld",
                             (long long)size[axis]);
    const int64_t row = (spim_ceil_div(size[0], SPIM_FFT_WIDTH) | 1) * SPIM_FFT_WIDTH * 4;
    const spim_fft_array array = {0, row, row * size[1]};
    const size_t row_bytes = (size_t)size[0] * sizeof(float);
    const spim_rows rows = {0, (size_t)row, row_bytes, row_bytes, (size_t)(size[1] * size[2])};
    const spim_arg no_job = {0};
    spim_fft fft = spim_fft_plan(device, size, size, size);
    fft.start = array.plane * size[2];
    char *staging = calloc(1, (size_t)fft.start);
    if (!staging) return spim_fail_memory(err, "a Fourier transform");

    spim_status status =
        spim_buffer_create(device, (uint64_t)(fft.start + fft.bytes), &fft.memory, err);
    if (!status) status = upload(&fft, array, b, staging, err);
    if (!status) status = spim_fft_begin(&fft, array, (int64_t[3]){0}, err);
    if (!status) status = upload(&fft, array, a, staging, err);
    if (!status) status = spim_fft_real_pass(&fft, "fft.cl", "fft_from_real", array, no_job, err);
    if (!status) status = spim_fft_multiply(&fft, FFT_CORRELATE, whitening, err);
    if (!status) status = spim_fft_real_pass(&fft, "fft.cl", "fft_to_real", array, no_job, err);
    if (!status) status = spim_buffer_read_rows(fft.memory, rows, out, err);
    spim_memory_destroy(fft.memory);
    free(staging);
    return status;
}

/* The Fourier transforms, against the sums that they stand for. */
#include "check.h"

#include <stdlib.h>

#include "compute/context.h"
#include "compute/fft.h"

enum { MOST = 4000 };

static spim_error err;
static spim_device *device;
static float a[MOST], b[MOST], out[MOST];

static int open_device(void **state)
{
    (void)state;
    spim_context *ctx;
    assert_ok(spim_context_create(NULL, &ctx, &err));
    assert_ok(spim_context_device(ctx, &device, &err));
    spim_context_destroy(ctx);
    uint32_t seed = 1;
    for (int i = 0; i < 2 * MOST; i++) {
        seed = seed * 1664525 + 1013904223;
        (i % 2 ? a : b)[i / 2] = (float)(seed >> 16) / 32768 - 1;
    }
    return 0;
}

static int close_device(void **state)
{
    (void)state;
    spim_device_release(device);
    return 0;
}

static int64_t shifted(const int64_t size[3], int64_t voxel, int64_t shift)
{
    int64_t index = 0, step = 1;
    for (int axis = 0; axis < 3; step *= size[axis++])
        index += (voxel / step + shift / step) % size[axis] * step;
    return index;
}

TEST(a_correlation_is_the_sum_of_products_for_every_radix_on_every_axis)
{
    static const int64_t sizes[][3] = {{1, 1, 1},   {18, 5, 12}, {40, 9, 3},  {3, 16, 15},
                                       {27, 20, 1}, {9, 4, 2},   {1, 3, 360}, {3840, 1, 1}};
    for (int i = 0; i < SPIM_COUNT(sizes); i++) {
        const int64_t *size = sizes[i], count = size[0] * size[1] * size[2];
        assert_ok(spim_fft_correlate(device, size, a, b, 0, out, &err));
        for (int64_t shift = 0; shift < count; shift += 7) {
            double sum = 0;
            for (int64_t p = 0; p < count; p++) sum += a[shifted(size, p, shift)] * b[p];
            assert_true(fabs(out[shift] - sum) < 1e-4);
        }
    }
}

TEST(the_phase_correlation_of_a_shifted_copy_is_one_at_the_shift)
{
    const int64_t size[] = {20, 9, 6}, count = 1080, shift = 3 + 20 * (7 + 9 * 2);
    static float moved[MOST];
    for (int64_t p = 0; p < count; p++) moved[shifted(size, p, shift)] = 6e4F * b[p];
    assert_ok(spim_fft_correlate(device, size, moved, b, 1, out, &err));
    for (int64_t p = 0; p < count; p++) assert_true(fabsf(out[p] - (float)(p == shift)) < 1e-4F);
}

TEST(lengths_have_no_prime_factor_above_five)
{
    assert_int_equal(spim_fft_length(0), 1);
    assert_int_equal(spim_fft_length(7), 8);
    assert_int_equal(spim_fft_length(1025), 1080);
    assert_int_equal(spim_fft_correlate(device, (int64_t[]){7, 1, 1}, a, b, 0, out, NULL),
                     SPIM_ERR_ARGUMENT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_correlation_is_the_sum_of_products_for_every_radix_on_every_axis),
        cmocka_unit_test(the_phase_correlation_of_a_shifted_copy_is_one_at_the_shift),
        cmocka_unit_test(lengths_have_no_prime_factor_above_five)};
    return cmocka_run_group_tests(tests, open_device, close_device);
}

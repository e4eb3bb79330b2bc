/* The level that outlines a specimen, on phantoms whose levels are known. */
#include <math.h>

#include "check.h"
#include "math/foreground.h"

enum { SIDE = 64, COUNT = SIDE * SIDE * SIDE };

static float samples[COUNT];

/* Nearly Gaussian, with a standard deviation of 1. */
static float noise(void)
{
    static uint32_t state = 1;
    float sum = -6;
    for (int i = 0; i < 12; i++) {
        state = state * 1664525U + 1013904223U;
        sum += (float)state / 0x1p32F;
    }
    return sum;
}

static void fill(float level, float sigma)
{
    for (int i = 0; i < COUNT; i++) samples[i] = level + sigma * noise();
}

static void add_ball(int x, int y, int z, int radius, float height)
{
    for (int i = 0; i < COUNT; i++) {
        const int way[] = {i % SIDE - x, i / SIDE % SIDE - y, i / SIDE / SIDE - z};
        if (way[0] * way[0] + way[1] * way[1] + way[2] * way[2] <= radius * radius)
            samples[i] += height;
    }
}

/* The threshold parts the two levels, and is near neither. */
static void assert_levels(double background, double specimen)
{
    const spim_foreground found = spim_foreground_of(samples, SIDE, SIDE, SIDE);
    const double height = specimen - background;
    assert_true(fabs(found.background - background) < 0.1 * height);
    assert_true(fabs(found.threshold - (background + specimen) / 2) < 0.3 * height);
    assert_true(fabs(found.bright - specimen) < 0.25 * height);
}

TEST(bright_dirt_does_not_outweigh_dim_tissue)
{
    fill(100, 5);
    add_ball(32, 32, 32, 26, 200);
    add_ball(20, 32, 32, 4, 20000);
    assert_levels(100, 300);
}

TEST(nuclei_are_told_from_smooth_haze)
{
    fill(400, 5);
    for (int i = 0; i < COUNT; i++) samples[i] += 60 * sinf((float)(i / SIDE % SIDE) / 10);
    for (int k = 0; k < 40; k++) add_ball(k * 23 % SIDE, k * 37 % SIDE, k * 11 % SIDE, 2, 800);
    assert_levels(400, 1200);
}

TEST(hot_voxels_are_not_the_specimen)
{
    for (int sigma = 0; sigma <= 4; sigma += 4) {
        fill(sigma ? 100 : 0, (float)sigma);
        for (int k = 1; k < 5; k++) add_ball(12 * k, 50 - 9 * k, 30, 1, 300);
        for (size_t k = 1; k < 9; k++) samples[k * 31337] = 65535;
        assert_levels(sigma ? 100 : 0, sigma ? 400 : 300);
    }
}

TEST(a_margin_is_not_the_background)
{
    for (int is_zero = 0; is_zero < 2; is_zero++) {
        fill(500, 4);
        add_ball(40, 32, 32, 10, 150);
        for (int i = 0; i < COUNT; i++)
            if (i % SIDE < 25) samples[i] = is_zero ? 0 : NAN;
        assert_levels(500, 650);
    }
}

TEST(a_masked_specimen_keeps_its_zeros_as_background)
{
    fill(0, 0);
    add_ball(32, 32, 32, 20, 500);
    for (int i = 0; i < COUNT; i++) samples[i] *= 1 + 0.02F * noise();
    assert_levels(0, 500);
}

TEST(one_value_or_none_has_no_outline)
{
    fill(-7, 0);
    const spim_foreground flat = spim_foreground_of(samples, SIDE, SIDE, SIDE);
    assert_true(flat.background == -7 && flat.threshold == -7 && flat.bright == -7);
    fill(NAN, 0);
    assert_true(isnan(spim_foreground_of(samples, SIDE, SIDE, SIDE).threshold));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bright_dirt_does_not_outweigh_dim_tissue),
        cmocka_unit_test(nuclei_are_told_from_smooth_haze),
        cmocka_unit_test(hot_voxels_are_not_the_specimen),
        cmocka_unit_test(a_margin_is_not_the_background),
        cmocka_unit_test(a_masked_specimen_keeps_its_zeros_as_background),
        cmocka_unit_test(one_value_or_none_has_no_outline)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

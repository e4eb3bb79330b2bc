/* Reading sources through the public calls, and structs that grow. */
#include "check.h"

#include <math.h>

static spim_error err;

TEST(any_box_of_the_demo_is_that_part_of_a_larger_one)
{
    enum { SIDE = 48, PART = 17, X = 20, Y = 9, Z = 5 };
    static uint16_t large[SIDE][SIDE][SIDE], small[PART][PART][PART];
    spim_context *ctx;
    spim_source *demo;
    assert_ok(spim_context_create(NULL, &ctx, &err));
    assert_ok(spim_source_open(ctx, "demo:", NULL, &demo, &err));
    spim_context_destroy(ctx);

    spim_read_params *params =
        SPIM_READ_PARAMS(.time = 2, .box = {{300, 150, 0}, {300 + SIDE, 150 + SIDE, SIDE}});
    assert_ok(spim_source_read(demo, params, large, sizeof large, &err));
    params->box = (spim_box){{300 + X, 150 + Y, Z}, {300 + X + PART, 150 + Y + PART, Z + PART}};
    assert_ok(spim_source_read(demo, params, small, sizeof small, &err));
    for (int z = 0; z < PART; z++)
        for (int y = 0; y < PART; y++)
            assert_memory_equal(small[z][y], &large[Z + z][Y + y][X], sizeof small[z][y]);

    spim_stats stats = {.struct_size = sizeof stats};
    assert_ok(spim_source_stats(demo, params, &stats, &err));
    assert_true(stats.max > 5 * stats.min); /* the box holds nuclei */
    assert_refused(spim_source_read(demo, params, small, sizeof small - 1, &err), SPIM_ERR_ARGUMENT,
                   "bytes");
    params->box.stop[2] = 9999;
    assert_refused(spim_source_read(demo, params, small, sizeof small, &err), SPIM_ERR_ARGUMENT,
                   "along z");
    spim_source_destroy(demo);
}

TEST(statistics_leave_out_what_is_not_finite)
{
    const double voxels[] = {-2.5, NAN, 1e300, INFINITY};
    spim_source *source;
    spim_stats stats = {.struct_size = sizeof stats};
    assert_ok(spim_source_from_array(
        SPIM_ARRAY(.data = voxels, .dtype = SPIM_DTYPE_FLOAT64, .shape = {.y = 2, .x = 2}), &source,
        &err));
    assert_ok(spim_source_stats(source, NULL, &stats, &err));
    assert_true(stats.min == -2.5 && stats.max == 1e300 && stats.sum == 1e300);
    spim_source_destroy(source);
}

TEST(a_bad_array_is_refused)
{
    spim_source *source;
    spim_array *array = SPIM_ARRAY(.data = "", .shape = {.y = 1, .x = -1});
    assert_refused(spim_source_from_array(NULL, &source, &err), SPIM_ERR_ARGUMENT, "no data");
    assert_refused(spim_source_from_array(array, &source, &err), SPIM_ERR_ARGUMENT, "dtype");
    array->dtype = SPIM_DTYPE_UINT8;
    assert_refused(spim_source_from_array(array, &source, &err), SPIM_ERR_ARGUMENT, "-1 x 1 x 1");
    assert_null(source);
}

TEST(older_and_newer_structs_are_understood)
{
    spim_context *ctx;
    spim_context_params older = {offsetof(spim_context_params, device_memory), .device_memory = 1};
    assert_ok(spim_context_create(&older, &ctx, &err)); /* the cap, which is too low, is not read */
    spim_context_destroy(ctx);

    struct {
        spim_context_params known;
        size_t added;
    } newer = {{.struct_size = sizeof newer}, 0};
    assert_ok(spim_context_create(&newer.known, &ctx, &err));
    spim_context_destroy(ctx);
    newer.added = 1;
    assert_refused(spim_context_create(&newer.known, &ctx, &err), SPIM_ERR_ARGUMENT,
                   "update the library");
    assert_refused(spim_context_create(&(spim_context_params){0}, &ctx, &err), SPIM_ERR_ARGUMENT,
                   "struct_size");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_box_of_the_demo_is_that_part_of_a_larger_one),
        cmocka_unit_test(statistics_leave_out_what_is_not_finite),
        cmocka_unit_test(a_bad_array_is_refused),
        cmocka_unit_test(older_and_newer_structs_are_understood),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Filters on a device that has no doubles. */
#include "check.h"
#include "compute/context.h"

enum { COUNT = 6 };
static const uint32_t counts[COUNT] = {4000000001, 4000000003, 4000000002,
                                       4000000009, 4000000000, 4000000005};

static void count_warnings(void *warnings, spim_log_level level, const char *message)
{
    (void)message;
    *(int *)warnings += level == SPIM_LOG_WARNING;
}

/* The counts are two rows, and the result is float64. */
static void assert_result(const char *const *steps, const double *expected, int expected_warnings)
{
    int warnings = 0;
    spim_context *ctx;
    spim_device *device;
    spim_source *data, *filtered;
    assert_int_equal(
        spim_context_create(SPIM_CONTEXT_PARAMS(.log = count_warnings, .log_user = &warnings), &ctx,
                            NULL),
        SPIM_OK);
    assert_int_equal(spim_context_device(ctx, &device, NULL), SPIM_OK);
    device->facts.has_doubles = false;
    warnings = 0;
    assert_int_equal(spim_source_from_array(SPIM_ARRAY(.data = counts, .dtype = SPIM_DTYPE_UINT32,
                                                       .shape = {.z = 2, .y = 1, .x = 3}),
                                            &data, NULL),
                     SPIM_OK);
    assert_int_equal(spim_source_filter(ctx, data, steps, NULL, &filtered, NULL), SPIM_OK);
    double values[COUNT];
    assert_int_equal(spim_source_read(filtered, NULL, values, sizeof values, NULL), SPIM_OK);
    assert_memory_equal(values, expected, sizeof values);
    assert_int_equal(warnings, expected_warnings);
    spim_source_destroy(filtered);
    spim_source_destroy(data);
    spim_device_release(device);
    spim_context_destroy(ctx);
}

static void what_picks_compares_or_converts_stays_exact(void **state)
{
    (void)state;
    assert_result((const char *[]){"top-hat:size=3", "cast:type=float64", NULL},
                  (const double[]){1, 3, 2, 9, 0, 5}, 0);
    assert_result((const char *[]){"cast:type=float64", "threshold:value=4000000002", "label",
                                   "cast:type=float64", NULL},
                  (const double[]){0, 1, 0, 2, 0, 3}, 0);
}

static void what_computes_rounds_first_and_warns(void **state)
{
    (void)state;
    assert_result((const char *[]){"cast:type=float64", "std", "cast:type=float64", NULL},
                  (const double[COUNT]){0}, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_picks_compares_or_converts_stays_exact),
        cmocka_unit_test(what_computes_rounds_first_and_warns)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

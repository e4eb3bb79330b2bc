/* Typed launches, the ledger, and failed builds. */
#include "check.h"

#include "compute/context.h"
#include "compute/launch.h"
#include "kernels/render/color_job.h"

static spim_error err;
static spim_device *device;

static int open_device(void **state)
{
    (void)state;
    spim_context *ctx;
    assert_ok(spim_context_create(SPIM_CONTEXT_PARAMS(.device_memory = SPIM_MIB), &ctx, &err));
    assert_ok(spim_context_device(ctx, &device, &err));
    spim_context_destroy(ctx);
    return 0;
}

static int close_device(void **state)
{
    (void)state;
    spim_device_release(device);
    return 0;
}

TEST(a_launch_checks_the_count_and_types_of_its_arguments)
{
    spim_kernel *kernel;
    spim_memory *buffer;
    color_job job = {0};
    pool_job other = {0};
    color_channel look = {0};
    spim_arg channel = SPIM_STRUCT(color_channel, &look);
    spim_range range = {{1}};
    assert_ok(spim_kernel_get(device, "occlusion.cl", "", "shade_blend", &kernel, &err));
    assert_ok(spim_buffer_create(device, 64, &buffer, &err));

    assert_ok(SPIM_LAUNCH(kernel, range, &err, buffer, channel, SPIM_STRUCT(color_job, &job)));
    assert_refused(SPIM_LAUNCH(kernel, range, &err, buffer, 0), SPIM_ERR_ARGUMENT,
                   "kernel 'shade_blend' takes 3 arguments, got 2");
    assert_refused(SPIM_LAUNCH(kernel, range, &err, buffer, 0.0F, SPIM_STRUCT(color_job, &job)),
                   SPIM_ERR_ARGUMENT, "color_channel, got float");
    assert_refused(SPIM_LAUNCH(kernel, range, &err, 0, channel, SPIM_STRUCT(color_job, &job)),
                   SPIM_ERR_ARGUMENT, "argument 0 is float*, got int");
    assert_refused(SPIM_LAUNCH(kernel, range, &err, buffer, channel, SPIM_STRUCT(pool_job, &other)),
                   SPIM_ERR_ARGUMENT, "color_job, got pool_job");
    spim_memory_destroy(buffer);
}

TEST(the_ledger_refuses_what_passes_the_budget_and_takes_memory_back)
{
    spim_memory *first, *second;
    assert_int_equal(spim_memory_room(device), SPIM_MIB);
    assert_ok(spim_buffer_create(device, SPIM_MIB - 100, &first, &err));
    assert_refused(spim_buffer_create(device, 101, &second, &err), SPIM_ERR_MEMORY,
                   "room for 100 bytes");
    assert_refused(spim_image_create(device, (const int64_t[]){4, 4, 4}, 2, &second, &err),
                   SPIM_ERR_MEMORY, "128 bytes are needed");
    assert_null(second);
    spim_memory_destroy(first);
    assert_int_equal(spim_memory_room(device), SPIM_MIB);
    assert_int_equal(spim_memory_peak(device), SPIM_MIB - 100);
}

TEST(a_failed_build_names_the_kernel_and_the_compilers_complaint)
{
    spim_kernel *kernel;
    assert_refused(
        spim_kernel_get(device, "pool.cl", "-Dwinner=unheard_of()", "pool", &kernel, &err),
        SPIM_ERR_DEVICE, "cannot build the kernel pool.cl");
    assert_non_null(strstr(err.message, "error"));
    assert_ok(spim_kernel_get(device, "pool.cl", "", "pool", &kernel, &err));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_launch_checks_the_count_and_types_of_its_arguments),
        cmocka_unit_test(the_ledger_refuses_what_passes_the_budget_and_takes_memory_back),
        cmocka_unit_test(a_failed_build_names_the_kernel_and_the_compilers_complaint),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}

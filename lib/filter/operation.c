/* Arithmetic on single voxels, as nodes for all filters to build with. */
#include "compute/context.h"
#include "filter/build.h"
#include "filter/host_operation.h"
#include "filter/statistics.h"

/* A float that compares with every float as the double does. */
static float float_below(double value)
{
    float nearest = (float)spim_saturate(SPIM_DTYPE_FLOAT32, value);
    return nearest > value ? nextafterf(nearest, -INFINITY) : nearest;
}

void spim_tile_operate(spim_run *run, spim_operation operation, spim_tile a, spim_tile b,
                       spim_tile out)
{
    const double numbers[2] = {operation.first, operation.second};
    voxel_job job = {.operation = operation.operation};
    memcpy(&job.wide, numbers, sizeof numbers);
    for (int i = 0; i < 2; i++)
        job.narrow.s[i] = job.operation == VOXEL_ABOVE
                              ? float_below(numbers[i])
                              : (float)spim_saturate(SPIM_DTYPE_FLOAT32, numbers[i]);
    bool only_rounds = out.dtype == SPIM_DTYPE_FLOAT32 &&
                       (job.operation == VOXEL_COPY || job.operation >= VOXEL_LABEL);
    bool only_tests_zero = job.operation == VOXEL_DIFFERENT && a.dtype != SPIM_DTYPE_FLOAT64;
    bool needs_doubles = (spim_dtype_is_wide(a.dtype) || spim_dtype_is_wide(b.dtype) ||
                          spim_dtype_is_wide(out.dtype)) &&
                         !only_rounds && !only_tests_zero;
    if (!run->status && !run->device->facts.has_doubles &&
        (needs_doubles || a.dtype == SPIM_DTYPE_FLOAT64)) {
        spim_tile_operate_on_host(run, operation, a, b, out);
        return;
    }
    spim_work_do(run, &(spim_work){needs_doubles ? SPIM_WIDE_PROGRAM : SPIM_FLOATS_PROGRAM,
                                   "each_voxel",
                                   a,
                                   out,
                                   2,
                                   {SPIM_STRUCT(voxel_job, &job)},
                                   b});
}

static spim_tile compute_operation(spim_run *run, const spim_node *node, spim_box box)
{
    spim_operation operation = *(const spim_operation *)node->state;
    if (node->study)
        operation =
            (spim_operation){operation.operation, node->facts->numbers[0], node->facts->numbers[1]};
    spim_tile a = spim_pull(run, node->input, box);
    spim_tile b = node->other ? spim_pull_beside(run, node->other, box) : (spim_tile){0};
    spim_tile out = spim_tile_create(run, box, node->dtype);
    spim_tile_operate(run, operation, a, b, out);
    spim_tile_drop(run, a);
    spim_tile_drop(run, b);
    return out;
}

static spim_node operating(spim_operation operation, spim_node *a, spim_node *b, spim_dtype dtype)
{
    bool compares = operation.operation >= VOXEL_ABOVE && operation.operation <= VOXEL_EQUAL;
    return (spim_node){compute_operation, a, b, dtype, compares ? SPIM_MASK : SPIM_INTENSITIES};
}

spim_node *spim_node_operate(spim_build *build, spim_operation operation, spim_node *a,
                             spim_node *b, spim_dtype dtype)
{
    return spim_node_add(build, a, operating(operation, a, b, dtype), &operation, sizeof operation);
}

spim_node *spim_node_studying(spim_build *build, spim_node *input, spim_operation operation,
                              spim_dtype dtype,
                              void (*study)(spim_run *, const spim_node *, spim_facts *))
{
    spim_node node = operating(operation, input, NULL, dtype);
    node.study = study;
    return spim_node_add(build, input, node, &operation, sizeof operation);
}

spim_node *spim_node_plus(spim_build *build, spim_node *a, double factor, spim_node *b)
{
    if (!a && factor == 1) return b;
    spim_operation mix = {VOXEL_MIX, a ? 1 : factor, a ? factor : 0};
    return spim_node_operate(build, mix, a ? a : b, a ? b : NULL, spim_real_type(b->dtype));
}

spim_node *spim_node_keeping_content(spim_build *build, spim_operation operation, spim_node *input,
                                     spim_dtype dtype)
{
    spim_node node = operating(operation, input, NULL, dtype);
    node.content = input->content;
    return spim_node_add(build, input, node, &operation, sizeof operation);
}

spim_node *spim_node_cast(spim_build *build, spim_node *input, spim_dtype dtype)
{
    if (input->dtype == dtype) return input;
    return spim_node_keeping_content(build, (spim_operation){VOXEL_COPY}, input, dtype);
}

/* The lowest or the highest. A float holds every whole number only up to 2^24. */
static double last_label(spim_dtype dtype, int sign)
{
    return dtype == SPIM_DTYPE_FLOAT32 ? sign * 0x1p24
                                       : spim_saturate(dtype, sign * (double)INFINITY);
}

static void study_fit(spim_run *run, const spim_node *node, spim_facts *facts)
{
    spim_range_of(run, node->input, facts->numbers);
    for (int end = 0, sign = -1; end < 2; end++, sign = 1)
        if (sign * facts->numbers[end] > sign * last_label(node->dtype, sign))
            SPIM_RUN_TRY(
                run,
                spim_fail(
                    &run->error, SPIM_ERR_ARGUMENT,
                    "%s cannot hold the label %.15g, and would merge objects; cast to a wider type",
                    spim_dtype_name(node->dtype), facts->numbers[end]));
}

spim_node *spim_node_cast_keeping_labels(spim_build *build, spim_node *input, spim_dtype dtype)
{
    spim_node *cast = spim_node_cast(build, input, dtype);
    for (int sign = -1; sign <= 1 && cast != input && input->content == SPIM_LABELS; sign += 2)
        if (sign * last_label(input->dtype, sign) > sign * last_label(dtype, sign))
            cast->study = study_fit;
    return cast;
}

spim_node *spim_node_real(spim_build *build, spim_node *input)
{
    return spim_node_cast(build, input, spim_real_type(input->dtype));
}

spim_node *spim_node_computable(spim_build *build, spim_node *input)
{
    spim_device *device;
    /* Without a device, it is the first read that fails. */
    if (!spim_dtype_is_wide(input->dtype) || spim_context_device(build->ctx, &device, NULL))
        return input;
    if (!device->facts.has_doubles) {
        spim_log(&build->ctx->logger, SPIM_LOG_WARNING,
                 "%s: device '%s' has no doubles, so %s is first rounded to float32; --device cpu "
                 "keeps its digits",
                 build->title, device->facts.name, spim_dtype_name(input->dtype));
        input = spim_node_cast(build, input, SPIM_DTYPE_FLOAT32);
    }
    spim_device_release(device);
    return input;
}

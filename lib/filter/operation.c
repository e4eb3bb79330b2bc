/* Arithmetic on single voxels, as nodes for all filters to build with. */
#include "filter/build.h"
#include "filter/statistics.h"

static bool is_wide(spim_dtype dtype)
{
    return spim_dtype_size(dtype) >= 4 && dtype != SPIM_DTYPE_FLOAT32;
}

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
    bool needs_doubles = (is_wide(a.dtype) || is_wide(b.dtype) || is_wide(out.dtype)) &&
                         !only_rounds && !only_tests_zero;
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
    spim_tile b = node->other ? spim_pull(run, node->other, box) : (spim_tile){0};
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
    return spim_node_operate(build, mix, a ? a : b, a ? b : NULL, SPIM_DTYPE_FLOAT32);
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

static void study_offset(spim_run *run, const spim_node *node, spim_facts *facts)
{
    double range[2];
    spim_range_of(run, node->input, range);
    facts->numbers[0] = range[0] > 0 ? range[0] : range[1] < 0 ? range[1] : 0;
    facts->numbers[1] = 1;
}

spim_node *spim_node_without_offset(spim_build *build, spim_node *input, spim_border border)
{
    if (!is_wide(input->dtype) || (border.mode == BORDER_CONSTANT && isfinite(border.value)))
        return input;
    return spim_node_studying(build, input, (spim_operation){VOXEL_RESCALE}, SPIM_DTYPE_FLOAT32,
                              study_offset);
}

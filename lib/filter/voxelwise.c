/* Filters of single voxels. */
#include <float.h>

#include "filter/code.h"
#include "filter/statistics.h"

static spim_node *cast(spim_build *build, spim_node *input)
{
    return spim_node_cast_keeping_labels(
        build, input, SPIM_DTYPE_UINT8 + (unsigned)spim_step_number(build->step, "type"));
}

static spim_node *clip(spim_build *build, spim_node *input)
{
    const spim_step *step = build->step;
    spim_operation limits = {VOXEL_CLIP,
                             spim_step_has(step, "min") ? spim_step_number(step, "min") : -INFINITY,
                             spim_step_has(step, "max") ? spim_step_number(step, "max") : INFINITY};
    if (input->content != SPIM_LABELS)
        return spim_node_operate(build, limits, input, NULL, input->dtype);
    return spim_node_keeping_content(build, limits, input, input->dtype);
}

static spim_status check_clip(const spim_step *step, spim_error *err)
{
    if (!spim_step_has(step, "min") && !spim_step_has(step, "max"))
        return spim_fail(err, SPIM_ERR_ARGUMENT, "give min=, max= or both");
    if (spim_step_number(step, "min") > spim_step_number(step, "max"))
        return spim_fail(err, SPIM_ERR_ARGUMENT, "'min' is above 'max'");
    return SPIM_OK;
}

static spim_node *invert(spim_build *build, spim_node *input)
{
    spim_dtype dtype = input->dtype;
    double pivot = spim_saturate(dtype, -INFINITY) + spim_saturate(dtype, INFINITY);
    if (spim_dtype_is_float(dtype) || input->content == SPIM_MASK) pivot = 1;
    spim_operation mirror = {VOXEL_RESCALE, pivot, -1};
    if (input->content == SPIM_MASK) return spim_node_keeping_content(build, mirror, input, dtype);
    return spim_node_operate(build, mirror, input, NULL, dtype);
}

static void study_ends(spim_run *run, const spim_node *node, spim_facts *facts)
{
    const spim_operation *percents = node->state;
    double *ends = facts->numbers;
    spim_percentiles_of(run, node->input, (const double[]){percents->first, percents->second},
                        ends);
    ends[1] = ends[1] > ends[0] ? ends[1] - ends[0] : 1;
}

static spim_node *normalize(spim_build *build, spim_node *input)
{
    spim_operation percents = {VOXEL_RESCALE, spim_step_number(build->step, "low"),
                               spim_step_number(build->step, "high")};
    return spim_node_studying(build, input, percents, SPIM_DTYPE_FLOAT32, study_ends);
}

static spim_status check_normalize(const spim_step *step, spim_error *err)
{
    if (spim_step_number(step, "low") < spim_step_number(step, "high")) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT, "'low' must be below 'high'");
}

static const char formula_kernel[] = "run_expression";

static spim_tile compute_formula(spim_run *run, const spim_node *node, spim_box box)
{
    spim_work work = {SPIM_USERS_PROGRAM, formula_kernel, spim_pull(run, node->input, box),
                      .visits = (int64_t)8 * SPIM_CODE_COST, .users_code = node->state};
    if (node->other) work.other = spim_pull_beside(run, node->other, box);
    return spim_work_into_new(run, &work, box, node->dtype);
}

static spim_node *math(spim_build *build, spim_node *input)
{
    spim_node *with =
        spim_step_has(build->step, "with") ? spim_node_beside(build, "with", input) : NULL;
    spim_builder code = {0};
    spim_code_add(build, &code, "expr",
                  with ? "float user_expr(float v, float w, float x, float y, float z)"
                       : "float user_expr(float v, float without, float x, float y, float z)",
                  true);
    spim_builder_add(&code, "#define USER_EXPRESSION\n");
    spim_dtype dtype =
        spim_real_type(with && spim_dtype_is_wide(with->dtype) ? with->dtype : input->dtype);
    const char *text = spim_code_finish(build, &code, formula_kernel, &dtype);
    return spim_node_add(build, input, (spim_node){compute_formula, input, with, dtype}, text, 0);
}

#define GROUP "Each voxel"

/* clang-format off */
const spim_filter_row spim_voxel_filters[] = {
    {{"math", GROUP, "A formula", "math:expr={sqrt(v)}",
      SPIM_KEYS(SPIM_KEY("expr", "OpenCL C of the value v, the indices x, y and z, and w", NULL,
                         SPIM_KEY_CODE, .required = true),
                SPIM_KEY("with", "An image of the same size, or one plane for all, whose value is w", NULL,
                         SPIM_KEY_ARRAY))},
     math, .traits = SPIM_COMPUTES},
    {{"clip", GROUP, "Holds values within limits", "clip:min=0:max=1000",
      SPIM_KEYS(SPIM_KEY("min", "The lowest value", NULL, SPIM_NUMBERS(-DBL_MAX, DBL_MAX)),
                SPIM_KEY("max", "The highest value", NULL, SPIM_NUMBERS(-DBL_MAX, DBL_MAX)))},
     clip, .check = check_clip, .traits = SPIM_KEEPS_SCALE},
    {{"normalize", GROUP, "Maps two percentiles of the finite values to 0 and 1, without clipping",
      "normalize",
      SPIM_KEYS(SPIM_KEY("low", "The percentile that becomes 0", "0", SPIM_NUMBERS(0, 100)),
                SPIM_KEY("high", "The percentile that becomes 1", "100", SPIM_NUMBERS(0, 100)))},
     normalize, .check = check_normalize},
    {{"invert", GROUP, "Mirrors an integer type's range; 1 - v for floats and masks", "invert",
      SPIM_NO_KEYS},
     invert},
    {{"cast", GROUP, "Changes the type: rounds, saturates, and makes NaN 0 in an integer",
      "cast:type=uint16",
      SPIM_KEYS(SPIM_KEY("type", "The new type", NULL,
                         SPIM_CHOICES("uint8", "int8", "uint16", "int16", "uint32", "int32",
                                      "float32", "float64"), .required = true))},
     cast, .traits = SPIM_KEEPS_SCALE},
    {{0}}};
/* clang-format on */

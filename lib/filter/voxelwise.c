/* Filters of single voxels. */
#include <float.h>

#include "filter/code.h"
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

/* For an operation after which a mask is still a mask, and labels are labels. */
static spim_node *keeping_content(spim_build *build, spim_operation operation, spim_node *input,
                                  spim_dtype dtype)
{
    spim_node node = operating(operation, input, NULL, dtype);
    node.content = input->content;
    return spim_node_add(build, input, node, &operation, sizeof operation);
}

spim_node *spim_node_cast(spim_build *build, spim_node *input, spim_dtype dtype)
{
    if (input->dtype == dtype) return input;
    return keeping_content(build, (spim_operation){VOXEL_COPY}, input, dtype);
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

static spim_node *cast(spim_build *build, spim_node *input)
{
    return spim_node_cast(build, input,
                          SPIM_DTYPE_UINT8 + (unsigned)spim_step_number(build->step, "type"));
}

static spim_node *clip(spim_build *build, spim_node *input)
{
    const spim_step *step = build->step;
    spim_operation limits = {VOXEL_CLIP,
                             spim_step_has(step, "min") ? spim_step_number(step, "min") : -INFINITY,
                             spim_step_has(step, "max") ? spim_step_number(step, "max") : INFINITY};
    if (input->content != SPIM_LABELS)
        return spim_node_operate(build, limits, input, NULL, input->dtype);
    return keeping_content(build, limits, input, input->dtype);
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
    if (input->content == SPIM_MASK) return keeping_content(build, mirror, input, dtype);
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
    if (node->other && node->other->size[2] == 1) {
        work.other =
            spim_pull(run, node->other, spim_box_padded(box, 2, box.start[2], 1 - box.stop[2]));
        work.other.place.plane = 0;
    } else if (node->other) {
        work.other = spim_pull(run, node->other, box);
    }
    return spim_work_into_new(run, &work, box, node->dtype);
}

static spim_node *second_image(spim_build *build, const spim_node *input)
{
    const spim_source *with = spim_build_operand(build, "with");
    if (!with) return NULL;
    const spim_axes *own = &with->info.shape, *data = &build->source->info.shape;
    if (own->x != input->size[0] || own->y != input->size[1] ||
        (own->z > 1 && own->z != input->size[2]))
        spim_build_fail(build,
                        "key 'with': '%s' has %d x %d x %d voxels, but the data has %d x %d x %d",
                        with->name, (int)own->x, (int)own->y, (int)own->z, (int)input->size[0],
                        (int)input->size[1], (int)input->size[2]);
    if ((own->c > 1 && own->c != data->c) || (own->t > 1 && own->t != data->t))
        spim_build_fail(build,
                        "key 'with': '%s' must have one channel or %d, and one time point or %d",
                        with->name, (int)data->c, (int)data->t);
    return spim_node_reading(build, with, SPIM_INTENSITIES);
}

static spim_node *math(spim_build *build, spim_node *input)
{
    spim_node *with = spim_step_has(build->step, "with") ? second_image(build, input) : NULL;
    spim_builder code = {0};
    spim_code_add(build, &code, "expr",
                  with ? "float user_expr(float v, float w, float x, float y, float z)"
                       : "float user_expr(float v, float without, float x, float y, float z)",
                  true);
    spim_builder_add(&code, "#define USER_EXPRESSION\n");
    const char *text = spim_code_finish(build, &code, formula_kernel);
    return spim_node_add(build, input,
                         (spim_node){compute_formula, input, with, SPIM_DTYPE_FLOAT32}, text, 0);
}

#define GROUP "Each voxel"

/* clang-format off */
const spim_filter_row spim_voxel_filters[] = {
    {{"math", GROUP, "A formula", "math:expr={sqrt(v)}",
      SPIM_KEYS(SPIM_KEY("expr", "OpenCL C of the value v, the indices x, y and z, and w", NULL,
                         SPIM_KEY_CODE, .required = true),
                SPIM_KEY("with", "An image of the same size, or one plane for all, whose value is w", NULL,
                         SPIM_KEY_ARRAY))},
     math},
    {{"clip", GROUP, "Holds values within limits", "clip:min=0:max=1000",
      SPIM_KEYS(SPIM_KEY("min", "The lowest value", NULL, SPIM_NUMBERS(-DBL_MAX, DBL_MAX)),
                SPIM_KEY("max", "The highest value", NULL, SPIM_NUMBERS(-DBL_MAX, DBL_MAX)))},
     clip, .check = check_clip},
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
     cast},
    {{0}}};
/* clang-format on */

/* Any function of a window, and the filling of gaps. */
#include "filter/code.h"
#include "filter/padding.h"
#include "filter/window.h"

enum { MEAN, SUM, MIN, MAX, MEDIAN, STD, NANMEAN, NANMEDIAN, NANMIN, NANMAX };

/* A larger window would take too much of a GPU's private memory, and goes into the arena. */
enum { MOST_PRIVATE_CELLS = 4096 };
#define LARGEST_SCRATCH (512 * SPIM_MIB)

static spim_node *with_gaps_for_padding(spim_build *build, spim_node *input)
{
    if (!input->padding.count) return input;
    return spim_node_blanked(build, spim_node_real(build, input), input->padding, NAN);
}

static spim_node *valid_mean(spim_build *build, spim_node *input, spim_window window,
                             cl_int only_in_gaps)
{
    spim_work work = {SPIM_FLOATS_PROGRAM, "valid_mean", .args = {SPIM_ARG(only_in_gaps)}};
    return spim_node_window(build, with_gaps_for_padding(build, input),
                            (spim_window_job){window, work, 2});
}

static spim_node *reduce(spim_build *build, spim_node *input, spim_window window, int reduction)
{
    if (reduction == NANMEAN) return valid_mean(build, input, window, false);
    if (reduction == MEAN) return spim_node_moment(build, input, window, MOMENT_MEAN);
    if (reduction == SUM) return spim_node_moment(build, input, window, MOMENT_SUM);
    if (reduction == STD) return spim_node_moment(build, input, window, MOMENT_STD);

    input = spim_node_cast(build, input, SPIM_DTYPE_FLOAT32);
    if (reduction != MEDIAN && reduction != NANMEDIAN)
        return spim_node_extreme(build, input, window, reduction == MIN || reduction == NANMIN,
                                 reduction < NANMEAN ? SPIM_GAPS_SPREAD : SPIM_GAPS_SKIPPED);
    if (reduction == MEDIAN && window.count % 2)
        return spim_node_rank(build, input, window, window.count / 2);
    input = reduction == NANMEDIAN ? with_gaps_for_padding(build, input)
                                   : spim_node_under(build, input, &window);
    spim_work work = {SPIM_KEYS_PROGRAM, "middle", .args = {SPIM_ARG(reduction == NANMEDIAN)},
                      .code = spim_key_code(SPIM_DTYPE_FLOAT32, false, SPIM_GAPS_SPREAD)};
    return spim_node_window(build, input, (spim_window_job){window, work, 20});
}

static spim_tile compute_with_scratch(spim_run *run, const spim_node *node, spim_box box)
{
    const spim_window_job *job = node->state;
    spim_work work = spim_window_prepare(run, node, job, box);
    /* Smaller tiles bring a smaller scratch. */
    uint64_t most = LARGEST_SCRATCH / spim_dtype_size(node->dtype) / (uint64_t)job->window.count;
    work.most_voxels = (int64_t)spim_size_min(most, spim_box_voxels(box));
    work.other = spim_tile_create(run, (spim_box){.stop = {job->window.count, work.most_voxels, 1}},
                                  node->dtype);
    return spim_work_into_new(run, &work, box, node->dtype);
}

static spim_node *run_code(spim_build *build, spim_node *input, spim_window window)
{
    spim_builder code = {0};
    bool is_function = spim_step_has(build->step, "code");
    bool is_private = window.count <= MOST_PRIVATE_CELLS;
    if (window.count > SPIM_MOST_CELLS)
        window = spim_window_box(build, window.size, window.border, true);
    if (is_function) {
        spim_code_add(build, &code, "code",
                      is_private ? "float user_code(const float *v, int n)"
                                 : "float user_code(global const float *v, int n)",
                      false);
        spim_builder_add(&code, "#define USER_CELLS %d\n#define PRIVATE_CELLS %d\n",
                         (int)window.count, is_private ? (int)window.count : 0);
    } else {
        spim_code_add(build, &code, "map", "float user_map(float x)", true);
        spim_code_add(build, &code, "combine", "float user_combine(float a, float b)", true);
        spim_code_add(build, &code, "finish", "float user_finish(float a, float n)", true);
        spim_builder_add(&code, "#define USER_REDUCTION\n");
    }
    float identity =
        (float)spim_saturate(SPIM_DTYPE_FLOAT32, spim_step_number(build->step, "identity"));
    const char *kernel = is_function ? "run_function" : "run_reduction";
    spim_window_job job = {
        window, {SPIM_USERS_PROGRAM, kernel, .args = {SPIM_ARG(identity)}}, SPIM_CODE_COST};
    spim_dtype dtype = spim_real_type(input->dtype);
    job.work.users_code = spim_code_finish(build, &code, kernel, &dtype);
    if (dtype != spim_real_type(input->dtype)) input = spim_node_cast(build, input, dtype);
    /* A function may well sort its window. */
    if (is_function) job.passes *= spim_clamp(window.count / 8, 1, 64);
    input = spim_node_under(build, input, &window);
    if (!is_function || is_private) return spim_node_window(build, input, job);
    return spim_node_add(build, input, (spim_node){compute_with_scratch, input, .dtype = dtype},
                         &job, sizeof job);
}

static spim_node *generic(spim_build *build, spim_node *input)
{
    spim_window window = spim_build_window(build, input);
    if (!spim_step_has(build->step, "reduce")) return run_code(build, input, window);
    const int reduction = (int)spim_step_number(build->step, "reduce");
    build->keeps_scale = reduction != SUM && reduction != STD;
    spim_node *result = reduce(build, input, window, reduction);
    if (!build->status && result != input) result->content = SPIM_INTENSITIES;
    return result;
}

static spim_status check_generic(const spim_step *step, spim_error *err)
{
    SPIM_TRY(spim_window_check(step, err));
    int ways = spim_step_has(step, "reduce") + spim_step_has(step, "code") +
               (spim_step_has(step, "map") || spim_step_has(step, "combine") ||
                spim_step_has(step, "identity") || spim_step_has(step, "finish"));
    if (ways == 1) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT,
                     "give one of reduce=, code=, or map= with combine=, identity= and finish=");
}

static spim_node *fill_gaps(spim_build *build, spim_node *input)
{
    return valid_mean(build, input, spim_build_window(build, input), true);
}

#define GROUP "Your own neighbourhood"

/* clang-format off */
const spim_filter_row spim_generic_filters[] = {
    {{"generic", GROUP, "A reduction of the window, by name or in your own code",
      "generic:reduce=nanmean:size=3",
      SPIM_KEYS(
          SPIM_KEY("reduce", "NumPy's function of that name", NULL,
                   SPIM_CHOICES("mean", "sum", "min", "max", "median", "std", "nanmean",
                                "nanmedian", "nanmin", "nanmax")),
          SPIM_KEY("code", "The body of float f(const float *v, int n), with v in z, y, x order",
                   NULL, SPIM_KEY_CODE),
          SPIM_KEY("map", "A formula of each value x", "x", SPIM_KEY_CODE),
          SPIM_KEY("combine", "A formula of the result so far, a, and the next mapped value, b",
                   "a+b", SPIM_KEY_CODE),
          SPIM_KEY("identity", "What a starts from; may be inf or -inf", "0",
                   SPIM_NUMBERS(-INFINITY, INFINITY)),
          SPIM_KEY("finish", "A formula of the last a and the number of cells, n", "a",
                   SPIM_KEY_CODE),
          SPIM_WINDOW_KEYS)},
     generic, .check = check_generic, .traits = SPIM_COMPUTES},
    {{"fill-gaps", GROUP, "Each NaN becomes the mean of its valid neighbours, if it has any",
      "fill-gaps:size=3", SPIM_KEYS(SPIM_FOOTPRINT_KEYS, &spim_origin_key)},
     fill_gaps, .check = spim_window_check, .traits = SPIM_AVERAGES},
    {{0}}};
/* clang-format on */

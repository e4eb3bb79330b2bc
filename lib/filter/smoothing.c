/* Gaussians, their differences and derivatives, and other edge filters: all by lines of weights. */
#include "filter/padding.h"
#include "filter/statistics.h"
#include "filter/window.h"

/* As the kernel `line` takes it. */
typedef struct {
    int axis;
    int64_t radius;
    const float *weights;
    float parity;
    double gain;
    spim_border border;
} line;

static spim_tile compute_line(spim_run *run, const spim_node *node, spim_box box)
{
    const line *self = node->state;
    spim_work work = {
        SPIM_FLOATS_PROGRAM, "line", .visits = 2 * self->radius + 1,
        .args = {SPIM_ARGS(self->axis == 0, (cl_int)self->radius, self->parity, (float)self->gain)},
        .is_along_z = self->axis == 2};
    spim_box padded = spim_box_padded(box, self->axis, self->radius, self->radius);
    if (self->axis)
        spim_pull_for_border(run, node->input, padded, self->border, &work);
    else
        work.in = spim_pull_padded(run, node->input, padded, self->border, NULL);
    work.table =
        spim_tile_of_table(run, self->weights, (uint64_t)(self->radius + 1) * sizeof(float));
    return spim_work_into_new(run, &work, box, node->dtype);
}

static spim_node *apply(spim_build *build, spim_node *input, line weights)
{
    if (weights.axis) input = spim_node_real(build, input);
    return spim_node_add(build, input,
                         (spim_node){compute_line, input, .dtype = spim_real_type(input->dtype)},
                         &weights, sizeof weights);
}

static int64_t radius_of(const spim_build *build, double sigma)
{
    double truncate = spim_step_number(build->step, "truncate");
    return (int64_t)((isnan(truncate) ? 4 : truncate) * sigma + 0.5);
}

static double bell(int64_t offset, double sigma)
{
    return offset ? exp(-0.5 * (double)(offset * offset) / (sigma * sigma)) : 1;
}

/* The Gaussian or its second derivative, sampled as SciPy does. */
static line gaussian_line(spim_build *build, int axis, double sigma, bool is_curvature,
                          spim_border border)
{
    line result = {axis, radius_of(build, sigma), .parity = 1, .border = border};
    float *weights = spim_build_allocate(build, (uint64_t)(result.radius + 1) * sizeof *weights);
    double sum = 0;
    for (int64_t i = -result.radius; i <= result.radius; i++) sum += bell(i, sigma);
    for (int64_t i = 0; weights && i <= result.radius; i++) {
        double weight = bell(i, sigma) / sum;
        if (is_curvature) weight *= ((double)(i * i) / (sigma * sigma) - 1) / (sigma * sigma);
        weights[i] = (float)weight;
        result.gain += i ? 2 * weight : weight;
    }
    result.weights = weights;
    if (!is_curvature) result.gain = 1;
    return result;
}

static spim_node *blur_along(spim_build *build, spim_node *input, int axis, double sigma,
                             spim_border border)
{
    if (!radius_of(build, sigma)) return input;
    return apply(build, input, gaussian_line(build, axis, sigma, false, border));
}

static spim_node *extended(spim_build *build, spim_node *input, const double sigma[3],
                           spim_border border)
{
    int64_t reach[3];
    for (int axis = 0; axis < 3; axis++) reach[axis] = radius_of(build, sigma[axis]);
    return spim_node_extended(build, input, reach, border);
}

spim_node *spim_node_gaussian(spim_build *build, spim_node *input, const double sigma[3],
                              spim_border border)
{
    input = extended(build, input, sigma, border);
    for (int axis = 0; axis < 3; axis++)
        input = blur_along(build, input, axis, sigma[axis], border);
    return spim_node_real(build, input);
}

static spim_node *gaussian(spim_build *build, spim_node *input)
{
    double sigma[3];
    spim_build_triple(build, input, "sigma", 0, sigma);
    return spim_node_gaussian(build, input, sigma, spim_build_border(build));
}

static spim_node *shared(spim_build *build, spim_node *input, const double sigma[3],
                         spim_node *result)
{
    int64_t reach[3];
    for (int axis = 0; axis < 3; axis++) reach[axis] = radius_of(build, sigma[axis]);
    return spim_node_sharing(build, input, reach, result);
}

/* The blurred input less the input. Only changes are ever stored, so an offset costs no digits. */
static spim_node *change_by_blur(spim_build *build, spim_node *input, const double sigma[3],
                                 spim_border border)
{
    spim_node *change = NULL;
    for (int axis = 0; axis < 3; axis++) {
        if (!radius_of(build, sigma[axis])) continue;
        line own = gaussian_line(build, axis, sigma[axis], false, border);
        own.gain = 0;
        if (change)
            change = blur_along(build, change, axis, sigma[axis], (spim_border){border.mode});
        change = spim_node_plus(build, change, 1, apply(build, input, own));
    }
    return change ? change : spim_node_plus(build, NULL, 0, input);
}

enum { SUBTRACT, UNSHARP, DIFFERENCE };

static spim_node *high_pass(spim_build *build, spim_node *input)
{
    const spim_border border = spim_build_border(build);
    double sigma[3], wider[3];
    spim_build_triple(build, input, "sigma", 0, sigma);
    spim_build_triple(build, input, "high-sigma", 0, wider);
    for (int axis = 0; axis < 3; axis++) {
        if (!spim_step_has(build->step, "high-sigma"))
            wider[axis] = (build->step->row->variant == DIFFERENCE ? 1.6 : 1) * sigma[axis];
        if (wider[axis] < sigma[axis])
            spim_build_fail(build, "key 'high-sigma': along %c it is less than sigma", 'x' + axis);
    }

    input = spim_node_real(build, extended(build, input, wider, border));
    spim_node *change = change_by_blur(build, input, sigma, border);
    if (build->step->row->variant == SUBTRACT)
        return shared(build, input, sigma, spim_node_plus(build, NULL, -1, change));
    if (build->step->row->variant == UNSHARP)
        return shared(
            build, input, sigma,
            spim_node_plus(build, input, -spim_step_number(build->step, "amount"), change));
    return shared(build, input, wider,
                  spim_node_plus(build, change, -1, change_by_blur(build, input, wider, border)));
}

/* The derivative goes first, for its digits. SciPy goes from z to x, and pads before each pass; a
 * constant border that it has blurred by then is one that it will differentiate. */
static spim_node *laplacian_of_gaussian(spim_build *build, spim_node *input)
{
    const spim_border border = spim_build_border(build);
    double sigma[3];
    spim_build_triple(build, input, "sigma", 0, sigma);
    input = spim_node_real(build, extended(build, input, sigma, border));
    spim_node *sum = NULL;
    for (int axis = 0; axis < 3; axis++) {
        if (sigma[axis] < 1e-15) continue;
        line curvature = gaussian_line(build, axis, sigma[axis], true, border);
        spim_node *term = apply(build, input, curvature);
        for (int other = 2; other >= 0; other--) {
            spim_border beyond = {border.mode, border.value * (other > axis ? curvature.gain : 1)};
            if (other != axis) term = blur_along(build, term, other, sigma[other], beyond);
        }
        sum = spim_node_plus(build, sum, 1, term);
    }
    if (!sum) spim_build_fail(build, "key 'sigma': it is 0 along every axis");
    return sum ? shared(build, input, sigma, sum) : input;
}

enum { LAPLACE, SOBEL };

static spim_node *edges(spim_build *build, spim_node *input)
{
    static const float curvature[] = {-2, 1}, slope[] = {0, 1}, smoothing[] = {2, 1};
    const spim_border border = spim_build_border(build);
    const int axes = input->size[2] > 1 ? 3 : 2;
    const bool is_sobel = build->step->row->variant == SOBEL;
    const int64_t reach[3] = {1, 1, 1};

    input = spim_node_real(build, spim_node_extended(build, input, reach, border));
    spim_node *all = NULL;
    for (int axis = 0; axis < axes; axis++) {
        spim_node *term =
            apply(build, input,
                  (line){axis, 1, is_sobel ? slope : curvature, is_sobel ? -1 : 1, 0, border});
        for (int other = axes - 1; other >= 0 && is_sobel; other--)
            if (other != axis) term = apply(build, term, (line){other, 1, smoothing, 1, 4, border});
        spim_operation join = {is_sobel ? VOXEL_HYPOT : VOXEL_MIX, 1, 1};
        all = all ? spim_node_operate(build, join, all, term, term->dtype) : term;
    }
    return spim_node_sharing(build, input, reach, all);
}

typedef struct {
    spim_window_job job;
    spim_node *data; /* the input, with its padding */
} edge_keeping;

static void study_contrast(spim_run *run, const spim_node *node, spim_facts *facts)
{
    spim_range_of(run, ((const edge_keeping *)node->state)->data, facts->numbers);
}

static spim_tile compute_bilateral(spim_run *run, const spim_node *node, spim_box box)
{
    spim_work work = spim_window_prepare(run, node, &((const edge_keeping *)node->state)->job, box);
    if (node->study) {
        double sigma = 0.1 * (node->facts->numbers[1] - node->facts->numbers[0]);
        work.args[1] = spim_arg_float(sigma > 1e-37 ? (float)(1 / sigma) : 0);
    }
    return spim_work_into_new(run, &work, box, node->dtype);
}

static spim_node *bilateral(spim_build *build, spim_node *input)
{
    double sigma[3], range = spim_step_number(build->step, "sigma-range");
    int64_t size[3];
    spim_build_triple(build, input, "sigma", 0, sigma);
    for (int axis = 0; axis < 3; axis++) size[axis] = 2 * radius_of(build, sigma[axis]) + 1;
    spim_window window = spim_window_box(build, size, spim_build_border(build), true);
    for (int64_t i = 0; window.weights && i < window.count; i++) {
        double weight = 1;
        for (int64_t axis = 0, cell = i; axis < 3; cell /= size[axis++])
            weight *= bell(cell % size[axis] - size[axis] / 2, sigma[axis]);
        window.weights[i] = (float)fmax(weight, 1e-37);
    }
    spim_window_job job = {
        window, {SPIM_FLOATS_PROGRAM, "bilateral", .args = {SPIM_ARG((float)(1 / range))}}, 16};
    spim_node node = {compute_bilateral, spim_node_under(build, input, &window),
                      .dtype = spim_real_type(input->dtype),
                      .study = isnan(range) ? study_contrast : NULL};
    return spim_node_add(build, input, node, &(edge_keeping){job, input}, sizeof(edge_keeping));
}

#define GROUP "Smoothing and edges"
#define SIGMA(name, summary, value)                                                       \
    SPIM_KEY(name, summary, value, SPIM_NUMBERS(0, SPIM_LARGEST_SIGMA), .per_axis = true, \
             .takes_um = true)
#define SPREAD(value) SIGMA("sigma", "The Gaussian's standard deviation; 0 skips an axis", value)
#define REACH(value)                                                                    \
    SPIM_KEY("truncate", "The window's radius, in sigmas", value, SPIM_NUMBERS(0, 10)), \
        SPIM_BORDER_KEYS

/* clang-format off */
const spim_filter_row spim_smoothing_filters[] = {
    {{"gaussian", GROUP, "Gaussian blur", "gaussian:sigma=2", SPIM_KEYS(SPREAD("1"), REACH("4"))},
     gaussian, .traits = SPIM_AVERAGES},
    {{"difference-of-gaussians", GROUP, "A blur less a wider one, which keeps a band of sizes",
      "difference-of-gaussians:sigma=1:high-sigma=4",
      SPIM_KEYS(SPREAD("1"), SIGMA("high-sigma", "The wider one's; 1.6 sigma by default", NULL),
                REACH("4"))},
     high_pass, DIFFERENCE, .traits = SPIM_COMPUTES},
    {{"laplacian-of-gaussian", GROUP, "The blurred data's curvature, negative in bright spots",
      "laplacian-of-gaussian:sigma=2", SPIM_KEYS(SPREAD("1"), REACH("4"))},
     laplacian_of_gaussian, .traits = SPIM_COMPUTES},
    {{"unsharp", GROUP, "Sharpens: v + amount (v - blur)", "unsharp:sigma=2:amount=1",
      SPIM_KEYS(SPREAD("1"),
                SPIM_KEY("amount", "How much detail is added", "1", SPIM_NUMBERS(-100, 100)),
                REACH("4"))},
     high_pass, UNSHARP, .traits = SPIM_AVERAGES},
    {{"subtract-gaussian", GROUP, "The data less its blur, which removes a smooth background",
      "subtract-gaussian:sigma=10", SPIM_KEYS(SPREAD("10"), REACH("4"))},
     high_pass, SUBTRACT, .traits = SPIM_COMPUTES},
    {{"bilateral", GROUP, "A blur that does not cross edges", "bilateral:sigma=1",
      SPIM_KEYS(SPREAD("1"),
                SPIM_KEY("sigma-range", "The standard deviation for differences in value; a tenth "
                         "of the channel's range by default", NULL, SPIM_NUMBERS(1e-30, 1e30)),
                REACH("2"))},
     bilateral, .traits = SPIM_AVERAGES},
    {{"sobel", GROUP, "The gradient's magnitude", "sobel", SPIM_KEYS(SPIM_BORDER_KEYS)},
     edges, SOBEL, .traits = SPIM_COMPUTES},
    {{"laplace", GROUP, "The sum of the second differences", "laplace",
      SPIM_KEYS(SPIM_BORDER_KEYS)},
     edges, LAPLACE, .traits = SPIM_COMPUTES},
    {{0}}};
/* clang-format on */

/* Extremes and moments. A box is taken one axis at a time. */
#include "filter/padding.h"
#include "filter/window.h"

/* Up to here a comb reads every cell, and a sum or a variance does so too. */
enum { LONGEST_SINGLE_COMB = 24, MOST_DIRECT_CELLS = 343 };

typedef struct {
    int axis;
    int64_t width, before;
    spim_border border;
    spim_program_kind program;
    key_code code;
} pass;

static spim_tile compute_along_x(spim_run *run, const spim_node *node, spim_box box)
{
    const pass *self = node->state;
    spim_box padded = spim_box_padded(box, 0, self->before, self->width - 1 - self->before);
    spim_work work = {self->program, "comb"};
    work.in = spim_pull_padded(run, node->input, padded, self->border,
                               self->program == SPIM_KEYS_PROGRAM ? &self->code : NULL);
    work.in = spim_tile_shifted(work.in, (const int64_t[]){self->before, 0, 0});

    cl_int width = (cl_int)self->width;
    cl_int stride = width > LONGEST_SINGLE_COMB ? (cl_int)sqrt(width) : 1;
    if (stride > 1) {
        work.other = work.in;
        work.in =
            spim_tile_create(run, spim_box_padded(work.in.box, 0, 0, 1 - stride), node->dtype);
        spim_work_do(
            run,
            &(spim_work){
                self->program, "comb", work.other, work.in, stride, {SPIM_ARGS(stride, 1, 0)}});
    }
    work.code = self->code;
    work.visits = width / stride + width % stride;
    work.args[0] = spim_arg_int(width / stride);
    work.args[1] = spim_arg_int(stride);
    work.args[2] = spim_arg_int(width % stride);
    return spim_work_into_new(run, &work, box, node->dtype);
}

static spim_tile compute_running(spim_run *run, const spim_node *node, spim_box box)
{
    const pass *self = node->state;
    spim_work work = {self->program,
                      "running",
                      .visits = 4 + self->width / spim_box_side(box, self->axis),
                      .args = {SPIM_ARGS((cl_int)self->width, (cl_int)self->before)},
                      .code = self->code,
                      .is_along_z = self->axis == 2,
                      .item = {self->width},
                      .is_on_grid = true};
    spim_box padded =
        spim_box_padded(box, self->axis, self->before, self->width - 1 - self->before);
    spim_pull_for_border(run, node->input, padded, self->border, &work);
    return spim_work_into_new(run, &work, box, node->dtype);
}

/* The maximum of keys with a code, and the mean without. */
static spim_node *along(spim_build *build, spim_node *input, const spim_window *window, int axis,
                        const key_code *code)
{
    if (window->size[axis] == 1) return input;
    pass state = {axis,
                  window->size[axis],
                  window->before[axis],
                  window->border,
                  code ? SPIM_KEYS_PROGRAM : SPIM_FLOATS_PROGRAM,
                  code ? *code : (key_code){0}};
    if (axis && !code) input = spim_node_real(build, input);
    spim_node node = spim_picking_node(axis ? compute_running : compute_along_x, input);
    if (!code) node = (spim_node){node.compute, input, .dtype = spim_real_type(input->dtype)};
    return spim_node_add(build, input, node, &state, sizeof state);
}

spim_node *spim_node_extreme(spim_build *build, spim_node *input, spim_window window,
                             bool is_minimum, spim_gap_rule gaps)
{
    key_code code = spim_key_code(input->dtype, is_minimum, gaps);
    const double loser = is_minimum ? INFINITY : -INFINITY;
    input = spim_node_blanked(build, input, input->padding, gaps == SPIM_GAPS_SPREAD ? loser : NAN);
    if (window.weights)
        return spim_node_window(
            build, input, (spim_window_job){window, {SPIM_KEYS_PROGRAM, "largest", .code = code}});
    /* The halo along z is the dearest to carry on. */
    for (int axis = 2; axis >= 0; axis--) input = along(build, input, &window, axis, &code);
    return input;
}

static spim_node *direct_moment(spim_build *build, spim_node *input, spim_node *addend,
                                spim_window window, int moment)
{
    spim_work work = {SPIM_FLOATS_PROGRAM, "moments", .args = {SPIM_ARG(moment)}};
    return spim_node_window(build, input, (spim_window_job){window, work, 2, .addend = addend});
}

/* The variance of a box is the mean of its lines' variances plus the variance of their means. The
 * means are kept as their excess over the input, so that an offset costs them no digits. */
static spim_node *box_variance(spim_build *build, spim_node *input, spim_window window)
{
    spim_node *excess = NULL, *variance = NULL;
    spim_window flat_beyond = window;
    flat_beyond.border.value = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (window.size[axis] == 1) continue;
        spim_window line = {{1, 1, 1}, .count = window.size[axis], .border = window.border};
        line.size[axis] = window.size[axis];
        line.before[axis] = window.before[axis];
        if (variance) variance = along(build, variance, &flat_beyond, axis, NULL);
        variance = spim_node_plus(build, variance, 1,
                                  direct_moment(build, input, excess, line, MOMENT_VARIANCE));
        excess = direct_moment(build, input, excess, line, MOMENT_EXCESS);
    }
    int64_t reach[3];
    spim_window_reach(&window, 1, reach);
    return variance ? spim_node_sharing(build, input, reach, variance) : input;
}

spim_node *spim_node_moment(spim_build *build, spim_node *input, spim_window window, int moment)
{

    input = spim_node_under(build, input, &window);
    if (window.weights || window.count == 1 ||
        (moment != MOMENT_MEAN && window.count <= MOST_DIRECT_CELLS))
        return direct_moment(build, input, NULL, window, moment);
    spim_operation last = {moment == MOMENT_STD ? VOXEL_ROOT : VOXEL_MIX, (double)window.count};
    if (moment >= MOMENT_VARIANCE)
        input = box_variance(build, input, window);
    else
        for (int axis = 0; axis < 3; axis++) input = along(build, input, &window, axis, NULL);
    return moment == MOMENT_STD || moment == MOMENT_SUM
               ? spim_node_operate(build, last, input, NULL, input->dtype)
               : input;
}

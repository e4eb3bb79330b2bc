/* Removing stripes, in blocks that lie on a grid of the volume, so that tiles change no bit.
 * kernels/filter/stripes.cl has the method. */
#include "compute/context.h"
#include "filter/correcting.h"
#include "filter/geometry.h"
#include "filter/padding.h"
#include "filter/stripe_survey.h"
#include "kernels/filter/stripes_job.h"

enum { BLOCK_ROWS = 256, HALO_ROWS = 32, BLOCK_PLANES = 16, WIDEST_CELL = 64 };
enum { CELL_COST = 200, LAUNCH_COST = 100000 }; /* in visits of a voxel, for one kernel */

typedef struct {
    spim_stripes given;
    spim_stripes found[]; /* for each channel */
} destriping;

typedef struct {
    spim_run *run;
    stripes_job job;
} block;

/* `more` is the kernel's further arguments, or zeroed. */
static void launch(block *self, const char *name, spim_range range, const spim_arg more[2])
{
    spim_run *run = self->run;
    const stripes_job *job = &self->job;
    const spim_progress progress =
        spim_run_spend(run, (double)job->cells * job->rows * job->planes * CELL_COST + LAUNCH_COST);
    if (!spim_run_is_live(run)) return;
    spim_kernel *kernel;
    const spim_arg args[5] = {SPIM_ARGS(run->arena, SPIM_STRUCT(stripes_job, job)), more[0],
                              more[1]};
    range.watch = &run->watch;
    run->status = spim_kernel_get(run->device, "stripes.cl",
                                  spim_run_is_gpu_form(run) ? "-DIS_GPU_FORM=1" : "-DIS_GPU_FORM=0",
                                  name, &kernel, &run->error);
    SPIM_RUN_TRY(run, spim_progress_report(progress, 0, &run->error));
    SPIM_RUN_TRY(run, spim_launch(kernel, range, args, &run->error));
}

static spim_range each_cell(const stripes_job *job, int64_t rows, int64_t planes)
{
    return (spim_range){{job->cells, rows, planes}, {STRIPE_CELL_GROUP, 8, 1}};
}

static void find_gains(block *self, spim_memory *input)
{
    const stripes_job *job = &self->job;
    const int lanes = spim_run_is_gpu_form(self->run) ? 1 : STRIPE_CELL_GROUP;
    const spim_range cells = each_cell(job, job->rows, job->planes),
                     plane = each_cell(job, job->rows, 1),
                     rows = {{job->rows, 1, job->planes}, {32, 1, 1}},
                     columns = {{job->cells / lanes, 1, job->planes},
                                {STRIPE_CELL_GROUP / lanes, 1, 1}};
    const spim_arg none[2] = {{0}};
    launch(self, "find_slopes", cells, (spim_arg[2]){SPIM_ARG(input)});
    /* The last round needs the planes on either side. */
    for (cl_int round = 0; round < STRIPE_LAST_ROUND + (job->planes > 1); round++) {
        const bool predicts = round == STRIPE_LAST_ROUND;
        if (predicts) launch(self, "predict_specimen", cells, none);
        launch(self, "weigh_cells", cells,
               (spim_arg[2]){SPIM_ARGS(predicts ? CELL_FIRST : CELL_SLOPE, round)});
        if (round) launch(self, "pool_along_z", plane, none);
        launch(self, "pool_along_x", rows, none);
        if (!round) launch(self, "compare_planes", cells, none);
        if (round < STRIPE_LAST_ROUND)
            launch(self, "learn_slack", columns,
                   (spim_arg[2]){SPIM_ARG(round ? CELL_SLACK_X : CELL_SLACK_Z)});
        if (!round) launch(self, "pool_along_z", plane, none);
        if (round < STRIPE_LAST_ROUND - 1) continue;
        launch(self, "doubt_cells", cells, (spim_arg[2]){SPIM_ARG(round)});
        launch(self, "find_shadows", columns, (spim_arg[2]){SPIM_ARG(round)});
    }
}

static void destripe_block(spim_run *run, const spim_node *node, spim_box own, spim_tile out)
{
    const spim_stripes *stripes = &((const destriping *)node->state)->found[run->channel];
    const spim_box box = spim_box_grown(own, (const int64_t[]){0, HALO_ROWS * stripes->scale, 0},
                                        spim_node_box(node));
    const int64_t back[3] = {0, -box.start[1], -box.start[2]}, width = node->size[0],
                  cells = spim_round_up(spim_ceil_div(width, WIDEST_CELL), STRIPE_CELL_GROUP),
                  rows = spim_ceil_div(spim_box_side(box, 1), stripes->scale),
                  planes = spim_box_side(box, 2);
    /* The odd length keeps the arrays out of each other's cache sets. */
    const int64_t floats =
        (cells * STRIPE_PITCH(rows) * planes / STRIPE_CELL_GROUP | 1) * STRIPE_CELL_GROUP;
    const spim_tile in = spim_tile_shifted(spim_pull(run, node->input, box), back),
                    arrays = spim_tile_create_dense(
                        run, (spim_box){.stop = {floats, CELL_ARRAYS, 1}}, SPIM_DTYPE_FLOAT32);
    out.box = spim_box_meet(out.box, own);
    out = spim_tile_shifted(out, back);
    block self = {run,
                  {spim_int4(out.box.start), spim_int4(out.box.stop), in.place, out.place,
                   arrays.place.start, arrays.place.row, (cl_int)width, (cl_int)rows,
                   (cl_int)planes, (cl_int)in.dtype, (cl_int)cells,
                   (cl_int)spim_round_up(spim_ceil_div(width, cells), STRIPE_RUN),
                   (float)stripes->offset, (float)stripes->grain, (float)stripes->caution,
                   stripes->kind == SPIM_STRIPES_BOTH, (cl_int)stripes->scale}};
    find_gains(&self, in.memory);
    launch(&self, "relight",
           each_cell(&self.job, spim_box_side(out.box, 1), spim_box_side(out.box, 2)),
           (spim_arg[2]){SPIM_ARG(in.memory)});
    spim_tile_drop(run, in);
    spim_tile_drop(run, arrays);
}

/* Sets a block's ends along an axis, round an index. A short last block joins the one before. */
static void place_block(spim_box *box, const spim_node *node, int axis, int64_t index)
{
    const int64_t side = axis == 1 ? BLOCK_ROWS : BLOCK_PLANES, size = node->size[axis],
                  last = spim_max((size + side / 2) / side - 1, 0) * side;
    box->start[axis] = spim_min(index / side * side, last);
    box->stop[axis] = box->start[axis] == last ? size : box->start[axis] + side;
}

static spim_tile compute_destriped(spim_run *run, const spim_node *node, spim_box box)
{
    const spim_tile out = spim_tile_create(run, box, node->dtype);
    spim_box own = spim_node_box(node);
    for (int64_t z = box.start[2]; z < box.stop[2]; z = own.stop[2]) {
        place_block(&own, node, 2, z);
        for (int64_t y = box.start[1]; y < box.stop[1]; y = own.stop[1]) {
            place_block(&own, node, 1, y);
            destripe_block(run, node, own, out);
        }
    }
    return out;
}

static void study_stripes(spim_run *run, const spim_node *node, spim_facts *facts)
{
    (void)facts;
    destriping *self = (destriping *)node->state;
    const spim_stripes found = self->found[run->channel] =
        spim_stripes_of(run, node->input, self->given);
    if (!run->status)
        spim_log(&run->device->logger, SPIM_LOG_DEBUG, "%s: dark=%.6g:stripes=%s in channel %d",
                 node->title, found.offset, found.kind == SPIM_STRIPES_BOTH ? "both" : "dark",
                 (int)run->channel);
}

spim_node *spim_destripe(spim_build *build, spim_node *input)
{
    static const char *const orders[] = {"xyz", "yxz", "zyx"};
    const int axis = (int)spim_step_number(build->step, "axis");
    if (input->size[axis] < STRIPE_RUN) {
        spim_log(&build->ctx->logger, SPIM_LOG_WARNING,
                 "%s: '%s' has fewer than %d voxels along %c, too few to tell stripes by, and "
                 "stays as it is",
                 build->title, build->source->name, STRIPE_RUN, 'x' + axis);
        return spim_node_operate(build, (spim_operation){VOXEL_COPY}, input, NULL,
                                 SPIM_DTYPE_FLOAT32);
    }
    if (input->padding.count ||
        (input->dtype != SPIM_DTYPE_UINT8 && input->dtype != SPIM_DTYPE_UINT16))
        input = spim_node_blanked(build, spim_node_cast(build, input, SPIM_DTYPE_FLOAT32),
                                  input->padding, NAN);
    const int64_t scale = (int64_t)spim_step_number(build->step, "scale");
    build->halo[axis == 1 ? 0 : 1] = HALO_ROWS * scale;
    if (axis) input = spim_node_moved(build, input, spim_move_ordered(input, orders[axis]));
    destriping *state = spim_build_allocate(
        build, sizeof *state + (uint64_t)build->source->info.shape.c * sizeof *state->found);
    if (!state) return input;
    state->given = (spim_stripes){
        spim_step_number(build->step, "dark"),
        .kind = (spim_stripe_kind)spim_step_number(build->step, "stripes"), .scale = scale};
    spim_node *result = spim_node_add(
        build, input,
        (spim_node){compute_destriped, input, .dtype = SPIM_DTYPE_FLOAT32, .study = study_stripes},
        state, 0);
    return axis ? spim_node_moved(build, result, spim_move_ordered(result, orders[axis])) : result;
}

/* Folding voxels into blocks. */
#include "filter/pooling.h"

#include "filter/geometry.h"
#include "filter/padding.h"

static spim_tile pool(spim_run *run, spim_work work, const int64_t sides[3], spim_dtype dtype)
{
    spim_box blocks;
    work.visits = sides[0] > 1 ? 16 : 4;
    for (int axis = 0; axis < 3; axis++) {
        blocks.start[axis] = work.in.box.start[axis] / sides[axis];
        blocks.stop[axis] = spim_ceil_div(work.in.box.stop[axis], sides[axis]);
        work.visits *= spim_min(sides[axis], spim_box_side(work.in.box, axis));
    }
    work.args[0] = spim_arg_int4(spim_int4(sides));
    work.out = spim_tile_create(run, blocks, dtype);
    spim_work_do(run, &work);
    return work.out;
}

spim_tile spim_tile_pool_extremes(spim_run *run, spim_tile voxels, const int64_t sides[3],
                                  bool is_minimum, spim_gap_rule gaps)
{
    key_code code = spim_key_code(voxels.dtype, is_minimum, gaps);
    return pool(run, (spim_work){SPIM_KEYS_PROGRAM, "pool_extremes", voxels, .code = code}, sides,
                voxels.dtype);
}

static spim_tile pool_moments(spim_run *run, spim_tile voxels, spim_tile mask,
                              const int64_t sides[3], int moment)
{
    spim_work work = {SPIM_FLOATS_PROGRAM, "pool_moments", voxels, .args = {[1] = SPIM_ARG(moment)},
                      .other = mask};
    return pool(run, work, sides, spim_real_type(voxels.dtype));
}

spim_tile spim_tile_pool_moments(spim_run *run, spim_tile voxels, const int64_t sides[3],
                                 int moment)
{
    return pool_moments(run, voxels, (spim_tile){0}, sides, moment);
}

enum { MAX, MIN, MEAN, SUM, STD };
#define REDUCTIONS SPIM_CHOICES("max", "min", "mean", "sum", "std")

typedef struct {
    int64_t sides[3];
    int reduction;
} binning;

static spim_tile compute_blocks(spim_run *run, const spim_node *node, spim_box box)
{
    static const int moments[] = {[MEAN] = MOMENT_MEAN, [SUM] = MOMENT_SUM, [STD] = MOMENT_STD};
    const binning *self = node->state;
    for (int axis = 0; axis < 3; axis++) {
        box.start[axis] *= self->sides[axis];
        box.stop[axis] = spim_min(box.stop[axis] * self->sides[axis], node->input->size[axis]);
    }
    const spim_padding *padding = &node->input->padding;
    const bool is_minimum = self->reduction == MIN;
    spim_tile voxels = spim_pull(run, node->input, box), blocks;
    if (self->reduction <= MIN) {
        voxels = spim_tile_blanked(run, voxels, padding, is_minimum ? INFINITY : -INFINITY);
        blocks = spim_tile_pool_extremes(run, voxels, self->sides, is_minimum, SPIM_GAPS_SPREAD);
    } else {
        spim_tile mask = spim_tile_of_data(run, padding, box);
        blocks = pool_moments(run, voxels, mask, self->sides, moments[self->reduction]);
        spim_tile_drop(run, mask);
    }
    spim_tile_drop(run, voxels);
    return blocks;
}

/* With `picks`, a block becomes its middle voxel. */
static spim_node *binned(spim_build *build, spim_node *input, const double sides[3], bool picks)
{
    binning state = {.reduction = (int)spim_step_number(build->step, "reduce")};
    if (picks) state.reduction = MAX;
    if (input->content == SPIM_LABELS && state.reduction > MIN) {
        spim_build_spare_labels(build, "reduce", "a block keeps its highest");
        state.reduction = MAX;
    }
    if (state.reduction > MIN) input = spim_node_computable(build, input);
    spim_node node = {compute_blocks, input, .content = input->content};
    if (state.reduction > MIN)
        node = (spim_node){compute_blocks, input, .dtype = spim_real_type(input->dtype)};
    for (int axis = 0; axis < 3; axis++) {
        state.sides[axis] = spim_min((int64_t)sides[axis], input->size[axis]);
        node.size[axis] = spim_ceil_div(input->size[axis], state.sides[axis]);
        build->sides[axis] *= (double)state.sides[axis];
        spim_vec *column = &build->input_from_output.column[axis];
        *column = spim_vec_scale(*column, (double)state.sides[axis]);
    }
    build->keeps_scale = state.reduction <= MEAN;
    if (picks) return spim_node_picked(build, input, state.sides);
    node.padding = spim_padding_pooled(build, input, state.sides, node.size);
    spim_node *blocks = spim_node_add(build, input, node, &state, sizeof state);
    return state.reduction > MIN ? spim_node_cast(build, blocks, SPIM_DTYPE_FLOAT32) : blocks;
}

static spim_node *bin(spim_build *build, spim_node *input)
{
    double sides[3];
    spim_build_triple(build, input, "size", 1, sides);
    /* The highest label of each block would make objects grow. */
    const bool picks_labels = input->content == SPIM_LABELS &&
                              (build->follows || spim_step_number(build->step, "reduce") > MIN);
    if (picks_labels) spim_build_spare_labels(build, "reduce", "a block keeps its middle voxel");
    return binned(build, input, sides,
                  picks_labels || spim_build_guess_labels(build, "reduce", "mean"));
}

static spim_node *project(spim_build *build, spim_node *input)
{
    static const char *const last_goes[] = {"yzx", "xzy", "xyz"};
    const char *order = last_goes[(int)spim_step_number(build->step, "axis")];
    input = spim_node_moved(build, input, spim_move_ordered(input, order));
    build->in_um[2] = false; /* the stack's depth is no thickness of what the plane shows */
    return binned(build, input, (const double[]){1, 1, (double)input->size[2]}, false);
}

/* clang-format off */
const spim_filter_row spim_pooling_filters[] = {
    {{"bin", spim_geometry_group, "Joins blocks of voxels; the volume's faces cut the last ones",
      "bin:size=2",
      SPIM_KEYS(SPIM_INDICES("size", "A block's sides", "2", 1),
                SPIM_KEY("reduce", "What a block becomes; for labels, its middle voxel unless this is max or min", "mean", REDUCTIONS))},
     bin, .traits = SPIM_RESAMPLES},
    {{"project", spim_geometry_group, "Folds an axis, which leaves a plane of the other two",
      "project:axis=z:reduce=max",
      SPIM_KEYS(SPIM_KEY("axis", "The axis to fold", "z", SPIM_AXES),
                SPIM_KEY("reduce", "What each line along it becomes", "max", REDUCTIONS))},
     project},
    {{0}}};
/* clang-format on */

/* Crops, flips and transposes. */
#include "filter/geometry.h"

#include "compute/context.h"
#include "filter/padding.h"

static spim_tile compute_moved(spim_run *run, const spim_node *node, spim_box box)
{
    const spim_move *move = node->state;
    spim_box from;
    int64_t origin[3], back[3];
    bool only_shifts = true;
    for (int axis = 0; axis < 3; axis++) {
        int64_t first = move->start[axis] + move->step[axis] * box.start[axis];
        int64_t last = move->start[axis] + move->step[axis] * (box.stop[axis] - 1);
        from.start[move->from[axis]] = spim_min(first, last);
        from.stop[move->from[axis]] = spim_max(first, last) + 1;
        origin[move->from[axis]] = move->start[axis];
        back[axis] = -move->start[axis];
        only_shifts &= move->from[axis] == axis && move->step[axis] == 1;
    }
    spim_work work = {SPIM_KEYS_PROGRAM, "move", spim_pull(run, node->input, from), .visits = 16};
    if (only_shifts) return spim_tile_shifted(work.in, back);

    const int64_t voxel = (int64_t)spim_dtype_size(node->dtype);
    const int64_t pitches[3] = {voxel, work.in.place.row, work.in.place.plane};
    int64_t strides[3];
    for (int axis = 0; axis < 3; axis++)
        strides[axis] = move->step[axis] * pitches[move->from[axis]];
    work.in.place = (tile_place){spim_tile_offset(work.in, origin), strides[1], strides[2]};
    /* A stride that is never taken may be too long for an int. */
    if (spim_box_side(box, 0) == 1) {
        work.in.place.start += box.start[0] * (strides[0] - voxel);
        strides[0] = voxel;
    }
    work.args[0] = spim_arg_int((cl_int)(strides[0] / voxel));
    return spim_work_into_new(run, &work, box, node->dtype);
}

spim_node *spim_node_moved(spim_build *build, spim_node *input, spim_move move)
{
    const spim_build before = *build;
    spim_node node = {compute_moved, input, .content = input->content};
    spim_affine map = {0};
    for (int axis = 0; axis < 3; axis++) {
        const double step = (double)move.step[axis];
        map.column[axis].at[move.from[axis]] = step;
        map.shift.at[move.from[axis]] = (double)move.start[axis] + 0.5 - 0.5 * step;
        node.size[axis] = move.size[axis];
        build->sides[axis] = before.sides[move.from[axis]] * fabs(step);
        build->in_um[axis] = before.in_um[move.from[axis]];
    }
    build->input_from_output = spim_affine_compose(&build->input_from_output, &map);
    node.padding = spim_padding_sampled(build, input, &map, node.size, false);
    return spim_node_add(build, input, node, &move, sizeof move);
}

spim_move spim_move_ordered(const spim_node *input, const char *order)
{
    spim_move move = {.step = {1, 1, 1}};
    for (int axis = 0; axis < 3; axis++) {
        move.from[axis] = order[axis] - 'x';
        move.size[axis] = input->size[move.from[axis]];
    }
    return move;
}

void spim_move_flip(spim_move *move, int axis)
{
    move->start[axis] = move->size[axis] - 1;
    move->step[axis] = -1;
}

void spim_build_spare_labels(const spim_build *build, const char *key, const char *instead)
{
    if (spim_step_has(build->step, key) && !build->follows)
        spim_log(&build->ctx->logger, SPIM_LOG_WARNING,
                 "%s: %s=%s would invent labels, so for those %s", build->title, key,
                 spim_step_setting(build->step, key)->text, instead);
}

bool spim_build_guess_labels(const spim_build *build, const char *key, const char *value)
{
    if (!build->has_patches || spim_step_has(build->step, key)) return false;
    if (!build->follows)
        spim_log(
            &build->ctx->logger, SPIM_LOG_WARNING,
            "%s: '%s' looks like labels or a mask, so its voxels are picked; %s=%s averages them",
            build->title, build->source->name, key, value);
    return true;
}

static spim_node *crop(spim_build *build, spim_node *input)
{
    double start[3], stop[3], step[3];
    spim_build_triple(build, input, "start", 0, start);
    spim_build_triple(build, input, "stop", INFINITY, stop);
    spim_build_triple(build, input, "step", 1, step);
    /* A single plane has no use for z, but a crop that names other planes leaves nothing of it. */
    const spim_setting *first = spim_step_setting(build->step, "start");
    if (input->size[2] == 1 && first->count == 3 && first->numbers[2] > 0) start[2] = 1;
    spim_move move = spim_move_ordered(input, "xyz");
    for (int axis = 0; axis < 3; axis++) {
        if (isfinite(stop[axis]) && stop[axis] > (double)input->size[axis] && !build->follows)
            spim_log(&build->ctx->logger, SPIM_LOG_NOTE,
                     "%s: it stops at %c = %d, where the data does", build->title, 'x' + axis,
                     (int)input->size[axis]);
        int64_t end = (int64_t)fmin(stop[axis], (double)input->size[axis]);
        move.start[axis] = (int64_t)start[axis];
        move.step[axis] = (int64_t)step[axis];
        if (move.start[axis] >= end)
            spim_build_fail(build,
                            "nothing is left along %c, where the data spans 0:%d; start must "
                            "lie inside it, and before stop",
                            'x' + axis, (int)input->size[axis]);
        else
            move.size[axis] = spim_ceil_div(end - move.start[axis], move.step[axis]);
        build->cuts |= move.size[axis] < input->size[axis];
    }
    return spim_node_moved(build, input, move);
}

static spim_node *flip(spim_build *build, spim_node *input)
{
    spim_move move = spim_move_ordered(input, "xyz");
    spim_move_flip(&move, (int)spim_step_number(build->step, "axis"));
    return spim_node_moved(build, input, move);
}

static const char *const orders[] = {"yxz", "xzy", "zyx", "yzx", "zxy", "xyz", NULL};

static spim_node *transpose(spim_build *build, spim_node *input)
{
    const char *order = orders[(int)spim_step_number(build->step, "order")];
    return spim_node_moved(build, input, spim_move_ordered(input, order));
}

/* clang-format off */
const spim_filter_row spim_geometry_filters[] = {
    {{"crop", spim_geometry_group, "Keeps a box, or every step-th voxel of it",
      "crop:start=0,0,0:stop=100,100,50",
      SPIM_KEYS(SPIM_INDICES("start", "The first voxel", "0", 0),
                SPIM_INDICES("stop", "The first voxel that is left out; the end by default", NULL,
                             1),
                SPIM_INDICES("step", "From one voxel that is kept to the next", "1", 1))},
     crop},
    {{"flip", spim_geometry_group, "Mirrors an axis", "flip:axis=x",
      SPIM_KEYS(SPIM_KEY("axis", "The axis to mirror", "x", SPIM_AXES))},
     flip},
    {{"transpose", spim_geometry_group, "Exchanges axes", "transpose:order=yxz",
      SPIM_KEYS(SPIM_KEY("order", "The axes that become x, y and z", "yxz", SPIM_KEY_CHOICE,
                         orders))},
     transpose},
    {{0}}};
/* clang-format on */

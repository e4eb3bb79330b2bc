/* Giving padding a value on the device: a constant, or the data's mirror image. */
#include "filter/padding.h"

#include <stdlib.h>

#include "filter/window.h"
#include "math/polytope.h"

static bool meets_padding(const spim_run *run, const spim_padding *padding, spim_box box)
{
    return spim_padding_meets(padding, run->time, run->channel, box);
}

/* The host says where a pad lies in each row, so the device agrees with it on every voxel. */
static void fill_pad(spim_run *run, spim_tile tile, const spim_pad *pad, double value)
{
    spim_bounds inside = spim_bounds_cut(spim_box_bounds(tile.box), pad->sides, pad->side_count);
    if (spim_bounds_are_empty(inside)) return;
    const spim_box box = tile.box = spim_box_around(inside, 1e-3, tile.box);
    const int64_t height = spim_box_side(box, 1), rows = height * spim_box_side(box, 2);
    if (spim_box_is_empty(box)) return;

    cl_int2 *spans = spim_run_is_live(run) ? calloc((size_t)rows, sizeof *spans) : NULL;
    if (spim_run_is_live(run) && !spans) run->status = spim_fail_memory(&run->error, "padding");
    for (int64_t row = 0; spans && row < rows; row++) {
        int64_t span[2] = {box.start[0], box.stop[0]};
        if (spim_pad_span(pad, box.start[1] + row % height, box.start[2] + row / height, span))
            spans[row] = (cl_int2){{(cl_int)span[0], (cl_int)span[1]}};
    }
    spim_work work = {SPIM_KEYS_PROGRAM, "fill_spans", tile, tile, .border.value = value};
    work.table = spim_tile_of_table(run, spans, (uint64_t)rows * sizeof *spans);
    free(spans);
    spim_work_do(run, &work);
    spim_tile_drop(run, work.table);
}

spim_tile spim_tile_blanked(spim_run *run, spim_tile tile, const spim_padding *padding,
                            double value)
{
    for (int64_t i = 0; i < padding->count; i++) {
        if (!meets_padding(run, &(spim_padding){&padding->pads[i], 1}, tile.box)) continue;
        tile = spim_tile_to_change(run, tile);
        fill_pad(run, tile, &padding->pads[i], value);
    }
    return tile;
}

static spim_tile data_mask(spim_run *run, const spim_padding *padding, spim_box box)
{
    spim_tile tile = spim_tile_create(run, box, SPIM_DTYPE_UINT8);
    fill_pad(run, tile, &(spim_pad){0}, 1);
    return spim_tile_blanked(run, tile, padding, 0);
}

spim_tile spim_tile_of_data(spim_run *run, const spim_padding *padding, spim_box box)
{
    return meets_padding(run, padding, box) ? data_mask(run, padding, box) : (spim_tile){0};
}

static spim_tile compute_blanked(spim_run *run, const spim_node *node, spim_box box)
{
    return spim_tile_blanked(run, spim_pull(run, node->input, box), &node->padding,
                             *(const double *)node->state);
}

static spim_node *blanking(spim_build *build, spim_node *input, spim_padding padding, double value)
{
    spim_node *node = spim_node_add(build, input, spim_picking_node(compute_blanked, input), &value,
                                    sizeof value);
    if (!build->status) node->padding = padding;
    return node;
}

spim_node *spim_node_blanked(spim_build *build, spim_node *input, spim_padding padding,
                             double value)
{
    const bool is_done = input->compute == compute_blanked && input->padding.pads == padding.pads &&
                         *(const double *)input->state == value;
    return !padding.count || is_done ? input : blanking(build, input, padding, value);
}

spim_node *spim_node_without_padding(spim_build *build, spim_node *input)
{
    return input->padding.count ? blanking(build, input, (spim_padding){0}, 0) : input;
}

/* One axis of an extension. Masks tell which voxels have a value before it, and which after. */
typedef struct {
    int axis;
    int64_t reach;
    const spim_node *known, *reached;
    spim_padding padding;
} mirroring;

static spim_tile compute_data_mask(spim_run *run, const spim_node *node, spim_box box)
{
    return data_mask(run, node->state, box);
}

static spim_tile compute_mirrored(spim_run *run, const spim_node *node, spim_box box)
{
    const mirroring *self = node->state;
    if (!meets_padding(run, &self->padding, box)) return spim_pull(run, node->input, box);
    const spim_box wide = spim_box_meet(
        spim_box_padded(box, self->axis, 2 * self->reach, 2 * self->reach), spim_node_box(node));
    spim_work work = {SPIM_KEYS_PROGRAM, "mirror", .visits = 8, .is_along_z = self->axis == 2,
                      .args = {SPIM_ARGS(self->axis == 0, (cl_int)spim_dtype_size(node->dtype))}};
    work.out = spim_tile_to_change(run, spim_pull(run, node->input, wide));
    work.out.box = box;
    work.in = spim_pull(run, self->known, wide);
    work.other = spim_pull(run, self->reached, box);
    spim_work_do(run, &work);
    spim_tile_drop(run, work.in);
    spim_tile_drop(run, work.other);
    return work.out;
}

static bool has_edges_along(const spim_padding *padding, int axis)
{
    for (const spim_pad *pad = padding->pads; pad < padding->pads + padding->count; pad++)
        for (int side = 0; side < pad->side_count; side++)
            if (pad->sides[side].normal.at[axis] != 0) return true;
    return false;
}

spim_node *spim_node_extended(spim_build *build, spim_node *input, const int64_t reach[3],
                              spim_border border)
{
    const spim_padding padding = input->padding;
    if (!padding.count) return input;
    input = spim_node_without_padding(build, input);
    spim_node *known =
        spim_node_add(build, input, (spim_node){compute_data_mask, .dtype = SPIM_DTYPE_UINT8},
                      &padding, sizeof padding);
    for (int axis = 0; axis < 3; axis++) {
        mirroring state = {axis, input->size[axis] - 1, known, .padding = padding};
        /* A window that wraps round may land anywhere. */
        if (border.mode != BORDER_WRAP) state.reach = spim_min(state.reach, reach[axis]);
        if (!state.reach || !has_edges_along(&padding, axis)) continue;
        int64_t line[3] = {1, 1, 1};
        line[axis] += 2 * state.reach;
        state.reached = known = spim_node_extreme(
            build, known, spim_window_box(build, line, (spim_border){BORDER_NEAREST}, false), false,
            SPIM_GAPS_SPREAD);
        input = spim_node_add(build, input, spim_picking_node(compute_mirrored, input), &state,
                              sizeof state);
    }
    return input;
}

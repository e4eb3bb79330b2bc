/* Fewer voxels along an axis, without aliasing. */
#include "filter/geometry.h"

typedef struct {
    int axis;
    int64_t count; /* of the taps of one output */
    const window_tap
        *taps; /* those of each output in turn, with rising offsets; unused ones are 0 */
} shrinking;

static spim_tile compute_shrunk(spim_run *run, const spim_node *node, spim_box box)
{
    const shrinking *self = node->state;
    const int axis = self->axis;
    const window_tap *taps = self->taps + box.start[axis] * self->count;
    const int64_t total = spim_box_side(box, axis) * self->count;
    spim_box from = box;
    from.start[axis] = taps->offset;
    from.stop[axis] =
        spim_min(taps[total - self->count].offset + self->count, node->input->size[axis]);
    spim_work work = {SPIM_FLOATS_PROGRAM,
                      "weigh_rows",
                      spim_pull(run, node->input, from),
                      .visits = self->count,
                      .args = {SPIM_ARGS((cl_int)box.start[axis], (cl_int)self->count)},
                      .is_along_z = axis == 2};
    work.table = spim_tile_of_table(run, taps, (uint64_t)total * sizeof *taps);
    return spim_work_into_new(run, &work, box, node->dtype);
}

/* How much of a box `width` wide, blurred by one that is a voxel narrower, lies before a place that
 * counts from its middle. The first box makes the outputs share each voxel fairly. The second damps
 * fine patterns, and fades at a width of 1, where linear interpolation is left. */
static double share_before(double place, double width)
{
    const double ramp = width - 1, rest = width - 0.5 - fabs(place);
    const double tail = rest <= 0     ? 0
                        : rest < ramp ? rest * rest / (2 * ramp * width)
                                      : (rest - ramp / 2) / width;
    return place < 0 ? tail : 1 - tail;
}

/* Beyond its ends, the axis is reflected. */
static void list_taps(window_tap *taps, int64_t count, double middle, double width, int64_t length)
{
    const int64_t start = (int64_t)floor(middle - width + 0.5),
                  stop = (int64_t)ceil(middle + width - 0.5);
    const int64_t first = spim_clamp(start, 0, length - 1);
    for (int64_t i = 0; i < count && first + i < length; i++) taps[i].offset = (cl_int)(first + i);
    for (int64_t i = start; i < stop; i++) {
        int64_t folded = i;
        while (folded < 0 || folded >= length) folded = (folded < 0 ? 0 : 2 * length) - 1 - folded;
        taps[folded - first].weight += (float)(share_before((double)i + 1 - middle, width) -
                                               share_before((double)i - middle, width));
    }
}

static spim_node *shrunk_across_rows(spim_build *build, spim_node *input, int axis, double step,
                                     double width, int64_t size)
{
    const int64_t length = input->size[axis];
    /* A mean that is wider than the reflected axis is all but that of the whole. */
    width = fmin(width, 2 * (double)length);
    shrinking state = {axis, spim_min((int64_t)ceil(2 * width), length)};
    window_tap *taps = spim_build_allocate(build, (uint64_t)(size * state.count) * sizeof *taps);
    for (int64_t i = 0; taps && i < size; i++)
        list_taps(taps + i * state.count, state.count,
                  fmin(((double)i + 0.5) * step, (double)length), width, length);
    state.taps = taps;
    spim_node node = {compute_shrunk, input};
    memcpy(node.size, input->size, sizeof node.size);
    node.size[axis] = size;
    return spim_node_add(build, input, node, &state, sizeof state);
}

spim_node *spim_node_shrunk(spim_build *build, spim_node *input, int axis, double step,
                            double width, int64_t size)
{
    input = spim_node_real(build, input);
    if (axis) return shrunk_across_rows(build, input, axis, step, width, size);
    input = spim_node_moved(build, input, spim_move_ordered(input, "yxz"));
    input = shrunk_across_rows(build, input, 1, step, width, size);
    return spim_node_moved(build, input, spim_move_ordered(input, "yxz"));
}

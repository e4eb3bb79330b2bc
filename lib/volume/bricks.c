#include "volume/bricks.h"

#include <inttypes.h>

#include "source/boxes.h"

/* The source's chunk, in blocks. */
static int64_t grain(const spim_bricks *bricks, int axis)
{
    return spim_ceil_div(bricks->whole.source->chunk[axis], bricks->whole.factors[axis]);
}

/* The work for a brick of this side, as a multiple of what it owns. A halo costs whole chunks. Each
 * wall costs a start for every ray, and one across x or y breaks up the reading of a file too. */
static double overhead(const spim_bricks *bricks, int axis, int64_t side, int64_t all)
{
    static const int64_t wall[3] = {1024, 64, 16};
    int64_t unit = grain(bricks, axis);
    int64_t decoded = spim_round_up(side, unit) + 2 * spim_round_up(bricks->halo[axis], unit);
    return (double)(spim_min(decoded, all) + wall[axis]) / (double)side;
}

static int64_t next_side(const spim_bricks *bricks, int axis, int64_t side, int64_t all)
{
    int64_t count = spim_ceil_div(all, side), unit = grain(bricks, axis);
    int64_t next = spim_min(spim_ceil_div(all, count + 1 + count / 8), side - 1);
    if (next < unit) return side > unit ? unit : next;
    return spim_round_up(next, unit) < side ? spim_round_up(next, unit) : next / unit * unit;
}

spim_volume_spec spim_brick_spec(const spim_bricks *bricks, spim_box owned)
{
    spim_volume_spec spec = bricks->whole;
    spim_box all = spim_blocks_covering(spec.region.box, spec.factors);
    spim_box stored = spim_box_grown(owned, bricks->halo, all);
    /* A brick that is nearly as large as the others is made so, and can take over their memory. */
    for (int axis = 0; axis < 3; axis++) {
        int64_t usual = bricks->sides[axis] + 2 * bricks->halo[axis];
        if (usual > spim_box_side(all, axis) || usual - spim_box_side(stored, axis) > usual / 8)
            continue;
        stored.start[axis] = spim_min(stored.start[axis], all.stop[axis] - usual);
        stored.stop[axis] = stored.start[axis] + usual;
    }
    spec.region.box = spim_voxels_within(stored, spec.factors, spec.region.box);
    return spec;
}

static spim_volume_spec largest_brick(const spim_bricks *bricks, const int64_t sides[3])
{
    spim_volume_spec spec = bricks->whole;
    spim_box all = spim_blocks_covering(spec.region.box, spec.factors);
    for (int axis = 0; axis < 3; axis++) {
        spec.region.box.start[axis] = 0;
        spec.region.box.stop[axis] =
            spec.factors[axis] *
            spim_min(sides[axis] + 2 * bricks->halo[axis], spim_box_side(all, axis));
    }
    return spec;
}

/* Of the first `axes`, the one that saves memory most cheaply; -1 if all are down to one block. */
static int cheapest_cut(const spim_bricks *bricks, spim_box blocks, const int64_t sides[3],
                        int axes)
{
    int cheapest = -1;
    double least = INFINITY;
    for (int axis = 0; axis < axes; axis++) {
        int64_t all = spim_box_side(blocks, axis), side = sides[axis];
        if (side == 1) continue;
        int64_t next = next_side(bricks, axis, side, all);
        double price = log(overhead(bricks, axis, next, all) / overhead(bricks, axis, side, all)) /
                       log((double)side / (double)next);
        if (price > least) continue;
        least = price;
        cheapest = axis;
    }
    return cheapest;
}

/* The axis along which a brick of these sides must shrink: -1 if it fits, 3 if it cannot. */
static int axis_to_cut(const spim_bricks *bricks, const spim_device *device, spim_box blocks,
                       const int64_t sides[3], uint64_t allowance)
{
    spim_volume_spec spec = largest_brick(bricks, sides);
    const int64_t *size = spec.region.box.stop;
    for (int axis = 0; axis < 3; axis++)
        if (size[axis] / spec.factors[axis] > spim_voxels_longest_side(device, axis))
            return sides[axis] > 1 ? axis : 3;
    bool too_wide = size[0] * size[1] > SPIM_MOST_PEAKS;
    if (!too_wide && spim_volume_bytes(device, &spec) <= allowance) return -1;
    int axis = cheapest_cut(bricks, blocks, sides, too_wide ? 2 : 3);
    return axis < 0 ? 3 : axis;
}

spim_status spim_bricks_plan(spim_bricks *bricks, const spim_device *device, spim_box blocks,
                             uint64_t allowance, spim_error *err)
{
    const char *name = bricks->whole.source->name;
    spim_box all = spim_blocks_covering(bricks->whole.region.box, bricks->whole.factors);
    int64_t sides[3];
    for (int axis = 0; axis < 3; axis++) {
        sides[axis] = spim_box_side(blocks, axis);
        if (spim_box_side(all, axis) > SPIM_LONGEST_STREAMED_SIDE)
            return spim_fail(err, SPIM_ERR_ARGUMENT,
                             "'%s' is longer than %" PRId64 " voxels along %c, the most that can "
                             "be streamed exactly; crop it",
                             name, SPIM_LONGEST_STREAMED_SIDE, 'x' + axis);
    }
    for (int axis; (axis = axis_to_cut(bricks, device, blocks, sides, allowance)) >= 0;) {
        if (axis == 3)
            return spim_fail(err, SPIM_ERR_MEMORY,
                             "not even the smallest brick of '%s' fits the %s that it may take on "
                             "device '%s'; raise --device-memory",
                             name, spim_bytes_phrase(allowance).text, device->facts.name);
        sides[axis] = next_side(bricks, axis, sides[axis], spim_box_side(blocks, axis));
    }
    memcpy(bricks->sides, sides, sizeof sides);
    for (int axis = 0; axis < 3; axis++)
        if (sides[axis] == spim_box_side(blocks, axis)) sides[axis] = blocks.stop[axis];
    bricks->tiling = spim_tiling_of(blocks, sides);
    return SPIM_OK;
}

int spim_bricks_sharing_axis(const spim_bricks *bricks, spim_box blocks, int shares)
{
    int best = 2;
    double least = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        int64_t all = spim_box_side(blocks, axis), side = spim_ceil_div(all, shares);
        double largest_share = overhead(bricks, axis, side, all) * (double)side / (double)all;
        if (largest_share > least) continue;
        least = largest_share;
        best = axis;
    }
    return best;
}

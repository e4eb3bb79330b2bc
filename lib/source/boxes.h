/* Arithmetic on boxes of voxels. */
#ifndef SPIM_SOURCE_BOXES_H
#define SPIM_SOURCE_BOXES_H

#include "source/source.h"

static inline bool spim_box_is_empty(spim_box box)
{
    return spim_box_side(box, 0) <= 0 || spim_box_side(box, 1) <= 0 || spim_box_side(box, 2) <= 0;
}

static inline bool spim_box_equal(spim_box a, spim_box b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}

static inline uint64_t spim_box_voxels(spim_box box)
{
    const int64_t sides[] = {spim_box_side(box, 0), spim_box_side(box, 1), spim_box_side(box, 2)};
    return spim_box_is_empty(box) ? 0 : spim_size_product(sides);
}

static inline spim_box spim_box_meet(spim_box a, spim_box b)
{
    for (int axis = 0; axis < 3; axis++) {
        a.start[axis] = spim_max(a.start[axis], b.start[axis]);
        a.stop[axis] = spim_min(a.stop[axis], b.stop[axis]);
    }
    return a;
}

/* The box around both, of which an empty one does not count. */
static inline spim_box spim_box_join(spim_box a, spim_box b)
{
    if (spim_box_is_empty(a) || spim_box_is_empty(b)) return spim_box_is_empty(a) ? b : a;
    for (int axis = 0; axis < 3; axis++) {
        a.start[axis] = spim_min(a.start[axis], b.start[axis]);
        a.stop[axis] = spim_max(a.stop[axis], b.stop[axis]);
    }
    return a;
}

static inline bool spim_box_holds(spim_box outer, spim_box inner)
{
    return spim_box_equal(spim_box_meet(outer, inner), inner);
}

static inline spim_box spim_box_moved(spim_box box, const int64_t way[3])
{
    for (int axis = 0; axis < 3; axis++) {
        box.start[axis] += way[axis];
        box.stop[axis] += way[axis];
    }
    return box;
}

/* The first of them, if several are as long. */
static inline int spim_longest_axis(const int64_t sides[3])
{
    const int across = sides[1] > sides[0];
    return sides[2] > sides[across] ? 2 : across;
}

/* `box` with a margin on every side, as far as `limit` allows. */
static inline spim_box spim_box_grown(spim_box box, const int64_t margin[3], spim_box limit)
{
    for (int axis = 0; axis < 3; axis++) {
        box.start[axis] -= margin[axis];
        box.stop[axis] += margin[axis];
    }
    return spim_box_meet(box, limit);
}

/* The voxels of `limit` that lie within `margin` of `bounds`. */
static inline spim_box spim_box_around(spim_bounds bounds, double margin, spim_box limit)
{
    for (int axis = 0; axis < 3; axis++) {
        double start = (double)limit.start[axis], stop = (double)limit.stop[axis];
        limit.start[axis] = (int64_t)fmin(fmax(floor(bounds.low.at[axis] - margin), start), stop);
        limit.stop[axis] = (int64_t)fmin(fmax(ceil(bounds.high.at[axis] + margin), start), stop);
    }
    return limit;
}

#endif

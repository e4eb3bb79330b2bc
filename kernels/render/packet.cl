/* Takes a packet of rays through the volume, past every segment that the range grid shows cannot
 * change their results.
 *
 * Wide cells bound whole stretches, and fine ones the segments of those that matter. Wanted
 * segments are listed, and their voxels asked for, before the first is sampled. Otherwise a CPU
 * would wait for their rows one after another, which takes as long as all the arithmetic. */

#include "steps.cl"

#include "ends.cl"
#include "packet_bound.cl"
#include "packet_ends.cl"
#include "packet_walk.cl"

#define STRETCHES 48 /* that are bounded at one go */
#define LISTED 8     /* segments; with more, too many are no longer wanted when their turn comes */

typedef struct {
    real starts[LISTED + SEGMENTS], bounds[LISTED + SEGMENTS];
    int count;
} list_t;

INLINE mask overlaps(const steps_t *steps, real from, float side)
{
    return (from < steps->to) & (from + side > steps->from);
}

INLINE real segment_bound(global const voxel *grid, const cast_job *job, const ray_t *ray,
                          const steps_t *steps, real from)
{
    return pick(overlaps(steps, from, FINE_CELL), fine_bound(grid, job, ray, from), NAN);
}

/* Each lane's brightest segment in or beside a stretch. Its value rules out most of the others. */
INLINE real list_brightest(global const voxel *grid, const cast_job *job, const ray_t *ray,
                           const steps_t *steps, real stretch, list_t *list)
{
    real brightest = -INFINITY, start = NAN;
#pragma unroll 1
    for (int i = -1; i <= SEGMENTS; i++) {
        real from = stretch + (float)(i * FINE_CELL);
        real bound = segment_bound(grid, job, ray, steps, from);
        start = pick(bound > brightest, from, start);
        brightest = greater(bound, brightest);
    }
    list->starts[0] = start;
    list->bounds[0] = pick(start == start, brightest, NAN);
    list->count = 1;
    return start;
}

INLINE void list_wanted(global const voxel *grid, const cast_job *job, const ray_t *ray,
                        const steps_t *steps, const state_t *state, real stretch, real taken,
                        list_t *list)
{
    int count = list->count;
#pragma unroll 1
    for (int i = 0; i < SEGMENTS; i++) {
        real from = stretch + (float)(i * FINE_CELL);
        real bound = pick(from == taken, NAN, segment_bound(grid, job, ray, steps, from));
        list->starts[count] = from;
        list->bounds[count] = bound;
        count += some(overlaps(steps, from, FINE_CELL) & mode_wants(job, state, bound));
    }
    list->count = count;
}

INLINE void work_off(VOXELS voxels, const cast_job *job, const ray_t *ray, const steps_t *steps,
                     const list_t *list, state_t *state)
{
#ifdef FETCHES_AHEAD
    for (int i = 0; i < list->count; i++)
        fetch_ahead(voxels, &job->voxels, held(&job->voxels, point_at(ray, list->starts[i])),
                    held(&job->voxels, point_at(ray, list->starts[i] + FINE_CELL)));
#endif
    for (int i = 0; i < list->count; i++) {
        mask wanted = mode_wants(job, state, list->bounds[i]);
        if (some(wanted))
            walk(voxels, job, ray, steps, greater(list->starts[i], steps->from),
                 pick(wanted, lesser(list->starts[i] + FINE_CELL, steps->to), -INFINITY), state);
    }
}

/* Up to STRETCHES of them. Gives their greatest bound. */
INLINE real take_stretches(VOXELS voxels, global const voxel *grid, const cast_job *job,
                           const ray_t *ray, const steps_t *steps, real first, state_t *state)
{
    real bounds[STRETCHES], brightest = -INFINITY, bright = first, taken = NAN;
    int count = (int)fmin(1.0f - least_lane(first - steps->to) * (1.0f / STRETCH), STRETCHES);
#pragma unroll 1
    for (int i = 0; i < count; i++) {
        real from = first + (float)(i * STRETCH);
        bounds[i] = pick(overlaps(steps, from, STRETCH), wide_bound(grid, job, ray, from), NAN);
        bright = pick(bounds[i] > brightest, from, bright);
        brightest = greater(bounds[i], brightest);
    }
#ifdef WALKS_STRAIGHT
    if (runs_straight(ray)) {
        for (int i = 0; i < count; i++)
            if (some(mode_wants(job, state, bounds[i])))
                walk_straight(voxels, job, ray, greater(first + (float)(i * STRETCH), steps->from),
                              lesser(first + (float)((i + 1) * STRETCH), steps->to), state);
        return brightest;
    }
#endif
    bool will_scout = ANY_ORDER && some(mode_wants(job, state, brightest));
    for (int i = 0; i < count; will_scout = false) {
        list_t list;
        list.count = 0;
        if (will_scout) taken = list_brightest(grid, job, ray, steps, bright, &list);
        for (; !will_scout && i < count && list.count < LISTED; i++)
            if (some(mode_wants(job, state, bounds[i])))
                list_wanted(grid, job, ray, steps, state, first + (float)(i * STRETCH), taken,
                            &list);
        work_off(voxels, job, ray, steps, &list, state);
    }
    return brightest;
}

INLINE void traverse(VOXELS voxels, global const voxel *grid, const cast_job *job, const ray_t *ray,
                     state_t *state)
{
    steps_t steps = make_steps(job, ray);
    real brightest = -INFINITY;
    if (!ANY_ORDER) take_end(voxels, grid, job, ray, ray->enter, state);
    /* The lanes keep abreast, to share cache lines. */
    for (real from = segment_start(job, ray, FINE_CELL, least_lane(steps.from));
         some((from < steps.to) & mode_wants(job, state, job->peak)); from += STRETCHES * STRETCH)
        brightest = greater(take_stretches(voxels, grid, job, ray, &steps, from, state), brightest);
    if (!some(mode_wants(job, state, brightest))) return;
    if (ANY_ORDER) take_end(voxels, grid, job, ray, ray->enter, state);
    take_end(voxels, grid, job, ray, ray->leave, state);
}

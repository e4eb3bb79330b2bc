/* Takes a packet of rays through the volume, front to back, past every segment that the range grid
 * shows cannot change their results. */

#include "steps.cl"

#include "ends.cl"
#include "packet_bound.cl"
#include "packet_walk.cl"

INLINE mask worth_visiting(const cast_job *job, const steps_t *steps, const state_t *state,
                           real from, float side, real bound)
{
    return (from < steps->to) & (from + side > steps->from) & mode_wants(job, state, bound);
}

/* One coarse segment, as fine ones. */
INLINE void visit(VOXELS voxels, global const voxel *grid, const cast_job *job, const ray_t *ray,
                  const steps_t *steps, real start, state_t *state)
{
#ifdef WALKS_STRAIGHT
    if (runs_straight(ray)) {
        walk_straight(voxels, job, ray, greater(start, steps->from),
                      lesser(start + COARSE_CELL, steps->to), state);
        return;
    }
#endif

    /* All are asked for at once, so that their waits overlap. */
    real bounds[SEGMENTS];
#pragma unroll
    for (int i = 0; i < SEGMENTS; i++)
        bounds[i] = bound_from(grid, job, ray, FINE_CELL, start + (float)(i * FINE_CELL));
#ifdef FETCHES_AHEAD
    for (int i = 0; i < SEGMENTS; i++) {
        real from = start + (float)(i * FINE_CELL);
        if (some(worth_visiting(job, steps, state, from, FINE_CELL, bounds[i])))
            fetch_ahead(voxels, &job->voxels, held(&job->voxels, point_at(ray, from)),
                        held(&job->voxels, point_at(ray, from + FINE_CELL)));
    }
#endif

#pragma unroll 1
    for (int i = 0; i < SEGMENTS; i++) {
        real from = start + (float)(i * FINE_CELL);
        mask wanted = worth_visiting(job, steps, state, from, FINE_CELL, bounds[i]);
        if (some(wanted))
            walk(voxels, job, ray, steps, pick(wanted, greater(from, steps->from), from),
                 pick(wanted, lesser(from + FINE_CELL, steps->to), -INFINITY), state);
    }
}

INLINE void traverse(VOXELS voxels, global const voxel *grid, const cast_job *job, const ray_t *ray,
                     state_t *state)
{
    steps_t steps = make_steps(job, ray);
    take_end(voxels, grid, job, ray, ray->enter, state);

    /* The lanes keep abreast, to share cache lines. */
    real from = segment_start(job, ray, COARSE_CELL, least_lane(steps.from));
    for (; some((from < steps.to) & mode_wants(job, state, job->peak)); from += COARSE_CELL) {
        real bound = bound_from(grid, job, ray, COARSE_CELL, from);
        if (some(worth_visiting(job, &steps, state, from, COARSE_CELL, bound)))
            visit(voxels, grid, job, ray, &steps, from, state);
    }
    take_end(voxels, grid, job, ray, ray->leave, state);
}

/* Takes one ray through the volume, front to back, past every segment that the range grid shows
 * cannot change its result.
 *
 * A GPU runs neighbouring rays in step. Each first lists the segments that it wants, so that they
 * sample together even where their lists differ. */

#include "steps.cl"

#include "ends.cl"
#include "march_bound.cl"
#include "march_walk.cl"

/* A set of consecutive segments has the first as its highest bit. */
#define FIRST_SEGMENT 0x80000000u

#define WORTH_SCOUTING 6 /* stretches of eight */

INLINE uint wanted_of(const cast_job *job, const state_t *state, const extreme bounds[SEGMENTS])
{
    uint wanted = 0;
#pragma unroll
    for (int i = 0; i < SEGMENTS; i++)
        wanted |= mode_wants(job, state, as_bound(bounds[i])) ? FIRST_SEGMENT >> i : 0;
    return wanted;
}

INLINE uint without_first(uint segments) { return segments ^ FIRST_SEGMENT >> clz(segments); }

INLINE uint wanted_stretches(global const voxel *grid, const cast_job *job, const ray_t *ray,
                             float from, const state_t *state)
{
    extreme bounds[SEGMENTS];
    wide_bounds(grid, job, ray, from, bounds);
    if (!mode_wants(job, state, as_bound(extreme_of(bounds)))) return 0;
    return wanted_of(job, state, bounds);
}

/* Where a bright segment begins, judging by every other fine cell until the ray is in the dark. */
INLINE float scout(global const voxel *grid, const cast_job *job, const ray_t *ray,
                   const steps_t *steps, float from, const state_t *state)
{
    const float gap = 2 * FINE_CELL;
    float brightest = -INFINITY, found = from;
    for (; from < steps->to; from += SEGMENTS * gap) {
        extreme cells[SEGMENTS];
        cells_along(grid, job, ray, FINE_CELL, from + FINE_CELL / 2, gap, cells);
        extreme most = extreme_of(cells);
        if (!mode_wants(job, state, as_bound(most))) break;
        float ahead = 0.0f;
#pragma unroll
        for (int i = SEGMENTS - 1; i >= 0; i--) ahead = cells[i] == most ? i * gap : ahead;
        if ((as_bound(most) > brightest) & (from + ahead < steps->to)) {
            brightest = as_bound(most);
            found = from + ahead;
        }
    }
    return found;
}

/* One stretch, as segments. `untaken` is as for `walk`. */
INLINE float visit(VOXELS voxels, global const voxel *grid, const cast_job *job, const ray_t *ray,
                   const steps_t *steps, float start, float untaken, state_t *state)
{
    extreme bounds[SEGMENTS];
    fine_bounds(grid, job, ray, start, bounds);
    uint fine = wanted_of(job, state, bounds);
    while (fine && (ANY_ORDER || mode_wants(job, state, job->peak))) {
        float segment = start + clz(fine) * FINE_CELL;
        untaken = walk(voxels, job, ray, steps, segment, untaken, state);
        if (!lies_before_end(steps, untaken, segment)) fine = without_first(fine);
    }
    return untaken;
}

INLINE sample_t end_sample(VOXELS voxels, const cast_job *job, const ray_t *ray, float t)
{
    vec p;
    bool counts = end_counts(job, ray, &t, &p);
    return sample_of(ray, counts ? sample_at(voxels, &job->voxels, p) : NAN, t, 0.0f);
}

INLINE void traverse(VOXELS voxels, global const voxel *grid, const cast_job *job, const ray_t *ray,
                     state_t *state)
{
    steps_t steps = make_steps(job, ray);
    /* Both are fetched first, so that little of the ray need stay in registers. */
    sample_t front = end_sample(voxels, job, ray, ray->enter);
    sample_t back = end_sample(voxels, job, ray, ray->leave);
    if (!INTEGRATES) mode_take(job, state, front);

    float untaken = first_sample(&steps, steps.from);
    bool will_scout = ANY_ORDER;
    for (float from = segment_start(job, ray, STRETCH, steps.from);
         (from < steps.to) & mode_wants(job, state, job->peak); from += SEGMENTS * STRETCH) {
        uint stretches = wanted_stretches(grid, job, ray, from, state);
        /* A high value, found early, rules out most of a long bright stretch. */
        if (will_scout && popcount(stretches) >= WORTH_SCOUTING) {
            float bright = scout(grid, job, ray, &steps, from + clz(stretches) * STRETCH, state);
            walk(voxels, job, ray, &steps, bright, untaken, state);
            will_scout = false;
        }
        for (; stretches; stretches = without_first(stretches)) {
            float start = from + clz(stretches) * STRETCH;
            if (!((start < steps.to) & mode_wants(job, state, job->peak))) break;
            untaken = visit(voxels, grid, job, ray, &steps, start, untaken, state);
        }
    }
    if (!INTEGRATES) mode_take(job, state, back);
}

/* Takes the samples of one segment of a packet of rays. */

#define BATCH 8
constant float EACH_NUMBER[BATCH] = {0, 1, 2, 3, 4, 5, 6, 7};

/* Placing, fetching and taking are loops of their own, each short enough for a CPU to overlap its
 * rounds. */
INLINE void walk(VOXELS voxels, const cast_job *job, const ray_t *ray, const steps_t *steps,
                 real from, real to, state_t *state)
{
    for (real k = first_sample(steps, from); some(place_of(steps, k) < to); k += BATCH) {
        probe_t probes[BATCH];
        real values[BATCH], peak = -INFINITY;
        int count = (int)fmin(1.001f - least_lane((place_of(steps, k) - to) * steps->rate), BATCH);
#pragma unroll 1
        for (int i = 0; i < count; i++)
            place_probe(&job->voxels, point_at(ray, place_of(steps, k + EACH_NUMBER[i])),
                        &probes[i]);
#pragma unroll 1
        for (int i = 0; i < count; i++) {
            values[i] = probed(voxels, &job->voxels, &probes[i]);
            peak = greater(values[i], peak);
        }
        if (TAKES_LONG && !some(mode_wants(job, state, peak))) continue;
#pragma unroll 1
        for (int i = 0; i < count; i++) {
            real t = place_of(steps, k + EACH_NUMBER[i]);
            take(job, ray, t < to, values[i], t, steps->spacing, state);
        }
    }
}

#ifndef SKEWED
#define WALKS_STRAIGHT

INLINE bool runs_straight(const ray_t *ray)
{
    vec step = ray->step;
    return !some(is_oblique(ray) | (step.x != step.x.s0) | (step.y != step.y.s0) |
                 (step.z != step.z.s0));
}

/* The same samples, for a packet that runs along an axis. Its weights and its indices then stay as
 * they are, which makes a whole stretch as cheap as looking up its fine bounds. */
INLINE void walk_straight(VOXELS voxels, const cast_job *job, const ray_t *ray, real from, real to,
                          state_t *state)
{
    const voxel_layout *layout = &job->voxels;
    float first = least_lane(pick(from < to, -round_down(-from), FAR));
    float end = -least_lane(pick(from < to, -to, FAR));
    long stride = (long)ray->step.x.s0 + (long)ray->step.y.s0 * (long)layout->row +
                  (long)ray->step.z.s0 * (long)layout->plane;
    vec share;
    cursor at = locate(layout, point_at(ray, first), &share);
    bool on_centres = !some(largest_part(share) > 0.0f);
    for (float t = first; t < end; t += 1.0f, at.offset += stride)
        take(job, ray, (t >= from) & (t < to), interpolate(voxels, layout, at, share, on_centres),
             t, 1.0f, state);
}
#endif

/* Gathering an end's sample costs a packet more than looking up whether it matters. */

INLINE void take_end(VOXELS voxels, global const voxel *grid, const cast_job *job, const ray_t *ray,
                     real t, state_t *state)
{
    if (INTEGRATES) return;
    vec p;
    mask counts = end_counts(job, ray, &t, &p);
    if (!some(counts)) return;
    real bound = fine_bound(grid, job, ray, segment_start(job, ray, FINE_CELL, t));
    if (some(counts & mode_wants(job, state, bound)))
        take(job, ray, counts, sample_at(voxels, &job->voxels, p), t, 0.0f, state);
}

/* Takes the samples of one segment of one ray. */

/* A texture unit answers late, so it is given a whole segment before the first value is used. */
#if FILTERED && !defined(SKEWED)
#define BATCH 8

/* Moving points into a part of the volume takes a tenth of a frame, so the whole is spared that.
 * Choosing for more than four points at once would take too many registers. */
INLINE void fetch_batch(VOXELS voxels, const cast_job *job, const ray_t *ray, const steps_t *steps,
                        float k, float values[BATCH])
{
    vec origin = in_texels(ray->origin);
#pragma unroll
    for (int first = 0; first < BATCH; first += 4) {
        vec points[4];
#pragma unroll
        for (int i = 0; i < 4; i++)
            points[i] = moved(origin, place_of(steps, k + (first + i)), ray->step);
        if (job->is_part) {
#pragma unroll
            for (int i = 0; i < 4; i++) points[i] = into_part(&job->voxels, points[i]);
        }
#pragma unroll
        for (int i = 0; i < 4; i++) values[first + i] = fetch_filtered(voxels, points[i]) - BIAS;
    }
}

#else
#define BATCH (FILTERED ? 4 : 1)

INLINE void fetch_batch(VOXELS voxels, const cast_job *job, const ray_t *ray, const steps_t *steps,
                        float k, float values[BATCH])
{
#pragma unroll
    for (int i = 0; i < BATCH; i++) values[i] = value_at(voxels, job, ray, place_of(steps, k + i));
}

#endif

INLINE bool lies_before_end(const steps_t *steps, float k, float segment)
{
    return place_of(steps, k) < lesser(segment + FINE_CELL, steps->to);
}

/* A batch may run on into the next segment. So this takes no sample before number `untaken`, and
 * returns the first that it left. It stops after a batch of eight, which is nearly always the whole
 * segment, as a loop around that would take too many registers. */
INLINE float walk(VOXELS voxels, const cast_job *job, const ray_t *ray, const steps_t *steps,
                  float segment, float untaken, state_t *state)
{
    float k = greater(first_sample(steps, segment), untaken);
    while (lies_before_end(steps, k, segment)) {
        float values[BATCH];
        fetch_batch(voxels, job, ray, steps, k, values);
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            float t = place_of(steps, k + i);
            take(job, ray, i == 0 || t < steps->to, values[i], t, steps->spacing, state);
        }
        k += BATCH;
        if (BATCH == 8) break;
    }
    return k;
}

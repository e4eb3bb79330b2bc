/* Where a ray's samples lie.
 *
 * They are evenly spaced, at most one voxel apart, and locked to the planes of voxel centres of one
 * axis: each such plane has a sample on it. A thin sheet across that axis thus shows at its full
 * value, where free steps would miss its ridge by up to half and leave moire. The axis is the one
 * that the ray runs most nearly along in the world. */

/* Sample k lies at t = (k - start) * spacing. Every test is made on that one expression, so each
 * sample belongs to exactly one segment. */
typedef struct {
    real start, rate, spacing;
    real from, to; /* the range of t whose samples count */
    real lead;     /* what k would be more, if all rays counted from plane 0 */
} steps_t;

/* The fewest parts into which the way between two planes must be cut. The choice is checked in
 * exactly rounded arithmetic, so that all devices make the same. */
INLINE real parts_between_planes(vec direction, real across)
{
    real squared =
        fma(direction.x, direction.x, fma(direction.y, direction.y, direction.z * direction.z));
    squared *= 1.0f - 1e-6f;
    real parts = nearest_whole(sqrt(squared) / fabs(across));
    return parts + pick((parts * across) * (parts * across) < squared, 1.0f, 0.0f);
}

INLINE steps_t make_steps(const cast_job *job, const ray_t *ray)
{
    vec d = ray->direction;
    vec claims =
        make_vec(d.x * job->preference.x, d.y * job->preference.y, d.z * job->preference.z);
    mask on_z = fabs(claims.z) == largest_part(claims), on_x = fabs(claims.x) >= fabs(claims.y);
    real parts = parts_between_planes(d, along(on_x, on_z, d));
#ifdef SKEWED
    parts =
        greater(parts_between_planes(unskewed(&job->voxels, d, 1.0f), along(on_x, on_z, d)), parts);
#endif
    real origin = along(on_x, on_z, ray->origin), rate = along(on_x, on_z, ray->step);

    steps_t steps;
    steps.start = parts * (origin - nearest_whole(origin)) * pick(rate < 0.0f, -1.0f, 1.0f);
    steps.lead = parts * nearest_whole(origin) * pick(rate < 0.0f, -1.0f, 1.0f);
    steps.rate = parts * fabs(rate);
    steps.spacing = 1.0f / steps.rate;
    /* In an integral, a sample just outside the box still stands for its share of the inside. */
    real reach = INTEGRATES ? 0.5f * steps.spacing - TOLERANCE : 0.0f;
    steps.from =
        pick(ray->enter < ray->leave, greater(ray->box_enter - reach, ray->cut_enter), FAR);
    steps.to = pick(ray->enter < ray->leave, lesser(ray->box_leave + reach, ray->cut_leave), -FAR);
    steps.from = greater(ray->own_enter - LOOK_BACK, steps.from);
    steps.to = lesser(ray->own_leave, steps.to);
    return steps;
}

INLINE real place_of(const steps_t *steps, real k) { return (k - steps->start) * steps->spacing; }

INLINE real first_sample(const steps_t *steps, real from)
{
    real k = nearest_whole(steps->start + from * steps->rate);
    return k + pick(place_of(steps, k) < from, 1.0f, 0.0f);
}

INLINE sample_t sample_of(const ray_t *ray, real value, real t, real spacing)
{
    sample_t one = {MINIMUM ? -value : value, t, lesser(t - ray->box_enter, 0.5f * spacing),
                    lesser(ray->box_leave - t, 0.5f * spacing)};
    return one;
}

INLINE void take(const cast_job *job, const ray_t *ray, mask counts, real value, real t,
                 real spacing, state_t *state)
{
    mode_take(job, state, sample_of(ray, pick(counts, value, NAN), t, spacing));
    END_BATCH(state);
}

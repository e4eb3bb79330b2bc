/* The samples of one segment of a ray.
 *
 * A ray is sampled wherever it crosses a plane of voxel centres, along any axis. That is where
 * the trilinear field has its ridges, so a sheet one voxel thick shows at its full value from
 * every side. Such a sample is only bilinear, and neighbours differ by at most one voxel along
 * each axis. */

/* The planes across one axis, numbered in the ray's direction: it meets plane k at
 * t = (k - start) * spacing. Every test is made on that one expression, so each crossing belongs
 * to exactly one segment. */
typedef struct {
    real start, rate, spacing, sense;
} planes_t;

typedef struct {
    planes_t x, y, z;
} crossings_t;

INLINE planes_t make_planes(real origin, real rate)
{
    mask still = rate == 0.0f;
    real sense = pick(rate < 0.0f, -1.0f, 1.0f);
    planes_t planes = {pick(still, -0.25f, sense * origin), fabs(rate),
                       1.0f / pick(still, 1.0f / FAR, fabs(rate)), sense};
    return planes;
}

INLINE crossings_t make_crossings(const ray_t *ray)
{
    crossings_t crossings = {make_planes(ray->origin.x, ray->step.x),
                             make_planes(ray->origin.y, ray->step.y),
                             make_planes(ray->origin.z, ray->step.z)};
    return crossings;
}

INLINE real crossing(const planes_t *planes, real k)
{
    return (k - planes->start) * planes->spacing;
}

/* The first plane that the ray meets at or after `from`. */
INLINE real first_plane(const planes_t *planes, real from)
{
    real k = nearest_whole(planes->start + from * planes->rate);
    return k + pick(crossing(planes, k) < from, 1.0f, 0.0f);
}

INLINE vec first_planes(const crossings_t *all, real from)
{
    return make_vec(first_plane(&all->x, from), first_plane(&all->y, from),
                    first_plane(&all->z, from));
}

INLINE vec crossings_of(const crossings_t *all, vec k)
{
    return make_vec(crossing(&all->x, k.x), crossing(&all->y, k.y), crossing(&all->z, k.z));
}

INLINE real soonest(vec t) { return lesser(lesser(t.x, t.y), t.z); }

INLINE real signed_sample(VOXELS voxels, const cast_job *job, vec p, int on)
{
    real value = sample_at(voxels, &job->voxels, p, on);
    return MINIMUM ? -value : value;
}

#if IN_ORDER

/* A sample stands for the ray up to halfway to its neighbours, or up to the box's face. */
INLINE void walk(VOXELS voxels, const cast_job *job, const ray_t *ray, const crossings_t *all,
                 real from, real to, state_t *state)
{
    vec k = first_planes(all, from);
    vec ahead = crossings_of(all, k);
    vec behind = crossings_of(all, make_vec(k.x - 1.0f, k.y - 1.0f, k.z - 1.0f));
    real before = greater(greater(behind.x, behind.y), behind.z), t = soonest(ahead);
    real front = pick(before < ray->box_enter, ray->box_enter, 0.5f * (before + t));
    while (some(t < to)) {
        k.x += pick(ahead.x == t, 1.0f, 0.0f);
        k.y += pick(ahead.y == t, 1.0f, 0.0f);
        k.z += pick(ahead.z == t, 1.0f, 0.0f);
        ahead = crossings_of(all, k);
        real after = soonest(ahead);
        sample_t next = {pick(t < to, signed_sample(voxels, job, point_at(ray, t), ON_NONE), NAN),
                         t, front,
                         pick(after < ray->box_leave, 0.5f * (t + after), ray->box_leave)};
        mode_take(job, state, next);
        front = next.back;
        t = after;
    }
}

#else

INLINE sample_t cross_plane(VOXELS voxels, const cast_job *job, const ray_t *ray,
                            const planes_t *planes, int axis, real k, real to)
{
    sample_t next = {NAN, crossing(planes, k), 0.0f, 0.0f};
    if (!some(next.t < to)) return next;
    vec p = point_at(ray, next.t);
    if (axis == ON_X) p.x = planes->sense * k;
    if (axis == ON_Y) p.y = planes->sense * k;
    if (axis == ON_Z) p.z = planes->sense * k;
    next.value = pick(next.t < to, signed_sample(voxels, job, p, axis), NAN);
    return next;
}

/* All loads are issued before any is used, so that they wait for memory together. */
INLINE void walk(VOXELS voxels, const cast_job *job, const ray_t *ray, const crossings_t *all,
                 real from, real to, state_t *state)
{
    vec k = first_planes(all, from);
    sample_t taken[3][FINE_CELL];
#pragma unroll
    for (int i = 0; i < FINE_CELL; i++) {
        taken[0][i] = cross_plane(voxels, job, ray, &all->x, ON_X, k.x + (float)i, to);
        taken[1][i] = cross_plane(voxels, job, ray, &all->y, ON_Y, k.y + (float)i, to);
        taken[2][i] = cross_plane(voxels, job, ray, &all->z, ON_Z, k.z + (float)i, to);
    }
#pragma unroll
    for (int i = 0; i < 3 * FINE_CELL; i++) mode_take(job, state, taken[i % 3][i / 3]);
}

#endif

#if LANES == 8 && !IN_ORDER
#define WALKS_STRAIGHT

/* The same samples, for a packet that runs along an axis. Its weights and its indices then stay as
 * they are, which makes a whole coarse segment as cheap as looking up its fine bounds. */
INLINE void walk_straight(VOXELS voxels, const cast_job *job, const ray_t *ray, real from, real to,
                          state_t *state)
{
    const voxel_layout *layout = &job->voxels;
    float first = -round_down((real)-least_lane(pick(from < to, from, FAR))).s0;
    float end = -least_lane(pick(from < to, -to, FAR));
    long stride = (long)ray->step.x.s0 + (long)ray->step.y.s0 * (long)layout->row +
                  (long)ray->step.z.s0 * (long)layout->plane;
    vec share;
    cursor at = locate(layout, point_at(ray, first), &share);
    int on = (some(share.x > 0.0f) ? 0 : ON_X) | (some(share.y > 0.0f) ? 0 : ON_Y) |
             (some(share.z > 0.0f) ? 0 : ON_Z);
    for (float t = first; t < end; t += 1.0f, at.offset += stride) {
        real value = interpolate(voxels, layout, at, share, on);
        sample_t next = {pick((t >= from) & (t < to), MINIMUM ? -value : value, NAN), t, t, t};
        mode_take(job, state, next);
    }
}
#endif

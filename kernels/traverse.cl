/* Takes a ray through the volume, front to back, past every segment that the range grid shows
 * cannot change its result. */

#include "bound.cl"
#include "walk.cl"

/* A ray that only nicks an edge of the box, or crosses a very thin slab, may meet no plane of
 * centres. It takes one sample halfway, so that it leaves no hole. */
INLINE void take_lone_sample(VOXELS voxels, const cast_job *job, const ray_t *ray,
                             const crossings_t *all, state_t *state)
{
    mask lone = (ray->enter < ray->leave) & (ray->leave < ray->enter + 1.0f) & ray->cut_alike;
    if (!some(lone)) return;
    lone &= soonest(crossings_of(all, first_planes(all, ray->enter))) >= ray->leave;
    real t = 0.5f * (ray->enter + ray->leave);
    sample_t next = {pick(lone, signed_sample(voxels, job, point_at(ray, t), ON_NONE), NAN), t,
                     ray->enter, ray->leave};
    mode_take(job, state, next);
}

#if defined(MODE_ISO)

/* Both ends are sampled too, so that the caps on cut faces have clean rims. */
INLINE void take_end(VOXELS voxels, const cast_job *job, const ray_t *ray, mask wanted, real t,
                     state_t *state)
{
    if (!some(wanted)) return;
    t = within(t, ray->enter + 8 * TOLERANCE, ray->leave - 8 * TOLERANCE);
    sample_t next = {pick(wanted & (ray->enter < t), value_at(voxels, job, ray, t), NAN), t, t, t};
    mode_take(job, state, next);
}

#elif defined(MODE_EXTREME) || defined(MODE_ATTENUATED)

INLINE real into_cut_block(real p, float low, float high, mask *inside)
{
    *inside |= (p < low) | (p >= high);
    return pick(p < low, low - 0.5f, pick(p >= high, high + 0.5f, p));
}

/* An oblique ray is sampled on the box's faces too, or a specimen that they cut would show
 * scallops. So is any ray that ends in a block which a face cuts through: the block's centre may
 * lie outside the box, and a spot in it would be lost. */
INLINE void take_end(VOXELS voxels, const cast_job *job, const ray_t *ray, mask wanted, real t,
                     state_t *state)
{
    if (!some(wanted)) return;
    mask needed = is_oblique(ray);
    vec p = point_at(ray, t);
    p.x = into_cut_block(p.x, job->whole_low.x, job->whole_high.x, &needed);
    p.y = into_cut_block(p.y, job->whole_low.y, job->whole_high.y, &needed);
    p.z = into_cut_block(p.z, job->whole_low.z, job->whole_high.z, &needed);
    wanted &= needed & ((t == ray->box_enter) | (t == ray->box_leave));
    sample_t next = {pick(wanted, signed_sample(voxels, job, p, ON_NONE), NAN), t, t, t};
    mode_take(job, state, next);
}

#else
#define take_end(voxels, job, ray, wanted, t, state)
#endif

#define SEGMENTS (COARSE_CELL / FINE_CELL)

INLINE mask worth_visiting(const cast_job *job, const ray_t *ray, const state_t *state, real from,
                           float side, real bound)
{
    return (from < ray->leave) & (from + side > ray->enter) & mode_wants(job, state, bound);
}

/* One coarse segment, as fine ones. Their bounds are loaded together, to wait for memory once. */
INLINE void visit(VOXELS voxels, const cast_job *job, const ray_t *ray, const crossings_t *all,
                  const level_t *fine, real start, state_t *state)
{
#ifdef WALKS_STRAIGHT
    if (!some(is_oblique(ray) | (ray->step.x != ray->step.x.s0) | (ray->step.y != ray->step.y.s0) |
              (ray->step.z != ray->step.z.s0))) {
        real from = greater(start, ray->enter), to = lesser(start + COARSE_CELL, ray->leave);
        take_end(voxels, job, ray, (from < to) & (from == ray->enter), ray->enter, state);
        walk_straight(voxels, job, ray, from, to, state);
        take_end(voxels, job, ray, (from < to) & (to == ray->leave), ray->leave, state);
        return;
    }
#endif

    real bounds[SEGMENTS];
#if LANES == 1
#pragma unroll
#endif
    for (int i = 0; i < SEGMENTS; i++) bounds[i] = bound_from(fine, start + (float)(i * FINE_CELL));

#ifdef FETCHES_AHEAD
    for (int i = 0; i < SEGMENTS; i++) {
        real from = start + (float)(i * FINE_CELL);
        if (some(worth_visiting(job, ray, state, from, FINE_CELL, bounds[i])))
            fetch_ahead(voxels, &job->voxels, held(&job->voxels, point_at(ray, from)),
                        held(&job->voxels, point_at(ray, from + FINE_CELL)));
    }
#endif

    for (int i = 0; i < SEGMENTS; i++) {
        real from = start + (float)(i * FINE_CELL);
#if LANES == 1 && defined(ONE_BY_ONE)
        real bound = bound_from(fine, from);
#elif LANES == 1 && defined(SHIFTING)
        real bound = bounds[0];
#pragma unroll
        for (int j = 1; j < SEGMENTS; j++) bounds[j - 1] = bounds[j];
#else
        real bound = bounds[i];
#endif
        mask wanted = worth_visiting(job, ray, state, from, FINE_CELL, bound);
        if (!some(wanted)) continue;
        real to = pick(wanted, lesser(from + FINE_CELL, ray->leave), -INFINITY);
        take_end(voxels, job, ray, wanted & (from <= ray->enter), ray->enter, state);
        walk(voxels, job, ray, all, pick(wanted, greater(from, ray->enter), from), to, state);
        take_end(voxels, job, ray, to == ray->leave, ray->leave, state);
    }
}

INLINE void traverse(VOXELS voxels, global const voxel *grid, const cast_job *job, const ray_t *ray,
                     state_t *state)
{
    crossings_t all = make_crossings(ray);
    level_t coarse = make_level(job, ray, grid, job->coarse_cells, COARSE_CELL);
    level_t fine = make_level(job, ray, grid, job->fine_cells, FINE_CELL);

    /* Segments begin at the grid's walls. The lanes keep abreast, to share cache lines. */
    real wall = along_main(ray, spread(job->voxels.origin)) * along_main(ray, ray->step);
    real first = least_lane(round_down((ray->enter - wall) * (1.0f / COARSE_CELL)));
    for (real from = pick(ray->enter < ray->leave, wall + first * COARSE_CELL, 0.0f);
         some((from < ray->leave) & mode_wants(job, state, job->peak)); from += COARSE_CELL)
        if (some(worth_visiting(job, ray, state, from, COARSE_CELL, bound_from(&coarse, from))))
            visit(voxels, job, ray, &all, &fine, from, state);
    take_lone_sample(voxels, job, ray, &all, state);
}

/* Labels: the first sample above 0. With SHADED, also the normal of that label's surface. */
#define HAS_CAPS 1
#ifdef SHADED
#define LOOK_BACK 1.0f /* to learn whether the ray is inside a label already */
#endif
#include "mode.cl"

typedef struct {
    real label, t;
} state_t;

INLINE state_t mode_start(const cast_job *job, const ray_t *ray)
{
    state_t state = {NAN, FAR};
    return state;
}

INLINE mask mode_wants(const cast_job *job, const state_t *state, real bound)
{
    return (bound > 0.0f) & (state->t == FAR);
}

INLINE void mode_take(const cast_job *job, state_t *state, sample_t next)
{
    mask first = (next.value > 0.0f) & (next.t < state->t);
    state->label = pick(first, next.value, state->label);
    state->t = pick(first, next.t, state->t);
}

#ifdef SHADED

/* A bump that ends half a voxel beyond the stencil, and its slope. */
INLINE real bump(real way, real *slope)
{
    const float per_reach = 1.0f / (LABEL_REACH + 0.5f);
    real x = way * per_reach, rest = greater(1.0f - x * x, 0.0f);
    *slope = -4.0f * per_reach * x * rest;
    return rest * rest;
}

/* The share of a point's surroundings that has the label, and the gradient of that. */
INLINE real blurred(VOXELS voxels, const cast_job *job, vec p, real label, vec *gradient)
{
    enum { SIDE = 2 * LABEL_REACH + 1 };
    vec first = make_vec(nearest_voxel(p.x) - LABEL_REACH, nearest_voxel(p.y) - LABEL_REACH,
                         nearest_voxel(p.z) - LABEL_REACH);
    real across[SIDE], across_slope[SIDE], sum = 0.0f, all = 0.0f;
    for (int x = 0; x < SIDE; x++) across[x] = bump(p.x - first.x - (float)x, &across_slope[x]);
    *gradient = make_vec(0.0f, 0.0f, 0.0f);
    for (int i = 0; i < SIDE * SIDE; i++) {
        vec at = make_vec(first.x, first.y + (float)(i % SIDE), first.z + (float)(i / SIDE));
        real y_slope, z_slope, y = bump(p.y - at.y, &y_slope), z = bump(p.z - at.z, &z_slope);
        real row = 0.0f, row_slope = 0.0f;
        for (int x = 0; x < SIDE; x++, at.x += 1.0f) {
            real is_in = pick(sample_at(voxels, &job->voxels, at) == label, 0.5f, -0.5f);
            row += is_in * across[x];
            row_slope += is_in * across_slope[x];
            all += across[x] * y * z;
        }
        sum += row * y * z;
        *gradient = moved(*gradient, 1.0f,
                          make_vec(row_slope * y * z, row * y_slope * z, row * y * z_slope));
    }
    *gradient = scaled(*gradient, 1.0f / all);
    return 0.5f + sum / all;
}

/* The hit moves to where the blurred label is a half, which takes the steps out of its depth. */
INLINE void shade(VOXELS voxels, const cast_job *job, const ray_t *ray, state_t state,
                  result_t *result)
{
    mask found = state.t < FAR, capped = state.t < ray->enter + 16 * TOLERANCE;
    real t = pick(found, state.t, least_lane(state.t));
    vec uphill;
    real share = blurred(voxels, job, point_at(ray, t), state.label, &uphill);
    real rate = greater(dot_vec(uphill, ray->step), 0.1f);
    t = pick(capped, t, greater(t + within((0.5f - share) / rate, -1.0f, 1.0f), ray->enter));
    vec downhill = scaled(pick_vec(largest_part(uphill) > 1e-3f, uphill, ray->step), -1.0f);
    vec normal = unit(mapped(job->world_slope, pick_vec(capped, ray->entry_normal, downhill)));
    result->depth = pick(found, depth_at(job, ray, t), NAN);
    result->normal = pick_vec(found, normal, result->normal);
}

#endif

INLINE result_t mode_finish(VOXELS voxels, const cast_job *job, const ray_t *ray, state_t state)
{
    result_t result =
        flat_result(state.label, pick(state.t < FAR, depth_at(job, ray, state.t), NAN));
#ifdef SHADED
    result.value = pick(state.t >= ray->own_enter, result.value, NAN);
    if (some(state.t < FAR)) shade(voxels, job, ray, state, &result);
#endif
    return result;
}

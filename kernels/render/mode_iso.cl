/* iso: the first point whose value reaches the level, and the surface's normal there. */
#define HAS_CAPS 1
#define LOOK_BACK 1.0f /* to learn whether the ray is inside a surface already */
#include "mode.cl"

#define HALVINGS 5

typedef struct {
    real t; /* of the first sample that reaches the level */
} state_t;

INLINE state_t mode_start(const cast_job *job, const ray_t *ray)
{
    state_t state = {FAR};
    return state;
}

INLINE mask mode_wants(const cast_job *job, const state_t *state, real bound)
{
    return (bound >= job->iso) & (state->t == FAR);
}

INLINE void mode_take(const cast_job *job, state_t *state, sample_t next)
{
    state->t = lesser(pick(next.value >= job->iso, next.t, FAR), state->t);
}

/* Narrows a stretch that begins below the level and ends on or above it. */
INLINE real refine(VOXELS voxels, const cast_job *job, const ray_t *ray, real outside, real below,
                   real inside)
{
    real above = NAN;
    for (int i = 0; i <= HALVINGS; i++) {
        real t = i ? 0.5f * (outside + inside) : inside, value = value_at(voxels, job, ray, t);
        mask reached = value >= job->iso;
        inside = pick(reached, t, inside);
        above = pick(reached, value, above);
        outside = pick(reached, outside, t);
        below = pick(reached, below, value);
    }
    return outside + within((job->iso - below) / (above - below), 0.0f, 1.0f) * (inside - outside);
}

/* Half the rise from p - reach to p + reach. At a face or a gap, one side stands for both. */
INLINE real half_rise(VOXELS voxels, const cast_job *job, vec p, float4 reach)
{
    vec way = unskewed(&job->voxels, spread(reach), -1.0f);
    vec ahead = held(&job->voxels, moved(p, 1.0f, way));
    vec behind = held(&job->voxels, moved(p, -1.0f, way));
    real high = sample_at(voxels, &job->voxels, ahead);
    real low = sample_at(voxels, &job->voxels, behind);
    real asked = 2.0f * largest_part(way);
    real spanned = greater(largest_part(moved(ahead, -1.0f, behind)), 0.5f * asked);
    if (GAPS) {
        high = pick(high == high, high, job->iso);
        low = pick(low == low, low, job->iso);
    }
    return (0.5f * high - 0.5f * low) * (asked / spanned);
}

/* Central differences, or with `smooth` those along the 13 directions of ever larger cubes. */
INLINE vec gradient_at(VOXELS voxels, const cast_job *job, vec p)
{
    vec sum = make_vec(0.0f, 0.0f, 0.0f);
    for (int radius = 1; radius <= max(job->smooth, 1); radius++)
        for (int i = 0; i < (job->smooth ? 13 : 3); i++) {
            int code = 13 + (job->smooth ? 1 + i : 1 + 2 * i * i); /* x, y, z in base 3 */
            float4 way = convert_float4((int4)(code % 3 - 1, code / 3 % 3 - 1, code / 9 - 1, 0));
            float weight = 1.0f / (16 * (way.x * way.x + way.y * way.y + way.z * way.z));
            sum = moved(sum, weight * half_rise(voxels, job, p, (float)radius * way), spread(way));
        }
    return sum;
}

INLINE result_t mode_finish(VOXELS voxels, const cast_job *job, const ray_t *ray, state_t state)
{
    result_t result = flat_result(NAN, NAN);
    mask found = (state.t < FAR) & (state.t >= ray->own_enter);
    if (!some(found)) return result;

    /* No two samples are more than 1 apart in t. */
    real before = greater(state.t - 1.0f, ray->enter);
    real value = value_at(voxels, job, ray, before);
    mask capped = (before == ray->enter) & (value >= job->iso);
    real t = pick(capped, before, refine(voxels, job, ray, before, value, state.t));

    vec downhill = scaled(gradient_at(voxels, job, point_at(ray, t)), -1.0f);
#ifdef SKEWED
    downhill.z += dot_vec(downhill, spread(job->voxels.slant)); /* back to voxel space */
#endif
    downhill = pick_vec(largest_part(downhill) > 0.0f, downhill, scaled(ray->step, -1.0f));
    vec normal = unit(mapped(job->world_slope, pick_vec(capped, ray->entry_normal, downhill)));

    result.value = pick(found, pick(capped, value, job->iso), NAN);
    result.depth = pick(found, depth_at(job, ray, t), NAN);
    result.normal = pick_vec(found, normal, result.normal);
    return result;
}

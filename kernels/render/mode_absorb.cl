/* blend and attenuated: the windowed value n absorbs light, so that the transmittance is
 * T = exp(-K * integral of n). blend adds up K n^2 T; attenuated keeps the largest n T. */
#define INTEGRATES BLENDS
#define TAKES_LONG 1
#include "mode.cl"

#include "absorb.cl"

#define OPAQUE 1e-6f

typedef struct {
    real light, transmittance;
    real
        t; /* of the largest n T; or WITH_DEPTH in blend, the sum of t times the light from there */
    real density; /* K for one step in t */
    mask found;   /* a finite sample was met, or skipped as black */
#if BLENDS && WITH_DEPTH
    real cut;            /* the t of one that the ray enters by */
    real cut_n, cut_gap; /* of the first sample behind it: n, and the way to what it stands for */
#endif
} state_t;

INLINE state_t mode_start(const cast_job *job, const ray_t *ray)
{
    state_t state = {0.0f, 1.0f, 0.0f, job->density * step_length(job, ray), 0};
    if (!GAPS) state.found = ray->enter < ray->leave;
#if BLENDS && WITH_DEPTH
    state.cut = ray->cut_enter;
#endif
    return state;
}

INLINE mask mode_wants(const cast_job *job, const state_t *state, real bound)
{
#if BLENDS
    mask visible = state->transmittance > OPAQUE;
#else
    mask visible = state->transmittance > greater(state->light, OPAQUE);
#endif
    /* With gaps, even a black voxel tells a ray that finds something from one that does not. */
    return visible & (bound > pick(state->found, job->window_low, -INFINITY));
}

#if BLENDS && WITH_DEPTH
/* n times the t that a sample's light comes from. A cut takes or leaves samples whole, which would
 * give its face steps. So the light of what the cut goes through is moved up to it. */
INLINE real weighted_place(state_t *state, sample_t next, real n)
{
    real gap = next.t - next.before - state->cut;
    mask is_first = (n > 0.0f) & (gap < next.before);
    state->cut_n = pick(is_first, n, state->cut_n);
    state->cut_gap = pick(is_first, gap, state->cut_gap);
    return n * (next.t + 0.5f * (next.after - next.before)) -
           lesser(state->cut_n, n) * state->cut_gap;
}
#endif

INLINE void mode_take(const cast_job *job, state_t *state, sample_t next)
{
    if (GAPS) state->found |= next.value == next.value;
    real n = within((0.5f * next.value - 0.5f * job->window_low) * (1.0f / job->window_half), 0.0f,
                    1.0f);
    real rate = state->density * n;
#if BLENDS
    real stopped =
        state->transmittance * absorbed(greater(rate * (next.before + next.after), 0.0f));
    state->light += n * stopped;
#if WITH_DEPTH
    state->t += pick(n > 0.0f, stopped * weighted_place(state, next, n), 0.0f);
#endif
    state->transmittance -= stopped;
#else
    real passed = 1.0f - absorbed(greater(rate * next.before, 0.0f));
    state->transmittance *= passed;
    real seen = n * state->transmittance;
    state->t = pick(seen > state->light, next.t, state->t);
    state->light = greater(seen, state->light);
    if (some((next.after < next.before) | (next.after > next.before)))
        passed = 1.0f - absorbed(greater(rate * next.after, 0.0f));
    state->transmittance *= passed;
#endif
}

INLINE result_t mode_finish(VOXELS voxels, const cast_job *job, const ray_t *ray, state_t state)
{
    real half_rise = state.light * job->window_half;
#if BLENDS
    state.t /= state.light;
#endif
    return carrying(flat_result(pick(state.found, job->window_low + half_rise + half_rise, NAN),
                                pick(state.light > 0.0f, depth_at(job, ray, state.t), NAN)),
                    state.transmittance);
}

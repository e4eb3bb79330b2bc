/* Labels: the first sample above 0. */
#define HAS_CAPS 1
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

INLINE result_t mode_finish(VOXELS voxels, const cast_job *job, const ray_t *ray, state_t state)
{
    return flat_result(state.label, pick(state.t < FAR, depth_at(job, ray, state.t), NAN));
}

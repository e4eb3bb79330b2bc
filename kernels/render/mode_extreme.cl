/* max, depth and min: the largest sample and, WITH_DEPTH, the nearest place where it occurs. */
#define ANY_ORDER (!WITH_DEPTH)
#include "mode.cl"

typedef struct {
    real best, t;
} state_t;

INLINE state_t mode_start(const cast_job *job, const ray_t *ray)
{
    state_t state = {job->threshold, FAR};
    return state;
}

INLINE mask mode_wants(const cast_job *job, const state_t *state, real bound)
{
    return bound > state->best;
}

INLINE void mode_take(const cast_job *job, state_t *state, sample_t next)
{
    if (WITH_DEPTH) state->t = pick(next.value > state->best, next.t, state->t);
    state->best = greater(next.value, state->best);
}

INLINE result_t mode_finish(VOXELS voxels, const cast_job *job, const ray_t *ray, state_t state)
{
    mask found = state.best > job->threshold;
    return flat_result(pick(found, MINIMUM ? -state.best : state.best, NAN),
                       pick(found, depth_at(job, ray, state.t), NAN));
}

/* sum and mean: the integral along the ray, and that divided by the length it covers. */

typedef struct {
    real sum, covered;
} state_t;

INLINE state_t mode_start(const cast_job *job, const ray_t *ray)
{
    state_t state = {0.0f, 0.0f};
    return state;
}

INLINE mask mode_wants(const cast_job *job, const state_t *state, real bound)
{
    return (real)0.0f == 0.0f; /* every sample counts, whatever the grid holds */
}

INLINE void mode_take(const cast_job *job, state_t *state, sample_t next)
{
    mask present = next.value == next.value;
    state->sum += pick(present, next.value * (next.back - next.front), 0.0f);
    state->covered += pick(present, next.back - next.front, 0.0f);
}

INLINE result_t mode_finish(VOXELS voxels, const cast_job *job, const ray_t *ray, state_t state)
{
#ifdef MODE_MEAN
    real value = state.sum / state.covered;
#else
    real value = state.sum * step_length(job, ray);
#endif
    return carrying(flat_result(pick(state.covered > 0.0f, value, NAN), NAN), state.covered);
}

/* sum and mean: the integral along the ray, and with AVERAGES that divided by the length it covers.
 */
#if !AVERAGES
#define GAPS_ADD_NOTHING /* or their neighbours would count for them too */
#endif
#define INTEGRATES 1
#define END_BATCH(state) (add_batch(&(state)->integral), add_batch(&(state)->covered))
#include "mode.cl"

/* Kahan's sum of batches. A plain one would lose a hundredth of a count with each of a long ray's
 * samples. What rounding drops from the sum starts the next batch. */
typedef struct {
    real sum, batch;
} total_t;

typedef struct {
    total_t integral, covered;
} state_t;

INLINE void add_batch(total_t *total)
{
    real sum = total->sum + total->batch;
    total->batch -= sum - total->sum;
    if (VOXEL_BYTES == 4) total->batch = pick(fabs(sum) <= FLT_MAX, total->batch, 0.0f);
    total->sum = sum;
}

INLINE state_t mode_start(const cast_job *job, const ray_t *ray)
{
    state_t state = {{0.0f, 0.0f}, {0.0f, 0.0f}};
    return state;
}

INLINE mask mode_wants(const cast_job *job, const state_t *state, real bound)
{
    return (real)0.0f == 0.0f; /* every sample counts, whatever the grid holds */
}

INLINE void mode_take(const cast_job *job, state_t *state, sample_t next)
{
    mask present = next.value == next.value;
    real length = next.before + next.after;
    state->integral.batch += pick(present, next.value * length, 0.0f);
    state->covered.batch += pick(present, length, 0.0f);
}

INLINE result_t mode_finish(VOXELS voxels, const cast_job *job, const ray_t *ray, state_t state)
{
    real covered = state.covered.sum;
#if AVERAGES
    real value = state.integral.sum / covered;
#else
    real value = state.integral.sum * step_length(job, ray);
#endif
    return carrying(flat_result(pick(covered > 0.0f, value, NAN), NAN), covered);
}

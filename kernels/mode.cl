/* What a mode is. Its file defines state_t and four steps:
 *
 *   mode_start   the state before the first sample
 *   mode_wants   whether samples that do not pass `bound` could still change the state
 *   mode_take    takes the next sample, and ignores it if its value is NaN
 *   mode_finish  the layers
 */

/* The others search for one point. */
#if defined(MODE_SUM) || defined(MODE_MEAN) || defined(MODE_BLEND)
#define INTEGRATES 1
#else
#define INTEGRATES 0
#endif

/* Samples may be taken in any order, and twice. */
#if defined(MODE_EXTREME) && !WITH_DEPTH
#define ANY_ORDER 1
#else
#define ANY_ORDER 0
#endif

/* A brick's ray starts this much early, to learn whether it is inside a surface already. */
#ifdef MODE_ISO
#define LOOK_BACK 1.0f
#else
#define LOOK_BACK 0.0f
#endif

typedef struct {
    real value; /* negated with MINIMUM */
    real t;
    real front, back; /* the stretch of t that it stands for */
} sample_t;

/* A cell of the range grid, as a bound for samples. */
INLINE real as_bound(real stored) { return MINIMUM ? BIAS - stored : stored - BIAS; }

typedef struct {
    real value, depth;
    vec normal;
} result_t;

INLINE result_t flat_result(real value, real depth)
{
    result_t result = {value, depth, make_vec(NAN, NAN, NAN)};
    return result;
}

INLINE result_t carrying(result_t result, real carry)
{
    result.normal.x = carry;
    return result;
}

#if defined(MODE_EXTREME)
#include "mode_extreme.cl"
#elif defined(MODE_ISO)
#include "mode_iso.cl"
#elif defined(MODE_FIRST_LABEL)
#include "mode_label.cl"
#elif defined(MODE_SUM) || defined(MODE_MEAN)
#include "mode_sum.cl"
#elif defined(MODE_BLEND) || defined(MODE_ATTENUATED)
#include "mode_absorb.cl"
#endif

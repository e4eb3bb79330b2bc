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

typedef struct {
    real value; /* negated with MINIMUM */
    real t;
    real front, back; /* the stretch of t that it stands for */
} sample_t;

typedef struct {
    real value, depth;
    vec normal;
} result_t;

INLINE result_t flat_result(real value, real depth)
{
    result_t result = {value, depth, make_vec(NAN, NAN, NAN)};
    return result;
}

#if defined(MODE_EXTREME)
#include "mode_extreme.cl"
#elif defined(MODE_ISO)
#include "mode_iso.cl"
#elif defined(MODE_SUM) || defined(MODE_MEAN)
#include "mode_sum.cl"
#elif defined(MODE_BLEND) || defined(MODE_ATTENUATED)
#include "mode_absorb.cl"
#endif

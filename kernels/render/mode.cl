/* What a mode is. Its file includes this one, and then defines state_t and four steps:
 *
 *   mode_start   the state before the first sample
 *   mode_wants   whether samples that do not pass `bound` could still change the state
 *   mode_take    takes the next sample, and ignores it if its value is NaN
 *   mode_finish  the layers
 *
 * A program is that file followed by a traversal, cast.cl or sweep.cl. Before the include, the
 * file may define any of these otherwise. */
#ifndef INTEGRATES
#define INTEGRATES 0 /* it adds samples up, and does not search for one point */
#endif
#ifndef ANY_ORDER
#define ANY_ORDER 0 /* samples may be taken in any order, and twice */
#endif
#ifndef TAKES_LONG
#define TAKES_LONG 0 /* so it pays to ask mode_wants of a batch's samples first */
#endif
#ifndef END_BATCH
#define END_BATCH(state) /* what to do after each sample, or in a sweep after each slab */
#endif
#ifndef HAS_CAPS
#define HAS_CAPS 0 /* it shows solids, which faces and cuts must close */
#endif
#ifndef LOOK_BACK
#define LOOK_BACK 0.0f /* a brick's ray starts this much early */
#endif

#include "../common/sample.cl"
#include "cast_job.h"

#include "ray.cl"

typedef struct {
    real value; /* negated with MINIMUM */
    real t;
    real before, after; /* how much of t it stands for, on each side; negative outside the box */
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

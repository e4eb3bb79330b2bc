/* Arithmetic on single voxels, from and to any type. filter_job.h lists the operations. */
#include "filter_any.cl"

#include "../common/label_code.h"
#define TRUTH(condition) ((condition) ? (reals)1 : (reals)0)

/* Scaled, so that the squares cannot overflow. */
INLINE reals length_of(reals a, reals b)
{
    a = a < 0 ? -a : a;
    b = b < 0 ? -b : b;
    reals longer = a > b ? a : b, ratio = (a > b ? b : a) / longer;
    return ratio == ratio ? longer * sqrt(1 + ratio * ratio) : a + b;
}

INLINE reals operate(int operation, reals a, reals b, REAL first, REAL second)
{
    switch (operation) {
    case VOXEL_MIX: return first * a + second * b;
    case VOXEL_RESCALE: return (a - first) / second;
    case VOXEL_CLIP: return a < first ? first : a > second ? second : a;
    case VOXEL_FLATTEN: return ((b > 0) & IS_FINITE(b)) ? a * (first / b) : a;
    case VOXEL_FINITE: return IS_FINITE(a) ? first * a + second : 0;
    case VOXEL_ABOVE: return TRUTH(a > first);
    case VOXEL_DIFFERENT: return TRUTH(a != first);
    case VOXEL_EQUAL: return TRUTH(a == b);
    case VOXEL_HYPOT: return length_of(a, b);
    case VOXEL_ROOT: return sqrt(a);
    case VOXEL_RESIDENT: return IS_FINITE(a) ? a + first : NAN;
    default: return a;
    }
}

/* `number` is the label's bits, without a sign. */
INLINE reals label_code(reals label, VECTOR(uint) number)
{
    const ints shift = TO(int, number > LAST_PLAIN_LABEL ? LABEL_SHIFT(number) : 0);
    return label > 0 ? TO(REAL, ldexp(TO(float, number), shift)) : label;
}

kernel void each_voxel(FILTER_ARGUMENTS, voxel_job job)
{
    TAKE_ROW(y, z);
#if WIDE
    double2 numbers = as_double2(job.wide);
#else
    float2 numbers = job.narrow;
#endif
    EACH_SPAN(x)
    {
        reals a = load_any(ROW(in, y, z), x, frame.in_type), b = 0;
        if (frame.other_type) b = load_any(ROW(other, y, z), x, frame.other_type);
        if (job.operation == VOXEL_LABEL) a = label_code(a, load_uint(ROW(in, y, z), x));
        store_any(ROW(out, y, z), x, frame.stop.x, frame.out_type,
                  operate(job.operation, a, b, numbers.x, numbers.y));
    }
}

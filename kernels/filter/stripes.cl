/* Finding and removing stripes along x. A shadow changes the ratio of one row to the next alike all
 * along its way, and the specimen does not. So cells pool that slope with those that agree with
 * them along x and z, and the slopes are then summed along y into as few shadows as explain them.
 *
 * The constants minimise the error on striped and plain copies of light-sheet volumes, of the
 * kinds in tests/support/stripes.py, with and without bright fibres along x. */
#include "stripes_job.h"

#define INLINE static inline __attribute__((always_inline))
#define STRIPE_ARGUMENTS global uchar *arena, stripes_job job
#define ARRAY(type, index) ((global type *)(arena + job.arrays + (index)*job.array_bytes))
#define CELL(x, y, z) (((z)*STRIPE_PITCH(job.rows) + (y)) * job.cells + (x))
#define TAKE_CELL(x, y, z)                                                \
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2); \
    if (x >= job.cells || y >= job.rows) return;                          \
    const int i = CELL(x, y, z)

#define UNKNOWN 1e9f       /* the noise of a cell without light */
#define LEAST_WEIGHT 1e-3f /* keeps a mean of such cells at 0 */

INLINE float sum_of(float8 run)
{
    const float4 pairs = run.lo + run.hi;
    return (pairs.x + pairs.z) + (pairs.y + pairs.w);
}

INLINE float8 run_at(global const uchar *row, int x, int type)
{
    if (type == UINT16)
        return convert_float8(convert_int8(vload8(0, (global const ushort *)row + x)));
    if (type == UINT8) return convert_float8(convert_int8(vload8(0, row + x)));
    return vload8(0, (global const float *)row + x);
}

/* A slope counts for more the more alike the two runs are, apart from their brightness. */
kernel void find_slopes(STRIPE_ARGUMENTS, global const uchar *in)
{
    TAKE_CELL(x, y, z);
    const long down = job.scale * job.in.row;
    global const uchar *row = in + job.in.start + y * down + z * job.in.plane;
    const int stop = y + 1 < job.rows ? min((x + 1) * job.cell_width, job.width) : 0;
    float weights = 0, sum = 0;
    for (int at = x * job.cell_width; at < stop; at += STRIPE_RUN) {
        const int start = min(at, job.width - STRIPE_RUN);
        const float8 a = run_at(row, start, job.in_type) - job.offset,
                     b = run_at(row + down, start, job.in_type) - job.offset;
        const float sum_a = sum_of(a), sum_b = sum_of(b), per_a = 1 / sum_a, per_b = 1 / sum_b;
        const float8 unlike = a * per_a - b * per_b;
        const float grain_a = job.grain * per_a, grain_b = job.grain * per_b,
                    noise = sum_of(unlike * unlike) +
                            0.7f * (grain_a * grain_a + grain_b * grain_b) + 2e-5f;
        if (!(sum_a > 0 && sum_b > 0 && noise < 100)) continue;
        weights += 1 / noise;
        sum += (sum_b - sum_a) / (sum_b + sum_a) / noise;
    }
    const float contrast = weights > 0 ? clamp(sum / weights, -0.999f, 0.999f) : 0;
    ARRAY(float, CELL_SLOPE)[i] = log((1 + contrast) / (1 - contrast));
    ARRAY(float, CELL_NOISE)[i] = weights > 0 ? 1 / weights : UNKNOWN;
    ARRAY(float, CELL_POOLED)[i] = 0;
    ARRAY(float, CELL_SLACK_X)[i] = 0.0022f;
}

#include "stripes_pool.cl"

#include "stripes_columns.cl"

/* What the shadows leave of the slopes in the planes on either side is the specimen's, and much the
 * same in this one. Planes that share their stripes share their errors too, and tell little. */
kernel void predict_specimen(STRIPE_ARGUMENTS)
{
    TAKE_CELL(x, y, z);
    global const float *slope = ARRAY(float, CELL_SLOPE), *shade = ARRAY(float, CELL_SHADE),
                       *slack = ARRAY(float, CELL_SLACK_Z);
    const int plane = CELL(0, 0, 1),
              sides[2] = {z ? i - plane : i + plane, z + 1 < job.planes ? i + plane : i - plane};
    float left = 0;
    for (int side = 0; side < 2; side++) {
        const int at = sides[side];
        if (ARRAY(float, CELL_NOISE)[at] < UNKNOWN)
            left += slope[at] - (shade[at + job.cells] - shade[at]);
    }
    const float apart = slack[z ? i - plane : i] + slack[z + 1 < job.planes ? i : i - plane];
    ARRAY(float, CELL_FIRST)[i] = slope[i] - left * mix(0.031f, 0.73f, apart / (apart + 0.00073f));
}

/* `y` is a row of voxels. */
INLINE float gain_at(STRIPE_ARGUMENTS, int x, int y, int z)
{
    const int above = y / job.scale, below = min(above + 1, job.rows - 1);
    global const float *gains = ARRAY(float, CELL_FIRST);
    const float gain = gains[CELL(x, above, z)];
    return gain + (gains[CELL(x, below, z)] - gain) * ((float)(y % job.scale) / job.scale);
}

/* The gain runs straight from one cell's middle to the next. */
kernel void relight(STRIPE_ARGUMENTS, global const uchar *in)
{
    const int x = get_global_id(0), y = job.first.y + get_global_id(1),
              z = job.first.z + get_global_id(2);
    const int start = x * job.cell_width, stop = min(start + job.cell_width, job.stop.x);
    if (y >= job.stop.y || start >= stop) return;
    const float gain = gain_at(arena, job, x, y, z),
                before = gain_at(arena, job, max(x - 1, 0), y, z) - gain,
                after = gain_at(arena, job, x + (start + job.cell_width < job.width), y, z) - gain;
    global const uchar *row = in + job.in.start + y * job.in.row + z * job.in.plane;
    global float *out =
        (global float *)(arena + (job.out.start + y * job.out.row + z * job.out.plane));
    for (int at = max(start, job.first.x / STRIPE_RUN * STRIPE_RUN); at < stop; at += STRIPE_RUN) {
        const float8 place =
            ((float8)(0, 1, 2, 3, 4, 5, 6, 7) + (at - start + 0.5f)) * (1.0f / job.cell_width) -
            0.5f;
        union {
            float8 all;
            float at[STRIPE_RUN];
        } run = {job.offset + (run_at(row, at, job.in_type) - job.offset) *
                                  (gain + place * (place > 0 ? (float8)after : (float8)-before))};
        if (at >= job.first.x && at + STRIPE_RUN <= stop)
            vstore8(run.all, 0, out + at);
        else
            for (int to = max(at, job.first.x); to < min(at + STRIPE_RUN, stop); to++)
                out[to] = run.at[to - at];
    }
}

/* Objects: between masks and runs along x, distances, and spots. */
#include "filter_lanes.cl"

#pragma OPENCL FP_CONTRACT OFF /* a distance is rounded alike in whichever round it is found */

DEFINE_ACCESS(uchar)
DEFINE_ACCESS(int)
DEFINE_ACCESS(float)
typedef VECTOR(float) floats;

/* Byte x of a row of `out` gets a bit for each of the mask's voxels from 8x on, the first lowest.
 */
kernel void pack_mask(FILTER_ARGUMENTS)
{
    TAKE_ROW(y, z);
    row_t mask = ROW(in, y, z);
    EACH_SPAN(first)
    for (int x = first; x < min(first + SPAN, frame.stop.x); x += LANE_STEP) {
        int at = frame.low.x + 8 * x, bits = 0;
        for (int i = 0; i < 8; i++) bits |= (at + i < frame.high.x && mask[at + i]) << i;
        ROW(out, y, z)[x] = (uchar)bits;
    }
}

/* The runs of a row, from those that end after a voxel on. The table begins with the index of each
 * row's first run, and one more; a run is a start, a stop and a label. */
typedef struct {
    global const int *next, *end;
} row_runs;

INLINE row_runs runs_from(global const int *table, const filter_frame *frame, int x, int y, int z)
{
    int height = frame->high.y - frame->low.y, row = (z - frame->low.z) * height + y - frame->low.y;
    global const int *runs = table + (long)height * (frame->high.z - frame->low.z) + 1;
    long low = table[row], high = table[row + 1];
    while (low < high) {
        long middle = (low + high) / 2;
        if (runs[3 * middle + 1] <= x)
            low = middle + 1;
        else
            high = middle;
    }
    return (row_runs){runs + 3 * low, runs + 3L * table[row + 1]};
}

/* With a `side` of 0, `out` gets the runs' labels. Otherwise it gets the squared distance along x
 * to the nearest voxel beside the run, of which there is none beyond the volume. */
kernel void paint_runs(FILTER_ARGUMENTS, float side)
{
    TAKE_ROW(y, z);
    row_runs runs = {0, 0};
    EACH_SPAN(x)
    {
        if (!runs.end) runs = runs_from(TABLE(int), &frame, x, y, z);
        while (runs.next < runs.end && runs.next[1] <= x) runs.next += 3;
        ints columns = lane_columns(x), value = 0;
        for (global const int *run = runs.next; run < runs.end && run[0] <= x + LAST_LANE;
             run += 3) {
            floats left = run[0] > 0 ? TO(float, columns - run[0] + 1) : (floats)INFINITY,
                   right = run[1] < frame.size.x ? TO(float, run[1] - columns) : (floats)INFINITY,
                   apart = (left < right ? left : right) * side;
            ints own = side == 0 ? (ints)run[2] : AS(int, apart *apart);
            value = (columns >= run[0]) & (columns < run[1]) ? own : value;
        }
        store_int(ROW(out, y, z), x, frame.stop.x, value);
    }
}

INLINE bool is_any_above(floats values, float limit)
{
#if LANE_STEP == 1
    ulong2 truths = as_ulong2(TO(char, values > limit));
    return truths.x | truths.y;
#else
    return any(values > limit);
#endif
}

INLINE float squared(int rows, float side)
{
    return (rows * side) * (rows * side);
}

INLINE floats lesser(floats a, floats b)
{
    return a < b ? a : b;
}

/* Looks beyond a voxel's own block of rows. `blocks` has the least value of each, which first
 * bounds the result from above, and then tells which of them are worth a look. */
INLINE floats nearest_of_blocks(row_t rows, row_t blocks, const filter_frame *frame, int x, int y,
                                int block, float side, floats best)
{
    const int own = y / block, first = frame->low.y / block, last = (frame->high.y - 1) / block,
              reach = max(own - first, last - own);
    for (int looks = 0; looks < 2; looks++)
        for (int k = 1; k <= reach && is_any_above(best, squared((k - 1) * block, side)); k++)
            for (int b = own - k; b <= own + k; b += 2 * k) {
                if (b < first || b > last) continue;
                const int top = max(b * block, frame->low.y),
                          bottom = min((b + 1) * block, frame->high.y) - 1,
                          near = max(top - y, y - bottom);
                const floats least = load_float(blocks + b * frame->other.row, x);
                if (!looks)
                    best = lesser(least + squared(near + bottom - top, side), best);
                else if (is_any_above(best - (least + squared(near, side)), 0))
                    for (int i = top; i <= bottom; i++)
                        best = lesser(
                            load_float(rows + i * frame->in.row, x) + squared(i - y, side), best);
            }
    return best;
}

/* Takes squared distances on along y, by looking outwards until no row can be nearer. That is as
 * many rows as the distance is long, but unlike a lower envelope of parabolas it goes for all lanes
 * at once, and its result does not depend on where a tile starts. With `has_blocks`, `other` has
 * the least value of each block of `reach` rows, and those serve beyond the reach. With a `unit`,
 * the results are distances times that. */
kernel void nearest_row(FILTER_ARGUMENTS, int reach, int has_blocks, float side, float unit)
{
    TAKE_ROW(y, z);
    const int above = y - frame.low.y, below = frame.high.y - 1 - y,
              most = min(reach, max(above, below));
    row_t row = ROW(in, y, z);
    EACH_SPAN(x)
    {
        floats best = lane_columns(x) < frame.stop.x ? load_float(row, x) : 0;
        for (int k = 1; k <= most && is_any_above(best, squared(k, side));) {
#pragma unroll
            for (int i = 0; i < 4; i++, k++) {
                floats a = load_float(row - min(k, above) * frame.in.row, x),
                       b = load_float(row + min(k, below) * frame.in.row, x);
                best = lesser(lesser(a, b) + squared(k, side), best);
            }
        }
        if (has_blocks && is_any_above(best, squared(reach, side)))
            best =
                nearest_of_blocks(ROW(in, 0, z), ROW(other, 0, z), &frame, x, y, reach, side, best);
        store_float(ROW(out, y, z), x, frame.stop.x, unit > 0 ? sqrt(best) * unit : best);
    }
}

/* NaN beyond the volume. */
INLINE float response_at(row_t in, const filter_frame *frame, int3 at)
{
    if (any(at < 0) || any(at >= frame->size.xyz)) return NAN;
    return ((global const float *)(in + (frame->in.start + at.y * frame->in.row +
                                         at.z * frame->in.plane)))[at.x];
}

/* The height of the highest ridge through a voxel, from its lower end in each of 13 directions. */
INLINE float ridge_through(row_t in, const filter_frame *frame, int3 at, float3 flank)
{
    float ridge = 0;
    for (int z = -1; z <= 0; z++)
        for (int y = -1; y <= 1; y++)
            for (int x = -1; x <= 1 && x + 3 * y + 9 * z < 0; x++) {
                const float3 towards = (float3)(x, y, z);
                const int3 step = convert_int3_rte(towards * flank / sqrt(dot(towards, towards)));
                if (any((towards != 0) & (step == 0))) continue;
                ridge = fmax(ridge, fmin(response_at(in, frame, at - step),
                                         response_at(in, frame, at + step)));
            }
    return ridge;
}

/* `in` is the response to spots, and `other` its highest value nearby. `out` gets 2 at a spot's
 * peak, and 1 where the response is half as high. A peak stands out of any edge or fibre that it
 * lies on. The noise's tile is among the tables. */
kernel void mark_spots(FILTER_ARGUMENTS, tile_place noise, float least_noise, float threshold,
                       float4 flank)
{
    TAKE_ROW(y, z);
    EACH_SPAN(x)
    {
        floats response = load_float(ROW(in, y, z), x), highest = load_float(ROW(other, y, z), x),
               level = load_float(tables + (noise.start + y * noise.row + z * noise.plane), x);
        level = threshold * (level < least_noise ? least_noise : level);
        store_uchar(ROW(out, y, z), x, frame.stop.x,
                    TO(uchar, -((highest > level) & (2 * response > highest))));
        LANES_OF(float) excess = {response == highest ? response - level : 0};
        if (!is_any_above(excess.lanes, 0)) continue;
        for (int i = 0, at = x; i < LANES && at < frame.stop.x; i++, at += LANE_STEP)
            if (excess.at[i] > 0 &&
                excess.at[i] > ridge_through(in, &frame, (int3)(at, y, z), flank.xyz))
                ROW(out, y, z)[at] = 2;
    }
}

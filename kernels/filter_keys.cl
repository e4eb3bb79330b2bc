/* Filters that pick or move voxels. They work on keys, unsigned numbers in the voxels' order, so
 * one program serves all types of KEY_BYTES bytes, exactly. A minimum is a maximum of reversed
 * keys. */
#include "filter_lanes.cl"

#if KEY_BYTES == 1
#define STORED uchar
#elif KEY_BYTES == 2
#define STORED ushort
#elif KEY_BYTES == 4
#define STORED uint
#else
#define STORED ulong
#endif

/* What a register holds. */
#if KEY_BYTES == 8
#define KEY ulong
#define SIGNED_KEY long
#elif KEY_BYTES == 4 || LANE_STEP > 1
#define KEY uint
#define SIGNED_KEY int
#else
#define KEY ushort
#define SIGNED_KEY short
#endif

#define EXPANDED(macro, argument) macro(argument)
EXPANDED(DEFINE_ACCESS, STORED)
typedef VECTOR(KEY) cells;
#define TOP_KEY ((KEY)(STORED)-1)

INLINE cells load_cells(row_t row, int x) { return TO(KEY, GLUE(load_, STORED)(row, x)); }
INLINE cells read_cells(row_t row, int x, int type) { return load_cells(row, x); }
INLINE cells gather_cells(row_t row, ints x, int type)
{
    return TO(KEY, GLUE(gather_, STORED)(row, x));
}

INLINE void store_cells(global uchar *row, int x, int stop, cells value)
{
    GLUE(store_, STORED)(row, x, stop, TO(STORED, value));
}

INLINE cells where(ints first, cells a, cells b) { return TO(SIGNED_KEY, first) ? a : b; }
INLINE cells fill_of(const filter_frame *frame) { return (cells)((KEY)frame->fill); }

#if LANE_STEP == 1
INLINE cells larger(cells a, cells b) { return a > b ? a : b; }
INLINE cells smaller(cells a, cells b) { return a < b ? a : b; }
#else
INLINE cells larger(cells a, cells b) { return max(a, b); }
INLINE cells smaller(cells a, cells b) { return min(a, b); }
#endif

/* Negative floats count down as their bits count up. */
INLINE cells straightened(const filter_frame *frame, cells bits)
{
    if (KEY_BYTES < 4) return bits;
    return bits ^ (AS(KEY, AS(SIGNED_KEY, bits) < (SIGNED_KEY)0) & (KEY)frame->code.magnitude);
}

INLINE cells enter(const filter_frame *frame, cells bits)
{
    cells key = straightened(frame, bits) ^ (KEY)frame->code.flip;
    if (KEY_BYTES < 4) return key;
    return (bits & (KEY)frame->code.magnitude) > (KEY)frame->code.largest
               ? (cells)((KEY)frame->code.gap)
               : key;
}

/* Both the lowest and the highest key of a float come back as NaN. */
INLINE cells leave(const filter_frame *frame, cells key)
{
    return straightened(frame, key ^ (KEY)frame->code.flip);
}

INLINE cells pivot_of(cells value) { return 0; }
INLINE cells share(cells value, cells pivot) { return value; }
INLINE cells joined(cells a, cells b) { return larger(a, b); }
INLINE cells repeated(cells all, int times) { return all; }
INLINE cells outcome(cells all, cells pivot, int count) { return all; }

#include "filter_passes.cl"

#include "filter_median.cl"
#include "filter_places.cl"
#include "filter_rank.cl"

/* The largest key of each block of `sides`, as far as it lies in the input's tile. */
kernel void pool_extremes(FILTER_ARGUMENTS, int4 sides)
{
    TAKE_ROW(y, z);
    int4 corner = (int4)(0, y, z, 0) * sides;
    int4 low = max(corner, frame.low), high = min(corner + sides, frame.high);
    EACH_SPAN(x)
    {
        ints left = held_within(lane_columns(x), 0, frame.stop.x - 1) * sides.x;
        cells top = 0;
        for (int from_z = low.z; from_z < high.z; from_z++)
            for (int from_y = low.y; from_y < high.y; from_y++) {
                row_t row = ROW(in, from_y, from_z);
                if (sides.x == 1) top = larger(top, enter(&frame, load_cells(row, x)));
                for (int i = 0; i < sides.x && sides.x > 1; i++) {
                    ints columns = held_within(left + i, frame.low.x, frame.high.x - 1);
                    top = larger(top, enter(&frame, gather_cells(row, columns, 0)));
                }
            }
        store_cells(ROW(out, y, z), x, frame.stop.x, leave(&frame, top));
    }
}

/* Crops with steps, flips and transposes: neighbours along x lie `stride` voxels apart in `in`. */
kernel void move(FILTER_ARGUMENTS, int stride)
{
    TAKE_ROW(y, z);
    row_t from = ROW(in, y, z) + (long)frame.first.x * stride * KEY_BYTES;
    int last = frame.stop.x - frame.first.x - 1;
    EACH_SPAN(x)
    {
        int along = x - frame.first.x;
        cells value =
            stride == 1 ? load_cells(from, along)
                        : gather_cells(from, held_within(lane_columns(along), 0, last) * stride, 0);
        store_cells(ROW(out, y, z), x, frame.stop.x, value);
    }
}

/* The voxel that holds each sample. */
kernel void nearest(FILTER_ARGUMENTS, sample_map map)
{
    TAKE_ROW(y, z);
    row_t corner = ROW(in, frame.low.y, frame.low.z) + (long)frame.low.x * KEY_BYTES;
    EACH_SPAN(x)
    {
        places at = places_of(&frame, &map, x, y, z);
        VECTOR(float) past_centre = TO(float, (at.z & 0xFFFFFFFFL) - 0x80000000L);
        ints offsets =
            tile_offset(&frame, KEY_BYTES, whole_part(at.x + TO(long, past_centre *map.lean.x)),
                        whole_part(at.y + TO(long, past_centre *map.lean.y)), whole_part(at.z));
        store_cells(ROW(out, y, z), x, frame.stop.x,
                    where(at.inside, gather_cells(corner, offsets, 0), fill_of(&frame)));
    }
}

/* Counts keys into bins: (key - origin) >> shift, or, with a shift of -1, the last of the table's
 * edges that the key reaches. An item takes `rows` rows of every plane, and has a row of `other`
 * to count in; on a GPU, it shares that with the items beside it. */
kernel void count(global const uchar *in, global uchar *other, global const uchar *out,
                  global const uchar *tables, filter_frame frame, int rows, int bins, int shift)
{
    int first = frame.first.y + rows * (int)get_global_id(1),
        stop = min(first + rows, frame.stop.y);
    global uint *counts = (global uint *)ROW(other, (int)get_global_id(1), 0);
    global const ulong *edges = TABLE(ulong);
    KEY origin = (KEY)edges[0];
    for (int z = frame.first.z; z < frame.stop.z; z++)
        for (int y = first; y < stop; y++) EACH_SPAN(x)
            {
                LANES_OF(KEY) keys = {enter(&frame, load_cells(ROW(in, y, z), x))};
                for (int i = 0; i < LANES && x + i * LANE_STEP < frame.stop.x; i++) {
                    KEY key = keys.at[i];
                    if (key < origin || key > (KEY)edges[shift < 0 ? bins : 1]) continue;
                    int bin = shift < 0 ? 0 : (int)((key - origin) >> shift);
                    for (int step = bins / 2; step && shift < 0; step /= 2)
                        bin += key >= (KEY)edges[bin + step] ? step : 0;
                    if (LANE_STEP == 1)
                        counts[bin]++;
                    else
                        atomic_inc(counts + bin);
                }
            }
}

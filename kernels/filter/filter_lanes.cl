/* A filter's work item takes LANES voxels of a row at a time, a *span*. On a CPU they are
 * neighbours, and the item goes along the whole row. On a GPU they lie LANE_STEP apart, so that
 * neighbouring items read neighbouring voxels, and each has several loads in flight.
 *
 * A load may run past the end of its row, as each tile has room after it. A store never does. */
#include "filter_job.h"

#define INLINE static inline __attribute__((always_inline))
#define PASTE(a, b) a##b
#define GLUE(a, b) PASTE(a, b)
#define VECTOR(type) GLUE(type, LANES)
#define AS(type, value) GLUE(as_, VECTOR(type))(value)
#define EACH_LANE(i) _Pragma("unroll") for (int i = 0; i < LANES; i++)

#if LANE_STEP == 1 && defined(__clang__) && !defined(PLAIN_LANES)
#define TO(type, value) __builtin_convertvector(value, VECTOR(type)) /* PoCL's go lane by lane */
#else
#define TO(type, value) GLUE(convert_, VECTOR(type))(value)
#endif

typedef VECTOR(int) ints;
typedef global const uchar *row_t;

#define LANES_OF(type)      \
    union {                 \
        VECTOR(type) lanes; \
        type at[LANES];     \
    }

enum { SPAN = LANES * LANE_STEP, LAST_LANE = SPAN - LANE_STEP };

INLINE ints lane_columns(int x)
{
    LANES_OF(int) steps;
    EACH_LANE(i) steps.at[i] = i * LANE_STEP;
    return steps.lanes + x;
}

INLINE ints held_within(ints i, int low, int high)
{
    i = i > low ? i : low;
    return i < high ? i : high;
}

#if LANE_STEP == 1

#define DEFINE_SPANS(type)                                                           \
    typedef struct __attribute__((packed)) {                                         \
        VECTOR(type) lanes;                                                          \
    } loose_##type;                                                                  \
    INLINE VECTOR(type) load_##type(row_t row, int x)                                \
    {                                                                                \
        return ((global const loose_##type *)((global const type *)row + x))->lanes; \
    }                                                                                \
    INLINE void put_##type(global type *to, VECTOR(type) value)                      \
    {                                                                                \
        ((global loose_##type *)to)->lanes = value;                                  \
    }
#define EACH_TAIL_LANE(i, count) for (int i = 0; i < (count); i++)
#define EACH_STRIP(at, spans) for (int at = frame.first.x; at < frame.stop.x; at += (spans)*SPAN)

#else

#define DEFINE_SPANS(type)                                                       \
    INLINE VECTOR(type) load_##type(row_t row, int x)                            \
    {                                                                            \
        LANES_OF(type) span;                                                     \
        EACH_LANE(i) span.at[i] = ((global const type *)row + x)[i * LANE_STEP]; \
        return span.lanes;                                                       \
    }                                                                            \
    INLINE void put_##type(global type *to, VECTOR(type) value)                  \
    {                                                                            \
        LANES_OF(type) span = {value};                                           \
        EACH_LANE(i) to[i * LANE_STEP] = span.at[i];                             \
    }
#define EACH_TAIL_LANE(i, count) EACH_LANE(i) if (i * LANE_STEP < (count))
INLINE int item_column(uint item)
{
    return item / LANE_STEP * LAST_LANE + item;
}
#define EACH_STRIP(at, spans) \
    for (int at = frame.first.x + item_column(get_global_id(0)); at < frame.stop.x; at = INT_MAX)

#endif

#define EACH_SPAN(at) EACH_STRIP(at, 1)

#define DEFINE_ACCESS(type)                                                          \
    DEFINE_SPANS(type)                                                               \
    INLINE VECTOR(type) gather_##type(row_t row, ints x)                             \
    {                                                                                \
        LANES_OF(int) columns = {x};                                                 \
        LANES_OF(type) span;                                                         \
        EACH_LANE(i) span.at[i] = ((global const type *)row)[columns.at[i]];         \
        return span.lanes;                                                           \
    }                                                                                \
    INLINE void store_##type(global uchar *row, int x, int stop, VECTOR(type) value) \
    {                                                                                \
        global type *to = (global type *)row + x;                                    \
        if (x + LAST_LANE < stop) {                                                  \
            put_##type(to, value);                                                   \
        } else {                                                                     \
            LANES_OF(type) span = {value};                                           \
            EACH_TAIL_LANE(i, stop - x) to[i * LANE_STEP] = span.at[i];              \
        }                                                                            \
    }

/* The arguments that every kernel begins with. The buffers may be one, but the tiles are apart. */
#define FILTER_ARGUMENTS                                                 \
    global const uchar *restrict in, global const uchar *restrict other, \
        global uchar *restrict out, global const uchar *restrict tables, filter_frame frame

#define ROW(tile, y, z) (tile + (frame.tile.start + (y)*frame.tile.row + (z)*frame.tile.plane))
#define TABLE(type) ((global const type *)(tables + frame.table))

/* For kernels whose items take one row each. */
#define TAKE_ROW(row_y, row_z)                         \
    int row_y = frame.first.y + (int)get_global_id(1); \
    int row_z = frame.first.z + (int)get_global_id(2); \
    if (row_y >= frame.stop.y) return

INLINE bool is_outside(int i, int size, int border)
{
    return border == BORDER_CONSTANT && (uint)i >= (uint)size;
}

/* The index inside an axis whose voxel stands at i. Any valid one for a constant border. */
INLINE int folded(int i, int size, int border)
{
    if ((uint)i < (uint)size || border == BORDER_NONE) return i;
    if (border == BORDER_NEAREST || border == BORDER_CONSTANT || size == 1)
        return i < 0 ? 0 : size - 1;
    int period = border == BORDER_WRAP ? size : 2 * (size - (border == BORDER_MIRROR));
    if (i < -period || i >= period) i %= period;
    if (i < 0) i += period;
    return i < size ? i : period - i - (border == BORDER_REFLECT);
}

INLINE ints is_within(ints i, int size)
{
    return (i >= 0) & (i < size);
}

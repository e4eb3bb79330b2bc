/* Runs the functions that a user wrote, which stand before this file. */
#include "filter_any.cl"

typedef LANES_OF(REAL) span;

#ifdef USER_EXPRESSION

kernel void run_expression(FILTER_ARGUMENTS)
{
    TAKE_ROW(y, z);
    EACH_SPAN(x)
    {
        span v = {load_any(ROW(in, y, z), x, frame.in_type)}, w = {(reals)0};
        if (frame.other_type) w.lanes = load_any(ROW(other, y, z), x, frame.other_type);
        EACH_LANE(i) v.at[i] = user_expr(v.at[i], w.at[i], x + i * LANE_STEP, y, z);
        store_reals(ROW(out, y, z), x, frame.stop.x, v.lanes);
    }
}

#elif defined(USER_REDUCTION)

kernel void run_reduction(FILTER_ARGUMENTS, int count, float identity)
{
    TAKE_ROW(y, z);
    EACH_SPAN(x)
    {
        span all = {(reals)identity};
        for (int cell = 0; cell < count; cell++) {
            span v = {load_reals(ROW(in, y, z), x + TABLE(window_tap)[cell].offset)};
            EACH_LANE(i) all.at[i] = user_combine(all.at[i], user_map(v.at[i]));
        }
        EACH_LANE(i) all.at[i] = user_finish(all.at[i], count);
        store_reals(ROW(out, y, z), x, frame.stop.x, all.lanes);
    }
}

#else

/* A window too large for private memory has a row of `other` for each voxel of the launch. */
kernel void run_function(global const uchar *in, global uchar *other, global uchar *out,
                         global const uchar *tables, filter_frame frame, int count, float unused)
{
    TAKE_ROW(y, z);
    global const REAL *row = (global const REAL *)ROW(in, y, z);
    EACH_SPAN(first)
    for (int x = first; x < first + SPAN && x < frame.stop.x; x += LANE_STEP) {
#if PRIVATE_CELLS
        REAL v[PRIVATE_CELLS];
#else
        int4 at = (int4)(x, y, z, 0) - frame.first, sides = frame.stop - frame.first;
        global REAL *v = (global REAL *)ROW(other, (at.z * sides.y + at.y) * sides.x + at.x, 0);
#endif
        for (int i = 0; i < USER_CELLS; i++) v[i] = row[x + TABLE(window_tap)[i].offset];
        ((global REAL *)ROW(out, y, z))[x] = user_code(v, USER_CELLS);
    }
}

#endif

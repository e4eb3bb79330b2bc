/* What goes down the columns of cells. A CPU's item takes a whole group of them. */
#if IS_GPU_FORM
typedef float lanes;
#else
typedef float16 lanes;
#endif

#define TAKE_COLUMN(top, step)                                         \
    const int step = job.cells / (int)(sizeof(lanes) / sizeof(float)); \
    if (get_global_id(0) >= step) return;                              \
    const int top = get_global_id(2) * STRIPE_PITCH(job.rows) * step + get_global_id(0)
#define COLUMN(index) (ARRAY(lanes, index) + top)

/* The sum round a row, over about the width of a stripe. */
INLINE lanes near(global const lanes *column, int y, int rows, int step)
{
    const float weights[] = {0.9f, 0.7f, 0.45f, 0.2f};
    lanes sum = column[y * step];
#pragma unroll
    for (int i = 1; i <= 4; i++)
        sum +=
            weights[i - 1] * (column[max(y - i, 0) * step] + column[min(y + i, rows - 1) * step]);
    return sum;
}

/* From what pool_along_x or compare_planes has left. */
kernel void learn_slack(STRIPE_ARGUMENTS, int slacks)
{
    TAKE_COLUMN(top, step);
    global const lanes *found = COLUMN(CELL_FIRST), *scale = COLUMN(CELL_SECOND);
    lanes all_found = 0, all_scale = 0;
    for (int i = 0; i < job.rows * step; i += step) {
        all_found += found[i];
        all_scale += scale[i];
    }
    const bool is_x = slacks == CELL_SLACK_X;
    const float share = (is_x ? 0.17f : 9.5f) / job.rows;
    global lanes *slack = COLUMN(slacks);
    for (int y = 0; y < job.rows; y++) {
        const lanes ratio = (near(found, y, job.rows, step) + share * all_found) /
                            (near(scale, y, job.rows, step) + share * all_scale +
                             (is_x ? 0.012f : 1e-6f)),
                    squared = ratio * ratio;
        slack[y * step] = is_x ? 0.12f * ratio + (job.has_bright ? 0.0002f : 8.7e-7f)
                               : 4.7e-5f * squared * squared + 0.00069f;
    }
}

/* The weights of a fit of shadows to slopes. */
typedef struct {
    /* The variance of the specimen's part in a slope: for that of one cell, for that of the pooled
     * mean, at the least, and for the square of what the shadows leave. */
    struct {
        float one, mean, least, left;
    } slope;
    /* Likewise in the change of the slope. `many` goes with one cell's share in the pool. */
    struct {
        float calm, mean, many, least, left;
    } bend;
    /* The variance of a row's shade: at the least, in the first pass and as a share of that in each
     * next; for the square of its own, of that beside it, of its column's, and of its own in a
     * bright line. */
    struct {
        float least, decay, own, beside, column, line;
    } shade;
    /* What holds a row to no shade in the first pass, and where the specimen ends. */
    struct {
        float first, end;
    } hold;
} fit;

/* For shadows, a wary one and the last, which builds on it. Then one for bright stripes too, whose
 * rows are all held alike. */
constant fit fits[] = {{{0.39f, 1.3f, 4e-05f, 0.093f},
                        {0.34f, 0.0015f, 290.0f, 0.00014f, 1.4f},
                        {7.5e-07f, 0.27f, 0.51f, 0.12f, 0.0046f, 0.4f},
                        {28.0f, 700.0f}},
                       {{0.012f, 1.7f, 6.2e-06f, 0.95f},
                        {0.52f, 0.002f, 2100.0f, 5.8e-05f, 0.23f},
                        {2.9e-07f, 0.15f, 0.65f, 0.52f, 0.014f, 0.54f},
                        {3.2f, 300.0f}},
                       {{0.14f, 1.8f, 4.3e-05f, 0.029f},
                        {0.3f, 0.011f, 1100.0f, 0.00016f, 1.6f},
                        .hold = {35.0f, 28.0f}}};

#define FIT_OF(round) (&fits[job.has_bright ? 2 : (round) == STRIPE_LAST_ROUND])

/* The variances of the specimen's part in a pooled slope, and in its change from row to row. */
kernel void doubt_cells(STRIPE_ARGUMENTS, int round)
{
    TAKE_CELL(x, y, z);
    constant fit *by = FIT_OF(round);
    global float *of_slope = ARRAY(float, CELL_FIRST), *of_bend = ARRAY(float, CELL_SECOND);
    const float4 sums = ARRAY(float4, CELL_SUMS)[i];
    const float of_mean = 1 / (sums.x + LEAST_WEIGHT),
                of_one = (sums.x + LEAST_WEIGHT) / (sums.z + 1e-6f),
                curvature = job.caution * (sums.w + by->bend.calm) * of_mean;
    of_slope[i] =
        job.caution * (by->slope.one * of_one + by->slope.mean * of_mean) + by->slope.least;
    of_bend[i] = curvature * (by->bend.mean + by->bend.many * of_mean / of_one) + by->bend.least;
}

INLINE lanes darkness(lanes shade)
{
    return shade < 0 ? shade : 0;
}

/* How firmly a row is held to no shade, where stripes are only dark: loosely in and beside a
 * shadow. A bright line is fitted too, or the rows between two would pass for a shadow. `energy` is
 * the column's mean square. */
INLINE lanes hold(constant fit *by, lanes above, lanes own, lanes below, lanes energy, float least)
{
    const lanes beside = darkness(above) + darkness(below),
                if_dark = least + by->shade.own * own * own + by->shade.beside * beside * beside +
                          by->shade.column * energy;
    return 1 / (own > 0 ? 3 * least + by->shade.line * own * own : if_dark) + 0.016f;
}

/* From a row to the next. */
typedef struct {
    lanes slope, left; /* as pooled, and what the shadows leave of it */
    lanes weight, bend_weight;
} rise;

/* A row of the LDL factors, and of the right side after them. */
typedef struct {
    lanes diagonal, next, second_next, side;
} factors;

/* Least squares on the slope and on the curvature that the shadows leave, which is a matrix of five
 * bands. Each pass takes its weights from the one before, so that the specimen's edges count for
 * little, and rows without a shadow end at none. */
kernel void find_shadows(STRIPE_ARGUMENTS, int round)
{
    constant fit *by = FIT_OF(round);
    const int passes = job.has_bright ? 3 : 7;
    TAKE_COLUMN(top, step);
    global lanes *shade = COLUMN(CELL_SHADE), *nexts = COLUMN(CELL_SCRATCH),
                 *second_nexts = COLUMN(CELL_SCRATCH + 1), *sides = COLUMN(CELL_SCRATCH + 2);
    const int last = (job.rows - 1) * step;
    for (int i = 0; i <= last; i += step) shade[i] = 0;
    lanes energy = 0;
    float least = by->shade.least;
    for (int pass = 0; pass < passes; pass++, least *= by->shade.decay) {
        const lanes none = 0;
        rise older = {none, none, none, none}, before = older, own = older, next = older;
        factors two_up = {none, none, none, none}, up = two_up;
        for (int i = -step; i <= last; i += step) {
            const int below = i + step;
            older = before, before = own, own = next, next = (rise){none, none, none, none};
            if (below < last) {
                next.slope = COLUMN(CELL_POOLED)[below];
                next.left = pass ? next.slope - (shade[below + step] - shade[below]) : none;
                const lanes bend = next.left - own.left;
                next.weight =
                    1 / (COLUMN(CELL_FIRST)[below] + by->slope.left * next.left * next.left);
                if (below)
                    next.bend_weight =
                        1 / (COLUMN(CELL_SECOND)[below] + by->bend.left * bend * bend);
            }
            if (i < 0) continue;
            factors row = {(lanes)by->hold.first};
            if (pass && !job.has_bright)
                row.diagonal = hold(by, shade[max(i - 2 * step, 0)], shade[i],
                                    shade[min(i + 2 * step, last)], energy, least);
            /* Where the specimen ends, nothing shows the far side of a shadow. */
            row.diagonal +=
                by->hold.end / (1 + (before.weight < own.weight ? before.weight : own.weight));
            row.diagonal += before.weight + own.weight + before.bend_weight + 4 * own.bend_weight +
                            next.bend_weight - up.next * up.next * up.diagonal -
                            two_up.second_next * two_up.second_next * two_up.diagonal;
            const lanes inverse = 1 / row.diagonal;
            nexts[i] = row.next =
                -inverse * (own.weight + 2 * (own.bend_weight + next.bend_weight) +
                            up.second_next * up.next * up.diagonal);
            second_nexts[i] = row.second_next = inverse * next.bend_weight;
            row.side = before.weight * before.slope - own.weight * own.slope +
                       before.bend_weight * (before.slope - older.slope) -
                       2 * own.bend_weight * (own.slope - before.slope) +
                       next.bend_weight * (next.slope - own.slope) - up.next * up.side -
                       two_up.second_next * two_up.side;
            sides[i] = inverse * row.side;
            two_up = up, up = row;
        }
        lanes down = energy = 0, two_down = 0;
        for (int i = last; i >= 0; i -= step) {
            const lanes found = shade[i] = sides[i] - nexts[i] * down - second_nexts[i] * two_down;
            energy += found * found * (1.0f / job.rows);
            two_down = down, down = found;
        }
    }
    /* The gains. Next to no light is not worth bringing back. */
    for (int i = 0; i <= last; i += step)
        COLUMN(CELL_FIRST)[i] = exp(-clamp(shade[i], -3.0f, job.has_bright ? 1.0f : 0));
}

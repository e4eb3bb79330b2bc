/* Pooling the cells' slopes along x and z. The sums are of the weights, the weighted slopes, the
 * squared weights, and the weighted squares of the specimen's curvature along y. */

/* A cell that departs from the pooled slope shows the specimen, and counts for less. */
kernel void weigh_cells(STRIPE_ARGUMENTS, int slopes, int round)
{
    TAKE_CELL(x, y, z);
    global const float *slope = ARRAY(float, slopes), *noise = ARRAY(float, CELL_NOISE),
                       *pooled = ARRAY(float, CELL_POOLED);
    const bool is_last = round == STRIPE_LAST_ROUND;
    const float trust = is_last ? 2.5f : 1, doubt = is_last ? 0.16f : 1.2f * (round > 0);
    const int above = y ? i - job.cells : i;
    const float2 own = (float2)(slope[i] - pooled[i], slope[above] - pooled[above]),
                 weight =
                     1 / (trust * (float2)(noise[i], noise[above]) + 0.0001f + doubt * own * own);
    const float curve = own.x - own.y, lesser = weight.x < weight.y ? weight.x : weight.y;
    global float4 *sums = ARRAY(float4, CELL_SUMS);
    sums[i] = (float4)(weight.x, weight.x * slope[i], weight.x * weight.x, lesser * curve * curve);
}

/* A Kalman smoother along a line of cells: of the sums on one side, less passes to the next cell
 * the more slack there is between the two. With `tells`, it leaves how far the slope jumps there,
 * squared, and how much of that is the data's word. */
INLINE void pool_line(STRIPE_ARGUMENTS, int first, int step, int count, global const float *slack,
                      bool tells)
{
    global float4 *sums = ARRAY(float4, CELL_SUMS), *befores = ARRAY(float4, CELL_SCRATCH);
    float4 passing = 0;
    for (int i = first; i < first + count * step; i += step) {
        const float4 before = befores[i] = passing + sums[i];
        passing = before * (1 / (1 + slack[i] * before.x));
    }
    float4 after = 0;
    for (int i = first + (count - 1) * step; i >= first; i -= step) {
        const float4 before = befores[i];
        if (tells) {
            const float4 per =
                1 / ((float4)(before.x, after.x, before.z + after.z, 1) + LEAST_WEIGHT);
            const float share = slack[i] / (slack[i] + 0.26f * (per.x + per.y) +
                                            0.00094f * (before.x + after.x) * per.z),
                        jump = share * (before.y * per.x - after.y * per.y);
            ARRAY(float, CELL_FIRST)[i] = jump * jump;
            ARRAY(float, CELL_SECOND)[i] = share;
        }
        passing = after * (1 / (1 + slack[i] * after.x));
        after = passing + sums[i];
        const float4 all = sums[i] = before + passing;
        ARRAY(float, CELL_POOLED)[i] = all.y / (all.x + LEAST_WEIGHT);
    }
}

kernel void pool_along_x(STRIPE_ARGUMENTS)
{
    const int y = get_global_id(0), z = get_global_id(2);
    if (y < job.rows)
        pool_line(arena, job, CELL(0, y, z), 1, job.cells, ARRAY(float, CELL_SLACK_X), true);
}

kernel void pool_along_z(STRIPE_ARGUMENTS)
{
    TAKE_CELL(x, y, z);
    pool_line(arena, job, i, CELL(0, 0, 1), job.planes, ARRAY(float, CELL_SLACK_Z), false);
}

/* Leaves how much a plane's pooled slope differs from the next's, and how much it might if the two
 * had the same stripes. */
kernel void compare_planes(STRIPE_ARGUMENTS)
{
    TAKE_CELL(x, y, z);
    const float4 own = ARRAY(float4, CELL_SUMS)[i],
                 next = ARRAY(float4, CELL_SUMS)[z + 1 < job.planes ? i + CELL(0, 0, 1) : i];
    const float2 noise = 1 / ((float2)(own.x, next.x) + LEAST_WEIGHT),
                 slope = noise * (float2)(own.y, next.y);
    const float weight = 1 / (noise.x + noise.y + 2.8e-6f), change = slope.x - slope.y;
    ARRAY(float, CELL_FIRST)[i] = weight * change * change;
    const float expected = 0.036f * dot(slope, slope) + noise.x + noise.y + 0.00019f;
    ARRAY(float, CELL_SECOND)[i] = weight * expected;
}

/* Sorts a tile's rays into packets by their posts, and begins and ends those rays. */

/* Samples. A ray moves by less than a voxel with each, so by at most SLAB whole voxels in a slab.
 */
#define SLAB 8
#define TILE_BLOCKS (TILE_WIDTH / LANES)
#define GROUP (2 * TILE_BLOCKS * TILE_HEIGHT + LANES)

/* Rays whose posts follow each other in a row. A lane without a ray is NaN, and misses. */
typedef struct {
    int2 post;                /* of lane 0, from the tile's corner */
    real first, end;          /* the numbers of the samples that count; NaN without a ray */
    real off_column, off_row; /* from the post to the ray, in plane 0 */
    state_t state;
    steps_t steps;
    ray_t ray;
    float u[LANES], v[LANES];
    int target[LANES];
} packet_t;

/* A rectangle of posts or voxels, without its end. */
typedef struct {
    int2 start, stop;
} area;

/* The packets that are swept together. A tile with many rays to a post needs several groups. */
typedef struct {
    packet_t packets[GROUP];
    int count;
    area posts;
    float first, end; /* the numbers of their samples, from the start of a slab */
} group_t;

/* The launch's columns and rows that may have their posts in the tile, and the next to look at. */
typedef struct {
    area rays;
    int2 next, corner;
} search_t;

INLINE int2 lesser_pair(int2 a, int2 b) { return a < b ? a : b; }
INLINE int2 greater_pair(int2 a, int2 b) { return a > b ? a : b; }

INLINE area no_area(void)
{
    area none = {(int2)INT_MAX, (int2)INT_MIN};
    return none;
}

INLINE area with_packet(area posts, const packet_t *packet)
{
    posts.start = lesser_pair(posts.start, packet->post);
    posts.stop = greater_pair(posts.stop, packet->post + (int2)(LANES, 1));
    return posts;
}

/* The inverse of ray_row. */
INLINE int rows_before(const cast_job *job, int v)
{
    v = max(v - job->first_v, 0);
    if (!job->gap_rows) return v;
    int period = job->run_rows + job->gap_rows, place = v + job->run_phase;
    return place / period * job->run_rows + min(place % period, job->run_rows) - job->run_phase;
}

INLINE search_t search_for(const cast_job *job, const sweep_job *sweep, int2 corner)
{
    const float rounding = 0.25f; /* voxels */
    float2 radius = 0.5f * convert_float2(sweep->tile);
    float2 p = convert_float2(corner) - sweep->origin - 0.5f + radius;
    float2 middle = (float2)(dot(sweep->to_u, p), dot(sweep->to_v, p));
    float2 reach = (float2)(dot(fabs(sweep->to_u), radius + rounding),
                            dot(fabs(sweep->to_v), radius + rounding));
    int2 low = convert_int2(ceil(middle - reach)), high = convert_int2(ceil(middle + reach));

    search_t search;
    search.rays.start = (int2)(max(low.x - job->first_u, 0), rows_before(job, low.y));
    search.rays.stop =
        (int2)(min(high.x - job->first_u, job->width), min(rows_before(job, high.y), job->height));
    search.next = search.rays.start;
    search.corner = corner;
    return search;
}

/* Where rays meet plane 0. Fused, so that each ray has one post whoever asks. */
INLINE real column_of(const sweep_job *sweep, real u, real v)
{
    real column = fma(v, sweep->per_v.x, fma(u, sweep->per_u.x, sweep->origin.x));
    return sweep->per_plane.x == 0.0f ? snapped(column) : column;
}

INLINE real row_of(const sweep_job *sweep, real u, real v)
{
    real row = fma(v, sweep->per_v.y, fma(u, sweep->per_u.y, sweep->origin.y));
    return sweep->per_plane.y == 0.0f ? snapped(row) : row;
}

/* The packets of one block of posts form a chain, along which each post's rays are seated. Links
 * count from 1. */
typedef struct {
    uchar heads[TILE_HEIGHT][TILE_BLOCKS], after[1 + GROUP];
    uchar latest[TILE_HEIGHT][TILE_WIDTH];
} seating_t;

INLINE packet_t *seat(seating_t *seating, group_t *group, uint column, uint row)
{
    uchar *latest = &seating->latest[row][column];
    uchar *link = *latest ? &seating->after[*latest] : &seating->heads[row][column / LANES];
    if (!*link) {
        packet_t *fresh = &group->packets[group->count];
        fresh->post = (int2)(column / LANES * LANES, row);
        store_lanes((real)NAN, fresh->u);
        store_lanes((real)NAN, fresh->v);
        *link = ++group->count;
    }
    *latest = *link;
    return &group->packets[*link - 1];
}

/* Takes on the next rays. False when there are none left. */
INLINE bool find_group(const cast_job *job, const sweep_job *sweep, search_t *search,
                       group_t *group)
{
    seating_t seating = {0};
    group->count = 0;
    int2 next = search->next;
    for (; next.y < search->rays.stop.y; next = (int2)(search->rays.start.x, next.y + 1)) {
        float v = (float)ray_row(job, next.y);
        for (; next.x < search->rays.stop.x; next.x += LANES) {
            search->next = next;
            if (group->count > GROUP - LANES) return true;
            real u = (float)(job->first_u + next.x) + EACH_INDEX;
            int columns[LANES], rows[LANES];
            vstore8(to_whole(nearest_whole(column_of(sweep, u, v))) - search->corner.x, 0, columns);
            vstore8(to_whole(nearest_whole(row_of(sweep, u, v))) - search->corner.y, 0, rows);
            for (int i = 0; i < min(LANES, search->rays.stop.x - next.x); i++) {
                uint column = columns[i], row = rows[i], lane = column % LANES;
                if (column >= (uint)sweep->tile.x || row >= (uint)sweep->tile.y) continue;
                packet_t *packet = seat(&seating, group, column, row);
                packet->u[lane] = (float)(job->first_u + next.x + i);
                packet->v[lane] = v;
                packet->target[lane] = job->target + next.y * job->target_row + next.x + i;
            }
        }
    }
    search->next = next;
    return group->count > 0;
}

INLINE void start_group(VOXELS voxels, global const voxel *grid, global const float4 *cuts,
                        const cast_job *job, const sweep_job *sweep, int2 corner, group_t *group)
{
    real first = FAR, end = -FAR;
    group->posts = no_area();
    for (packet_t *packet = group->packets; packet < group->packets + group->count; packet++) {
        real u = load_lanes(packet->u), v = load_lanes(packet->v);
        ray_t ray = packet->ray = ray_through(job, cuts, u, v);
        steps_t steps = packet->steps = make_steps(job, &ray);
        state_t state = mode_start(job, &ray);
        take_end(voxels, grid, job, &ray, ray.enter, &state);
        packet->state = state;

        int2 post = corner + packet->post;
        packet->off_column = column_of(sweep, u, v) - ((float)post.x + EACH_INDEX);
        packet->off_row = row_of(sweep, u, v) - (float)post.y;
        mask hit = steps.from < steps.to;
        real miss = pick(u == u, FAR, NAN);
        packet->first = pick(hit, first_sample(&steps, steps.from) + steps.lead, miss);
        packet->end = pick(hit, first_sample(&steps, steps.to) + steps.lead, -miss);
        first = lesser(packet->first, first);
        end = greater(packet->end, end);
        group->posts = with_packet(group->posts, packet);
    }
    group->first = SLAB * least_lane(round_down(first * (1.0f / SLAB)));
    group->end = -least_lane(-end);
}

INLINE void scatter(real value, const packet_t *packet, global float *plane)
{
    float values[LANES];
    store_lanes(value, values);
    for (int i = 0; i < LANES; i++)
        if (packet->u[i] == packet->u[i]) plane[packet->target[i]] = values[i];
}

INLINE void finish_group(VOXELS voxels, global const voxel *grid, const cast_job *job,
                         group_t *group, global float *layers)
{
    for (packet_t *packet = group->packets; packet < group->packets + group->count; packet++) {
        take_end(voxels, grid, job, &packet->ray, packet->ray.leave, &packet->state);
        result_t result = mode_finish(voxels, job, &packet->ray, packet->state);
        real planes[] = {result.value, result.depth, result.normal.x, result.normal.y,
                         result.normal.z};
        for (int i = 0; i < job->planes; i++)
            scatter(planes[i], packet, layers + i * job->target_plane);
    }
}

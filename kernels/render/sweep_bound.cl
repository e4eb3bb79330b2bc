/* Chooses the packets whose results a slab could change, from the fine range grid. */

#define CELL_OF(gap) ((gap) >> 2) /* rounded down, with FINE_CELL = 4 */
#define CELL_ROWS ((TILE_HEIGHT + SLAB + 1) / FINE_CELL + 2)
#define CELL_COLUMNS (TILE_WIDTH / FINE_CELL + LANES)

/* The packets of a group that take part in a slab. */
typedef struct {
    packet_t *packets[GROUP];
    int count;
    area posts;
} roster_t;

/* The bounds of the cells that a group may meet in a slab. */
typedef struct {
    float bounds[CELL_ROWS][CELL_COLUMNS];
    int2 first_gap; /* where in them, in voxels, the rays of the tile's first post begin */
    int rows;
} cells_t;

INLINE real bounds_in_row(global const voxel *row, const course_t *course, int column)
{
    whole columns = held_indices(column, 0, course->cells.x - 1);
    if (course->rows_run_along_x)
        return as_bound(reordered(to_real(vload8(0, row + columns.s0)), columns - columns.s0));
    return cell_bound(row, columns * course->cell_pitch.x);
}

/* Gives the greatest of them. */
INLINE real read_cells(global const voxel *grid, const course_t *course, area posts,
                       const slab_t *slab, cells_t *cells)
{
    int2 first_gap = course->corner - course->origin.xy + slab->gaps.start;
    int2 last_gap = course->corner - course->origin.xy + posts.stop + slab->gaps.stop - 2;
    int2 low = CELL_OF(first_gap), count = CELL_OF(last_gap) - low + 1;
    int near = CELL_OF(slab->first_plane - course->origin.z);
    int far = CELL_OF(slab->last_plane - course->origin.z - 1);
    cells->first_gap = first_gap - FINE_CELL * low;
    cells->rows = count.y;

    real peak = -INFINITY;
    for (int x = 0; x < CELL_COLUMNS; x += LANES)
        for (int y = 0; y < count.y; y++) {
            global const voxel *row =
                grid + held_index(low.y + y, 0, course->cells.y - 1) * course->cell_pitch.y;
            real bound = bounds_in_row(row + near * course->cell_pitch.z, course, low.x + x);
            if (far > near)
                bound = greater(bounds_in_row(row + far * course->cell_pitch.z, course, low.x + x),
                                bound);
            store_lanes(bound, cells->bounds[y] + x);
            peak = greater(pick((float)x + EACH_INDEX < (float)count.x, bound, -INFINITY), peak);
        }
    return peak;
}

INLINE bool could_matter(const cast_job *job, real bound)
{
    ray_t any_ray = {.enter = 0.0f, .leave = 1.0f};
    state_t fresh = mode_start(job, &any_ray);
    return some(mode_wants(job, &fresh, bound));
}

/* For each post, the greatest bound that its rays may meet: first along the rows, then across. They
 * pass through at most ten gaps each way, and so four cells. */
INLINE void bound_posts(const cells_t *cells, area posts, int2 gaps,
                        real bounds[TILE_HEIGHT][TILE_BLOCKS])
{
    real along_rows[CELL_ROWS][TILE_BLOCKS];
    whole first = to_whole(EACH_INDEX) + cells->first_gap.x, last = first + gaps.x - 1;
    for (int y = 0; y < cells->rows; y++)
#pragma unroll
        for (int x = 0; x < TILE_BLOCKS; x++) {
            real row = load_lanes(cells->bounds[y] + x * LANES / FINE_CELL);
            real bound = reordered(row, CELL_OF(last));
#pragma unroll
            for (int i = 0; i < 3; i++)
                bound = greater(reordered(row, min(CELL_OF(first) + i, CELL_OF(last))), bound);
            along_rows[y][x] = bound;
        }
    for (int y = posts.start.y; y < posts.stop.y; y++) {
        int top = CELL_OF(cells->first_gap.y + y),
            bottom = CELL_OF(cells->first_gap.y + y + gaps.y - 1);
        int second = min(top + 1, bottom), third = min(top + 2, bottom);
#pragma unroll
        for (int x = 0; x < TILE_BLOCKS; x++)
            bounds[y][x] = greater(greater(along_rows[top][x], along_rows[second][x]),
                                   greater(along_rows[third][x], along_rows[bottom][x]));
    }
}

INLINE bool choose_packets(global const voxel *grid, const cast_job *job, const course_t *course,
                           group_t *group, const slab_t *slab, roster_t *roster)
{
    cells_t cells;
    if (!could_matter(job, read_cells(grid, course, group->posts, slab, &cells))) return false;
    real bounds[TILE_HEIGHT][TILE_BLOCKS];
    bound_posts(&cells, group->posts, slab->gaps.stop - slab->gaps.start, bounds);

    int count = 0;
    float n = slab->numbers[0];
    for (packet_t *packet = group->packets; packet < group->packets + group->count; packet++) {
        real bound = bounds[packet->post.y][(uint)packet->post.x / LANES];
        roster->packets[count] = packet;
        count += some((n + SLAB > packet->first) & (n < packet->end) &
                      mode_wants(job, &packet->state, bound));
    }
    area posts = no_area();
    for (int i = 0; i < count; i++) posts = with_packet(posts, roster->packets[i]);
    roster->count = count;
    roster->posts = posts;
    return count > 0;
}

/* Upper bounds for one ray's samples, from the range grid. They are asked for eight segments at a
 * time, so that the waits overlap. */

/* Whole numbers are compared as such, which saves converting each. */
#if VOXEL_BYTES == 4
typedef float extreme;
#define EXTREME(a, b) (MINIMUM ? fmin(a, b) : fmax(a, b))
#else
typedef uint extreme;
#define EXTREME(a, b) (MINIMUM ? min(a, b) : max(a, b))
#endif

INLINE extreme extreme_of(const extreme cells[SEGMENTS])
{
    extreme so_far = cells[0];
#pragma unroll
    for (int i = 1; i < SEGMENTS; i++) so_far = EXTREME(cells[i], so_far);
    return so_far;
}

/* The ray's point at t, in cells of a level. */
INLINE vec in_cells(const cast_job *job, const ray_t *ray, int side, float t)
{
    return scaled(moved(point_at(ray, t), -1.0f, spread(job->voxels.origin)), 1.0f / side);
}

/* What each axis adds to the index of the cell nearest to a point. */
typedef struct {
    uint x, y, z;
} cell_offsets;

INLINE cell_offsets offsets_at(int4 cells, vec p)
{
    cell_offsets at = {min(convert_uint_sat(p.x), (uint)cells.x - 1),
                       min(convert_uint_sat(p.y), (uint)cells.y - 1) * cells.x,
                       min(convert_uint_sat(p.z), (uint)cells.z - 1) * (cells.x * cells.y)};
    at.z += cells.w;
    return at;
}

/* The cells of one level that the ray is in at t, t + gap and so on. */
INLINE void cells_along(global const voxel *grid, const cast_job *job, const ray_t *ray, int side,
                        float t, float gap, extreme found[SEGMENTS])
{
    int4 cells = side == FINE_CELL ? job->fine_cells : job->wide_cells;
    vec first = in_cells(job, ray, side, t);
#pragma unroll
    for (int i = 0; i < SEGMENTS; i++) {
        cell_offsets at = offsets_at(cells, moved(first, i * gap / side, ray->step));
        found[i] = grid[at.x + at.y + at.z];
    }
}

/* The wide cell at a stretch's middle holds all of it. */
INLINE void wide_bounds(global const voxel *grid, const cast_job *job, const ray_t *ray, float from,
                        extreme bounds[SEGMENTS])
{
    cells_along(grid, job, ray, WIDE_CELL_PITCH, from + STRETCH / 2, STRETCH, bounds);
}

/* A segment spans one cell along the main axis, and touches at most two along each of the
 * others. Every other corner of the box of its ends gives those four, whichever axis is main. */
INLINE void fine_bounds(global const voxel *grid, const cast_job *job, const ray_t *ray, float from,
                        extreme bounds[SEGMENTS])
{
    bool main_x = ray->main_x, main_z = ray->main_z, main_y = !(main_x | main_z);
    /* Along the main axis, a segment's far end counts as its middle. */
    vec first = in_cells(job, ray, FINE_CELL, from);
    first = make_vec(first.x - (main_x ? 0.5f * ray->step.x : 0.0f),
                     first.y - (main_y ? 0.5f * ray->step.y : 0.0f),
                     first.z - (main_z ? 0.5f * ray->step.z : 0.0f));
    cell_offsets near = offsets_at(job->fine_cells, first);
#pragma unroll
    for (int i = 0; i < SEGMENTS; i++) {
        cell_offsets far = offsets_at(job->fine_cells, moved(first, i + 1, ray->step));
        uint x = main_x ? far.x : near.x, y = main_y ? far.y : near.y, z = main_z ? far.z : near.z;
        extreme a = grid[x + y + z], b = grid[far.x + far.y + z];
        extreme c = grid[far.x + y + far.z], d = grid[x + far.y + far.z];
        bounds[i] = EXTREME(EXTREME(a, b), EXTREME(c, d));
        near = far;
    }
}

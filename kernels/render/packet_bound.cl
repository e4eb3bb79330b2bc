/* An upper bound for a packet's samples over one segment, from one level of the range grid.
 *
 * A segment spans one cell along the ray's main axis, so it touches at most two cells along each
 * of the other two. */

/* Along one axis: the offset of the segment's low cell, and from there to its high cell. */
INLINE whole cells_touched(real start, real rate, real from, int count, int pitch, whole *further)
{
    real low = start + lesser(rate, 0.0f) + from * rate, last = (float)(count - 1);
    whole cell = to_whole(within(low, 0.0f, last));
    *further = pick_whole(to_whole(lesser(low + fabs(rate), last)) > cell, pitch, 0);
    return cell * pitch;
}

INLINE real cell_bound(global const voxel *grid, whole cell)
{
    return as_bound(gather(grid, to_indices(cell)));
}

/* Of a cell and, where `further` is 1, its neighbour along x, which is loaded with it. */
INLINE real pair_bound(global const voxel *grid, whole cell, whole further)
{
    real left, right;
    gather_pair(grid, to_indices(cell), &left, &right);
    return greater(as_bound(left), as_bound(pick(further > 0, right, left)));
}

INLINE real bound_from(global const voxel *grid, const cast_job *job, const ray_t *ray, int side,
                       real from)
{
    int4 cells = side == FINE_CELL ? job->fine_cells : job->coarse_cells;
    vec start = scaled(moved(ray->origin, -1.0f, spread(job->voxels.origin)), 1.0f / side);
    from *= 1.0f / side;
    whole x, y, z;
    whole cell = cells_touched(start.x, ray->step.x, from, cells.x, 1, &x) +
                 cells_touched(start.y, ray->step.y, from, cells.y, cells.x, &y) +
                 cells_touched(start.z, ray->step.z, from, cells.z, cells.x * cells.y, &z);
    whole first = pick_whole(ray->main_x, y, x), second = pick_whole(ray->main_z, y, z);
    grid += cells.w;
    if (!some(ray->main_x))
        return greater(pair_bound(grid, cell, first), pair_bound(grid, cell + second, first));
    return greater(
        greater(cell_bound(grid, cell), cell_bound(grid, cell + first)),
        greater(cell_bound(grid, cell + second), cell_bound(grid, cell + first + second)));
}

/* Gathering an end's sample costs more than looking up whether it matters. */
INLINE void take_end(VOXELS voxels, global const voxel *grid, const cast_job *job, const ray_t *ray,
                     real t, state_t *state)
{
    if (INTEGRATES) return;
    vec p;
    mask counts = end_counts(job, ray, &t, &p);
    if (!some(counts)) return;
    real bound = bound_from(grid, job, ray, FINE_CELL, segment_start(job, ray, FINE_CELL, t));
    if (some(counts & mode_wants(job, state, bound)))
        take(job, ray, counts, sample_at(voxels, &job->voxels, p), t, 0.0f, state);
}

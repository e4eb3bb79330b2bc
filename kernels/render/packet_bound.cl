/* Upper bounds for a packet's samples, from the range grid. */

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
    return as_bound(gather(grid, unpacked(to_indices(cell))));
}

/* Of a cell and, where `further` is 1, its neighbour along x, which is loaded with it. */
INLINE real pair_bound(global const voxel *grid, whole cell, whole further)
{
    real left, right;
    gather_pair(grid, unpacked(to_indices(cell)), &left, &right);
    return greater(as_bound(left), as_bound(pick(further > 0, right, left)));
}

INLINE vec origin_in_cells(const cast_job *job, const ray_t *ray, int side)
{
    return scaled(moved(ray->origin, -1.0f, spread(job->voxels.origin)), 1.0f / side);
}

INLINE whole nearest_cell(real place, int count)
{
    return to_whole(within(place, 0.0f, (float)(count - 1)));
}

/* The wide cell at a stretch's middle holds all of it. */
INLINE real wide_bound(global const voxel *grid, const cast_job *job, const ray_t *ray, real from)
{
    int4 cells = job->wide_cells;
    vec middle = moved(origin_in_cells(job, ray, WIDE_CELL_PITCH),
                       (from + STRETCH / 2) * (1.0f / WIDE_CELL_PITCH), ray->step);
    return cell_bound(grid + cells.w, nearest_cell(middle.x, cells.x) +
                                          nearest_cell(middle.y, cells.y) * cells.x +
                                          nearest_cell(middle.z, cells.z) * (cells.x * cells.y));
}

/* A segment spans one fine cell along the ray's main axis, so it touches at most two along each of
 * the others. */
INLINE real fine_bound(global const voxel *grid, const cast_job *job, const ray_t *ray, real from)
{
    int4 cells = job->fine_cells;
    vec start = origin_in_cells(job, ray, FINE_CELL);
    from *= 1.0f / FINE_CELL;
    whole x, y, z;
    whole cell = cells_touched(start.x, ray->step.x, from, cells.x, 1, &x) +
                 cells_touched(start.y, ray->step.y, from, cells.y, cells.x, &y) +
                 cells_touched(start.z, ray->step.z, from, cells.z, cells.x * cells.y, &z);
    whole first = pick_whole(ray->main_x, y, x), second = pick_whole(ray->main_z, y, z);

    if (!some(ray->main_x))
        return greater(pair_bound(grid, cell, first), pair_bound(grid, cell + second, first));
    return greater(
        greater(cell_bound(grid, cell), cell_bound(grid, cell + first)),
        greater(cell_bound(grid, cell + second), cell_bound(grid, cell + first + second)));
}

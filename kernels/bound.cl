/* An upper bound for a ray's samples over one segment, from one level of the range grid.
 *
 * A segment spans one cell along the ray's main axis, so it touches at most two cells along each
 * of the other two. */

/* The ray along one axis, in cells. */
typedef struct {
    real start, rate; /* a segment that begins at t has its low end at start + t * rate */
    real reach;       /* from there to its high end */
    real last;
    whole pitch;
} track_t;

typedef struct {
    track_t main, first, second;
    global const voxel *cells;
} level_t;

INLINE track_t make_track(real origin, real rate, float side, int count, int pitch)
{
    track_t track = {origin * (1.0f / side) + lesser(rate, 0.0f), rate * (1.0f / side), fabs(rate),
                     (float)(count - 1), pitch};
    return track;
}

INLINE track_t pick_track(mask first, track_t a, track_t b)
{
    track_t track = {pick(first, a.start, b.start), pick(first, a.rate, b.rate),
                     pick(first, a.reach, b.reach), pick(first, a.last, b.last),
                     pick_whole(first, a.pitch, b.pitch)};
    return track;
}

INLINE level_t make_level(const cast_job *job, const ray_t *ray, global const voxel *grid,
                          int4 cells, float side)
{
    vec origin = moved(ray->origin, -1.0f, spread(job->voxels.origin));
    track_t x = make_track(origin.x, ray->step.x, side, cells.x, 1);
    track_t y = make_track(origin.y, ray->step.y, side, cells.y, cells.x);
    track_t z = make_track(origin.z, ray->step.z, side, cells.z, cells.x * cells.y);
    level_t level = {pick_track(ray->main_z, z, pick_track(ray->main_x, x, y)),
                     pick_track(ray->main_x, y, x), pick_track(ray->main_z, y, z), grid + cells.w};
    return level;
}

/* The offset of the segment's low cell, and from there to its high cell. */
INLINE whole cells_touched(const track_t *track, real from, whole *further)
{
    real low = track->start + from * track->rate;
    whole cell = to_whole(within(low, 0.0f, track->last));
    *further =
        pick_whole(to_whole(lesser(low + track->reach, track->last)) > cell, track->pitch, 0);
    return cell * track->pitch;
}

INLINE real cell_bound(const level_t *level, whole cell)
{
    real stored = gather(level->cells, to_indices(cell)) - BIAS;
    return MINIMUM ? -stored : stored;
}

INLINE real bound_from(const level_t *level, real from)
{
    whole unused, first, second;
    whole cell = cells_touched(&level->main, from, &unused) +
                 cells_touched(&level->first, from, &first) +
                 cells_touched(&level->second, from, &second);
    return greater(
        greater(cell_bound(level, cell), cell_bound(level, cell + first)),
        greater(cell_bound(level, cell + second), cell_bound(level, cell + first + second)));
}

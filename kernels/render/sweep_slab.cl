/* Where the samples of a slab lie. Sample number n of every ray lies in plane n / samples_a_plane.
 */

/* The volume and the rays' way through it, in the sweep's order of the axes. */
typedef struct {
    int4 origin, first, last; /* as in voxel_layout */
    long4 pitch;
    int4 cells, cell_pitch; /* of the fine range grid */
    int2 corner;            /* the tile's first post */
    float2 per_plane;
    float samples_a_plane; /* negative if the rays run towards plane 0 */
    bool rows_run_along_x;
} course_t;

INLINE int4 in_order(int4 v, int4 axes) { return shuffle(v, as_uint4(axes)); }

INLINE course_t course_of(const cast_job *job, const sweep_job *sweep, int2 corner)
{
    const voxel_layout *layout = &job->voxels;
    int4 axes = sweep->axes, cells = job->fine_cells;
    float across = shuffle(job->direction, as_uint4(axes)).z;
    course_t course = {in_order(convert_int4(layout->origin), axes),
                       in_order(convert_int4(layout->first), axes),
                       in_order(convert_int4(layout->last), axes),
                       shuffle((long4)(1, layout->row, layout->plane, 0), convert_ulong4(axes)),
                       in_order(cells, axes),
                       in_order((int4)(1, cells.x, cells.x * cells.y, 0), axes),
                       corner,
                       sweep->per_plane,
                       copysign(parts_between_planes(spread(job->direction), across).s0, across),
                       axes.z != 0};
    return course;
}

INLINE int held_index(int index, int first, int last)
{
    return index < first ? first : index > last ? last : index;
}

/* Of eight in a row. */
INLINE whole held_indices(int index, int first, int last)
{
    return to_whole(within((float)index + EACH_INDEX, (float)first, (float)last));
}

typedef struct {
    float numbers[SLAB];
    /* For each sample: the plane at or before it, and how far it lies towards the next; */
    int plane[SLAB];
    float share[SLAB];
    /* and how far the rays have moved since plane 0, in whole voxels and the rest. */
    int column[SLAB], row[SLAB];
    float off_column[SLAB], off_row[SLAB];

    int first_plane, last_plane;
    area moves; /* the whole voxels that occur */
    area gaps;  /* the gaps between voxels that a ray may be in, from its post */
} slab_t;

INLINE float first_or_last(real monotonic, bool greatest)
{
    return (monotonic.s0 < monotonic.s7) == greatest ? monotonic.s7 : monotonic.s0;
}

INLINE area area_of(real low_column, real low_row, real high_column, real high_row)
{
    area all = {(int2)((int)first_or_last(low_column, false), (int)first_or_last(low_row, false)),
                (int2)((int)first_or_last(high_column, true), (int)first_or_last(high_row, true))};
    return all;
}

INLINE void place_slab(const course_t *course, float first_number, slab_t *slab)
{
    real numbers = first_number + EACH_INDEX, w = numbers / course->samples_a_plane;
    store_lanes(numbers, slab->numbers);

    real across = w * course->per_plane.x, down = w * course->per_plane.y;
    real column = nearest_whole(across), row = nearest_whole(down);
    vstore8(to_whole(column), 0, slab->column);
    vstore8(to_whole(row), 0, slab->row);
    store_lanes(across - column, slab->off_column);
    store_lanes(down - row, slab->off_row);
    slab->moves = area_of(column, row, column + 1.0f, row + 1.0f);
    slab->gaps = area_of(round_down(across - 0.5f), round_down(down - 0.5f),
                         -round_down(-0.5f - across), -round_down(-0.5f - down));

    w = within(w, (float)course->first.z, (float)course->last.z);
    if (NEAREST) w = nearest_voxel(w);
    real plane = round_down(w);
    vstore8(to_whole(plane), 0, slab->plane);
    store_lanes(w - plane, slab->share);
    slab->first_plane = (int)first_or_last(plane, false);
    slab->last_plane = (int)first_or_last(-round_down(-w), true);
}

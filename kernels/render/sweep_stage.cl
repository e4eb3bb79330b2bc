/* Copies the voxels that a slab needs into a small block of floats, the stage, and samples that.
 * There, rows run along the posts whatever the axis, and the volume's edges are held. */

#define STAGE_ROW (TILE_WIDTH + 2 * LANES)
#define STAGE_PLANE (STAGE_ROW * (TILE_HEIGHT + SLAB + 2))
#define STAGE_PLANES (SLAB / 2 + 1) /* an oblique ray has at least two samples a plane */
/* After the volume's planes comes one for each sample that lies between two. */
#define STAGE_SIZE ((STAGE_PLANES + SLAB) * STAGE_PLANE)

typedef struct {
    /* With GAPS, the weights follow the sums. */
    float values[(1 + GAPS) * STAGE_SIZE] __attribute__((aligned(64)));
    int starts[SLAB]; /* for each sample, where the voxel of the tile's first post is */
} stage_t;

INLINE mixture staged(const float *at)
{
    mixture some_voxels = {load_lanes(at), GAPS ? load_lanes(at + GAPS * STAGE_SIZE) : 1.0f};
    return some_voxels;
}

INLINE void put(mixture voxels, float *at)
{
    store_lanes(voxels.sum, at);
    if (GAPS) store_lanes(voxels.weight, at + GAPS * STAGE_SIZE);
}

INLINE global const voxel *row_start(VOXELS voxels, const course_t *course, int row, int plane)
{
    row = held_index(row, course->first.y, course->last.y);
    return voxels + (row - course->origin.y) * course->pitch.y +
           (plane - course->origin.z) * course->pitch.z;
}

/* Eight columns of a stage whose rows run along x, as the volume's do. */
INLINE void copy_columns(VOXELS voxels, const course_t *course, const slab_t *slab, int column,
                         area box, float *to)
{
    whole columns = held_indices(column, course->first.x, course->last.x);
    voxels += columns.s0 - course->origin.x;
    for (int row = box.start.y; row < box.stop.y; row++, to += STAGE_ROW) {
        global const voxel *from = row_start(voxels, course, row, slab->first_plane);
#pragma unroll
        for (int i = 0; i < STAGE_PLANES; i++) {
            int plane = min(i, slab->last_plane - slab->first_plane);
            real eight = to_real(vload8(0, from + plane * course->pitch.z));
            put(one_voxel(reordered(eight, columns - columns.s0)), to + i * STAGE_PLANE);
        }
    }
}

/* Word i of the 16 bytes at each of eight places. */
INLINE void transposed(global const voxel *from, const long places[LANES], bits words[4])
{
    bits rows[4];
#pragma unroll
    for (int i = 0; i < 4; i++)
        rows[i] = (bits)(as_uint4(vload16(0, (global const uchar *)(from + places[i]))),
                         as_uint4(vload16(0, (global const uchar *)(from + places[i + 4]))));
    uint16 first = (uint16)(rows[0], rows[1]), second = (uint16)(rows[2], rows[3]);
    uint16 low = (uint16)(first.s08194c5d, second.s08194c5d);
    uint16 high = (uint16)(first.s2a3b6e7f, second.s2a3b6e7f);
    words[0] = low.s018945cd;
    words[1] = low.s23ab67ef;
    words[2] = high.s018945cd;
    words[3] = high.s23ab67ef;
}

INLINE real voxel_in(const bits *words, int index)
{
#if VOXEL_BYTES == 4
    return as_float8(words[index]);
#else
    bits word = words[index * VOXEL_BYTES / 4] >> 8 * (index * VOXEL_BYTES % 4);
    return to_real(as_int8(word) & (1 << 8 * VOXEL_BYTES) - 1);
#endif
}

/* Eight columns of a stage whose planes follow each other along x. */
INLINE void turn_columns(VOXELS voxels, const course_t *course, const slab_t *slab, int column,
                         area box, float *to)
{
    long places[LANES];
#pragma unroll
    for (int i = 0; i < LANES; i++)
        places[i] = (held_index(column + i, course->first.x, course->last.x) - course->origin.x) *
                    course->pitch.x;
    for (int row = box.start.y; row < box.stop.y; row++, to += STAGE_ROW) {
        global const voxel *from = row_start(voxels, course, row, slab->first_plane);
        bits words[8];
        transposed(from, places, words);
        if (VOXEL_BYTES == 4) transposed(from + 4, places, words + 4);
#pragma unroll
        for (int i = 0; i < STAGE_PLANES; i++)
            put(one_voxel(voxel_in(words, i)), to + i * STAGE_PLANE);
    }
}

INLINE void mix_planes(const float *from, float share, int2 size, float *to)
{
    for (int x = 0; x < size.x; x += LANES)
        for (int at = x; at < size.y * STAGE_ROW; at += STAGE_ROW)
            put(mixed(staged(from + at), staged(from + at + STAGE_PLANE), share), to + at);
}

/* The columns and rows of voxels that the rays of some posts need. */
INLINE area box_for(const course_t *course, const slab_t *slab, area posts)
{
    area box = {course->corner + posts.start + slab->moves.start - 1,
                course->corner + posts.stop + slab->moves.stop};
    return box;
}

INLINE void stage_slab(VOXELS voxels, const course_t *course, const slab_t *slab, area posts,
                       stage_t *stage)
{
    area box = box_for(course, slab, posts);
    for (int column = box.start.x; column < box.stop.x; column += LANES) {
        float *to = stage->values + column - box.start.x;
        if (course->rows_run_along_x)
            copy_columns(voxels, course, slab, column, box, to);
        else
            turn_columns(voxels, course, slab, column, box, to);
    }

    int2 needed = (int2)(box.stop.x - box.start.x, posts.stop.y - posts.start.y + 2);
    for (int i = 0, spare = STAGE_PLANES * STAGE_PLANE; i < SLAB; i++) {
        int top = (slab->plane[i] - slab->first_plane) * STAGE_PLANE +
                  (slab->row[i] - slab->moves.start.y) * STAGE_ROW;
        if (slab->share[i] > 0.0f) {
            mix_planes(stage->values + top, slab->share[i], needed, stage->values + spare);
            top = spare;
            spare += STAGE_PLANE;
        }
        stage->starts[i] = top + (1 - posts.start.y) * STAGE_ROW + course->corner.x +
                           slab->column[i] - box.start.x;
    }
}

/* Asks for one row of what a box will hold in the next slab, so that memory works while samples
 * are taken. Where planes follow each other along x, most of that is in the cache already. */
INLINE void stage_ahead(VOXELS voxels, const course_t *course, const slab_t *slab, area box,
                        int row)
{
    float planes = SLAB / course->samples_a_plane;
    int2 moved = convert_int2(planes * course->per_plane);
    int plane = planes > 0 ? slab->last_plane + 1 : slab->first_plane - (STAGE_PLANES - 1);
    int width = box.stop.x - box.start.x;
    global const voxel *from = row_start(voxels, course, row + moved.y, plane) +
                               (box.start.x + moved.x - course->origin.x);
#pragma unroll
    for (int i = 1; i < STAGE_PLANES; i++, from += course->pitch.z) {
        ask_for(from);
        ask_for(from + width / 2);
        ask_for(from + width);
    }
}

/* The first if `way` is negative. */
INLINE mixture towards(real way, mixture before, mixture after)
{
    mixture chosen = {pick(as_int8(way), before.sum, after.sum),
                      pick(as_int8(way), before.weight, after.weight)};
    return chosen;
}

INLINE mixture beside(const float *at, real way)
{
    return towards(way, staged(at - 1), staged(at + 1));
}

INLINE mixture nearest_of(real way, mixture before, mixture own, mixture after)
{
    return towards(way + (1.0f - HALFWAY), before, towards(way - HALFWAY, own, after));
}

INLINE mixture nearest_in_row(const float *at, real way)
{
    return nearest_of(way, staged(at - 1), staged(at), staged(at + 1));
}

/* The values at up to a voxel from eight voxels in a row. */
INLINE real staged_at(const float *at, real across, real down)
{
    const float *above = at - STAGE_ROW, *below = at + STAGE_ROW;
    if (NEAREST)
        return value_of(nearest_of(down, nearest_in_row(above, across), nearest_in_row(at, across),
                                   nearest_in_row(below, across))) -
               BIAS;
    mixture own_row = mixed(staged(at), beside(at, across), fabs(across));
    mixture other_row =
        mixed(towards(down, staged(above), staged(below)),
              towards(down, beside(above, across), beside(below, across)), fabs(across));
    return value_of(mixed(own_row, other_row, fabs(down))) - BIAS;
}

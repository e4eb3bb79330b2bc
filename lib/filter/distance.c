/* The exact Euclidean distance transform, an axis at a time. The mask's runs give the distance
 * along x for any box, and a bound on all distances, which is the halo along y and z. */
#include <stdlib.h>

#include "filter/padding.h"
#include "filter/pooling.h"
#include "filter/segmenting.h"

enum { CELL_SIDE = 8, MOST_CELLS = 1 << 22, LONGEST_PLAIN_REACH = 64 };

typedef struct {
    spim_node *mask;
    double sides[3]; /* of a voxel; the finest is 1 */
    double unit;     /* the result for a distance of 1 */
} measuring;

/* A coarse grid, with each cell's distance to one that holds background. */
typedef struct {
    int64_t voxels[3], counts[3]; /* of a cell, and of the cells */
    float *distances;
} grid;

static void mark_background(const grid *cells, const spim_runs *mask)
{
    const int64_t *size = mask->size, *voxels = cells->voxels;
    for (int64_t row = 0, i = 0; row < size[1] * size[2]; row++) {
        float *line = cells->distances +
                      (row / size[1] / voxels[2] * cells->counts[1] + row % size[1] / voxels[1]) *
                          cells->counts[0];
        for (int64_t x = 0;; x = mask->items[i++].stop) {
            const bool is_last = i == mask->count || mask->items[i].row != row;
            const int64_t stop = is_last ? size[0] : mask->items[i].start;
            const int64_t last = x < stop ? (stop - 1) / voxels[0] : -1;
            for (int64_t cell = x / voxels[0]; cell <= last; cell++) line[cell] = 0;
            if (is_last) break;
        }
    }
}

/* Adds up the steps along the axes, which is never shorter than the straight line. */
static void spread(const grid *cells, int axis, double side)
{
    const int64_t all = (int64_t)spim_size_product(cells->counts);
    const int64_t pitch = (axis > 0 ? cells->counts[0] : 1) * (axis > 1 ? cells->counts[1] : 1),
                  span = pitch * cells->counts[axis];
    const float step = (float)((double)cells->voxels[axis] * side);
    for (float *at = cells->distances; at < cells->distances + all; at += span) {
        for (int64_t i = pitch; i < span; i++)
            if (at[i - pitch] + step < at[i]) at[i] = at[i - pitch] + step;
        for (int64_t i = span - pitch - 1; i >= 0; i--)
            if (at[i + pitch] + step < at[i]) at[i] = at[i + pitch] + step;
    }
}

static double bound_by_cells(spim_run *run, const spim_runs *mask, const double sides[3])
{
    grid cells;
    int64_t width = CELL_SIDE;
    do {
        for (int axis = 0; axis < 3; axis++) {
            cells.voxels[axis] = (int64_t)ceil((double)width / sides[axis]);
            cells.counts[axis] = spim_ceil_div(mask->size[axis], cells.voxels[axis]);
        }
        width *= 2;
    } while (spim_size_product(cells.counts) > MOST_CELLS);
    const size_t count = spim_size_product(cells.counts);
    cells.distances = calloc(count, sizeof *cells.distances);
    if (!cells.distances) {
        run->status = spim_fail_memory(&run->error, "distances");
        return 0;
    }
    for (size_t i = 0; i < count; i++) cells.distances[i] = INFINITY;
    mark_background(&cells, mask);
    double farthest = 0, diagonal = 0;
    for (int axis = 0; axis < 3; axis++) {
        spread(&cells, axis, sides[axis]);
        diagonal = hypot(diagonal, (double)(spim_min(cells.voxels[axis], mask->size[axis]) - 1) *
                                       sides[axis]);
    }
    for (size_t i = 0; i < count; i++)
        if (cells.distances[i] > farthest) farthest = cells.distances[i];
    free(cells.distances);
    return 1.01 * farthest + diagonal; /* the sums were rounded */
}

static double bound_by_runs(const spim_runs *mask, double side)
{
    int64_t farthest = 0;
    for (int64_t i = 0; i < mask->count; i++) {
        const spim_voxel_run run = mask->items[i];
        const int ends = (run.start > 0) + (run.stop < mask->size[0]);
        if (!ends) return INFINITY;
        farthest = spim_max(farthest, spim_ceil_div(run.stop - run.start, ends));
    }
    return (double)farthest * side;
}

/* Its number is a distance that none exceeds; infinity if there is no background. */
static void study_mask(spim_run *run, const spim_node *node, spim_facts *facts)
{
    const measuring *self = node->state;
    spim_find_objects(run, self->mask, 0, &facts->runs);
    if (run->status) return;
    facts->numbers[0] = bound_by_runs(&facts->runs, self->sides[0]);
    if (facts->numbers[0] > 2 * CELL_SIDE)
        facts->numbers[0] = fmin(facts->numbers[0], bound_by_cells(run, &facts->runs, self->sides));
}

/* Takes a tile of squared distances on along y or z. A long way is searched by blocks of rows. */
static spim_tile nearest_along(spim_run *run, spim_tile tile, int axis, int64_t reach, double side,
                               double unit, spim_box box)
{
    const bool has_blocks = reach > LONGEST_PLAIN_REACH;
    int64_t block[3] = {1, 1, 1};
    block[axis] = has_blocks ? 4 * (int64_t)sqrt((double)reach / 24 + 1) : reach;
    spim_work work = {
        SPIM_OBJECTS_PROGRAM,
        "nearest_row",
        tile,
        .visits = reach + 1,
        .args = {SPIM_ARGS((cl_int)block[axis], (cl_int)has_blocks, (float)side, (float)unit)},
        .is_along_z = axis == 2};
    if (has_blocks) work.other = spim_tile_pool_extremes(run, tile, block, true, SPIM_GAPS_SKIPPED);
    return spim_work_into_new(run, &work, box, SPIM_DTYPE_FLOAT32);
}

static spim_tile compute_distance(spim_run *run, const spim_node *node, spim_box box)
{
    const measuring *self = node->state;
    const double bound = node->facts->numbers[0];
    int64_t reach[3] = {0};
    for (int axis = 1; axis < 3 && isfinite(bound); axis++)
        reach[axis] = (int64_t)fmin(bound / self->sides[axis] + 1, (double)node->size[axis] - 1);
    spim_box wide = spim_box_grown(box, reach, spim_node_box(node));
    spim_tile tile = spim_tile_of_margins(run, &node->facts->runs, wide, self->sides[0]);
    for (int axis = 1, last = node->size[2] > 1 ? 2 : 1; axis <= last; axis++) {
        wide.start[axis] = box.start[axis];
        wide.stop[axis] = box.stop[axis];
        tile = nearest_along(run, tile, axis, reach[axis], self->sides[axis],
                             axis == last ? self->unit : 0, wide);
    }
    return tile;
}

double spim_finest_side(const spim_build *build, const spim_node *node)
{
    double finest = build->sides[0];
    for (int axis = 1; axis < 3; axis++)
        if (node->size[axis] > 1) finest = fmin(finest, build->sides[axis]);
    return finest;
}

spim_node *spim_node_distance(spim_build *build, spim_node *mask, double unit)
{
    const double finest = spim_finest_side(build, mask);
    measuring state = {spim_node_blanked(build, mask, mask->padding, 1), .unit = finest / unit};
    for (int axis = 0; axis < 3; axis++) state.sides[axis] = fmax(build->sides[axis] / finest, 1);
    spim_build_check_rows(build, mask);
    return spim_node_add(
        build, mask,
        (spim_node){compute_distance, .dtype = SPIM_DTYPE_FLOAT32, .study = study_mask}, &state,
        sizeof state);
}

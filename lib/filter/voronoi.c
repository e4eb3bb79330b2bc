/* Dividing objects among their seeds. The seeds of an object form a k-d tree. A seed's cell is
 * convex, so a run whose ends have the same nearest seed has it throughout. */
#include <stdlib.h>

#include "filter/runs.h"

enum { RUNS_PER_REPORT = 1 << 14 };

typedef struct {
    double order; /* what it is being sorted by */
    int64_t at[3];
    uint32_t object, label;
} seed;

static int by_order(const void *first, const void *second)
{
    const seed *a = first, *b = second;
    return (a->order > b->order) - (a->order < b->order);
}

/* Puts the median along an axis in the middle, and does so for each half with the next axis.
 * NOLINTNEXTLINE(misc-no-recursion) */
static void plant(seed *seeds, int64_t count, int axis)
{
    if (count < 2) return;
    for (int64_t i = 0; i < count; i++) seeds[i].order = (double)seeds[i].at[axis];
    qsort(seeds, (size_t)count, sizeof *seeds, by_order);
    plant(seeds, count / 2, (axis + 1) % 3);
    plant(seeds + count / 2 + 1, count - count / 2 - 1, (axis + 1) % 3);
}

typedef struct {
    const double *sides;
    int64_t at[3];
    double distance; /* squared */
    uint32_t label;
} search;

/* NOLINTNEXTLINE(misc-no-recursion) */
static void descend(search *best, const seed *tree, int64_t count, int axis)
{
    if (!count) return;
    const seed *middle = tree + count / 2;
    double apart[3], distance = 0;
    for (int i = 0; i < 3; i++) {
        apart[i] = (double)(best->at[i] - middle->at[i]) * best->sides[i];
        distance += apart[i] * apart[i];
    }
    if (distance < best->distance || (distance == best->distance && middle->label < best->label)) {
        best->distance = distance;
        best->label = middle->label;
    }
    const seed *halves[2] = {tree, middle + 1};
    const int64_t counts[2] = {count / 2, count - count / 2 - 1};
    bool near = apart[axis] > 0;
    descend(best, halves[near], counts[near], (axis + 1) % 3);
    if (apart[axis] * apart[axis] <= best->distance)
        descend(best, halves[!near], counts[!near], (axis + 1) % 3);
}

static uint32_t nearest(search from, int64_t x, const seed *tree, int64_t count)
{
    from.at[0] = x;
    descend(&from, tree, count, 0);
    return from.label;
}

static spim_status divide_run(spim_runs *cells, spim_voxel_run run, const double sides[3],
                              const seed *tree, int64_t count, spim_error *err)
{
    const search from = {sides, {0, run.row % cells->size[1], run.row / cells->size[1]}, INFINITY};
    const uint32_t last = nearest(from, run.stop - 1, tree, count);
    while (run.start < run.stop) {
        spim_voxel_run piece = {run.row, run.start, run.stop,
                                nearest(from, run.start, tree, count)};
        for (int32_t inside = run.start; piece.label != last && inside + 1 < piece.stop;) {
            int32_t middle = inside + (piece.stop - inside) / 2;
            *(nearest(from, middle, tree, count) == piece.label ? &inside : &piece.stop) = middle;
        }
        SPIM_TRY(spim_runs_add(cells, piece, err));
        run.start = piece.stop;
    }
    return SPIM_OK;
}

/* A seed of several voxels, a plateau, stands at the middle of its middle run. */
static void place_seeds(seed *points, const spim_runs *seeds, const spim_runs *objects)
{
    for (int64_t i = 0; i < seeds->count; i++) points[seeds->items[i].label - 1].order++;
    for (int64_t i = 0; i < seeds->count; i++) {
        const spim_voxel_run run = seeds->items[i];
        seed *point = &points[run.label - 1];
        if (point->label || (point->order -= 2) > 0) continue;
        int64_t x = (run.start + run.stop - 1) / 2;
        uint32_t object = objects->items[spim_runs_find(objects, run.row, x)].label;
        *point = (seed){
            object, {x, run.row % seeds->size[1], run.row / seeds->size[1]}, object, run.label};
    }
}

spim_status spim_runs_divide(spim_runs *objects, const spim_runs *seeds, const double sides[3],
                             bool keeps_all, spim_progress progress, spim_error *err)
{
    spim_runs cells = {{objects->size[0], objects->size[1], objects->size[2]},
                       .objects = seeds->objects};
    seed *points = calloc((size_t)seeds->objects + 1, sizeof *points);
    int64_t *ends = calloc((size_t)objects->objects + 1, sizeof *ends); /* of each one's seeds */
    uint32_t *further = calloc((size_t)objects->objects + 1, sizeof *further);
    spim_status status = points && ends && further ? SPIM_OK : spim_fail_memory(err, "the seeds");
    if (!status) {
        place_seeds(points, seeds, objects);
        qsort(points, seeds->objects, sizeof *points, by_order);
        for (uint32_t i = 0; i < seeds->objects; i++) ends[points[i].object]++;
        for (uint32_t object = 1; object <= objects->objects; object++) {
            plant(points + ends[object - 1], ends[object], 0);
            ends[object] += ends[object - 1];
        }
    }
    for (int64_t i = 0; i < objects->count && !status; i++) {
        spim_voxel_run run = objects->items[i];
        int64_t first = ends[run.label - 1], count = ends[run.label] - first;
        if (i % RUNS_PER_REPORT == 0)
            status = spim_progress_report(progress, (double)i / (double)objects->count, err);
        if (count && !status) status = divide_run(&cells, run, sides, points + first, count, err);
        if (count || !keeps_all || status) continue;
        if (!further[run.label]) further[run.label] = ++cells.objects;
        run.label = further[run.label];
        status = spim_runs_add(&cells, run, err);
    }
    free(further);
    free(ends);
    free(points);
    spim_runs_clear(objects);
    *objects = cells;
    return status;
}

/* Numbering connected objects. All cores join the runs within slabs, and then one joins those
 * across the slabs' walls. */
#include <stdlib.h>

#include "filter/runs.h"
#include "os/thread.h"

enum { MOST_SLABS = 32, LEAST_SLAB_RUNS = 1 << 14 };

typedef struct {
    spim_runs *runs;
    int connectivity;
    int64_t slab_rows;
    uint32_t firsts[MOST_SLABS + 1]; /* the index of each slab's first run */
} joining;

/* While objects are joined, a run's label is the index of an earlier run of its object, or its own.
 */
static uint32_t first_of(spim_voxel_run *items, uint32_t index)
{
    while (items[index].label != index)
        index = items[index].label = items[items[index].label].label;
    return index;
}

/* Joins a run to those that it touches in an earlier row. The cursor only ever moves on. */
static void join_to_row(spim_voxel_run *items, uint32_t index, uint32_t row, int32_t reach,
                        uint32_t *cursor)
{
    const spim_voxel_run run = items[index];
    while (spim_voxel_run_ends_by(items[*cursor], row, run.start - reach)) ++*cursor;
    for (uint32_t i = *cursor; items[i].row == row && items[i].start < run.stop + reach; i++) {
        uint32_t a = first_of(items, i), b = first_of(items, index);
        items[a > b ? a : b].label = a > b ? b : a;
    }
}

/* Joins the runs from `first` up to `stop` to their earlier neighbours in one slab, of which none
 * comes before `earliest`. */
static void join_to_slab(const joining *job, uint32_t first, uint32_t stop, int64_t slab,
                         uint32_t earliest)
{
    static const struct {
        int y, z;
    } earlier[] = {{-1, 0}, {0, -1}, {-1, -1}, {1, -1}};
    spim_voxel_run *items = job->runs->items;
    const int64_t height = job->runs->size[1], low = slab * job->slab_rows,
                  high = low + job->slab_rows;
    uint32_t cursors[] = {earliest, earliest, earliest, earliest};
    for (uint32_t i = first; i < stop; i++) {
        const int64_t own_y = items[i].row % (uint32_t)height;
        for (int n = 0; n < SPIM_COUNT(earlier); n++) {
            const int64_t y = own_y + earlier[n].y,
                          row = (int64_t)items[i].row + earlier[n].y + earlier[n].z * height;
            const int apart = abs(earlier[n].y) + abs(earlier[n].z);
            if (apart <= job->connectivity && y >= 0 && y < height && row >= low && row < high)
                join_to_row(items, i, (uint32_t)row, apart < job->connectivity, &cursors[n]);
        }
    }
}

static spim_status join_within(void *user, int64_t slab, void *scratch, spim_error *err)
{
    (void)scratch, (void)err;
    const joining *job = user;
    const uint32_t first = job->firsts[slab], stop = job->firsts[slab + 1];
    for (uint32_t i = first; i < stop; i++) job->runs->items[i].label = i;
    join_to_slab(job, first, stop, slab, first);
    return SPIM_OK;
}

static uint32_t first_from_row(const spim_runs *runs, int64_t row)
{
    const bool is_inside = row < runs->size[1] * runs->size[2];
    return (uint32_t)(is_inside ? spim_runs_find(runs, (uint32_t)row, 0) : runs->count);
}

spim_status spim_runs_label(spim_runs *runs, int connectivity, spim_progress progress,
                            spim_error *err)
{
    /* A slab is whole layers: planes, or the rows of a single plane. */
    const int64_t layer_rows = runs->size[2] > 1 ? runs->size[1] : 1,
                  layers = runs->size[1] * runs->size[2] / layer_rows,
                  slabs = spim_clamp(runs->count / LEAST_SLAB_RUNS, 1, MOST_SLABS);
    joining job = {runs, connectivity, spim_ceil_div(layers, slabs) * layer_rows};
    for (int64_t slab = 1; slab <= slabs; slab++)
        job.firsts[slab] = first_from_row(runs, slab * job.slab_rows);
    SPIM_TRY(spim_loop_run(&(spim_loop){slabs, 0, join_within, &job},
                           spim_progress_share(progress, 0, 2), err));
    for (int64_t slab = 1; slab < slabs; slab++) {
        SPIM_TRY(spim_progress_report(spim_progress_share(progress, 1, 2),
                                      (double)slab / (double)slabs, err));
        const int64_t wall = slab * job.slab_rows;
        join_to_slab(&job, job.firsts[slab], first_from_row(runs, wall + layer_rows), slab - 1,
                     first_from_row(runs, wall - layer_rows));
    }
    spim_voxel_run *items = runs->items;
    uint32_t objects = 0;
    for (uint32_t i = 0; i < runs->count; i++)
        items[i].label = items[i].label == i ? ++objects : items[items[i].label].label;
    runs->objects = objects;
    return SPIM_OK;
}

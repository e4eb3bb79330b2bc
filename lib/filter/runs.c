#include "filter/runs.h"

#include <stdlib.h>

#include "base/growing.h"
#include "os/system.h"
#include "os/thread.h"

enum { PAINTED_VOXELS = 1 << 18 };

void spim_runs_clear(spim_runs *runs)
{
    free(runs->items);
    *runs = (spim_runs){0};
}

spim_status spim_runs_reserve(spim_runs *runs, int64_t count, spim_error *err)
{
    if (count <= runs->capacity) return SPIM_OK;
    const uint64_t bytes = (uint64_t)count * sizeof *runs->items;
    if (count >= INT32_MAX || (bytes > 64 * SPIM_MIB && bytes > spim_os_free_memory()))
        return spim_fail(err, SPIM_ERR_MEMORY,
                         "the objects have too many pieces for this machine's memory; smooth the "
                         "data first, or crop it");
    return SPIM_RESERVE(runs->items, runs->capacity, count - 1, err);
}

spim_status spim_runs_add(spim_runs *runs, spim_voxel_run run, spim_error *err)
{
    SPIM_TRY(spim_runs_reserve(runs, runs->count + 1, err));
    runs->items[runs->count++] = run;
    return SPIM_OK;
}

static int by_place(const void *first, const void *second)
{
    const spim_voxel_run *a = first, *b = second;
    if (a->row != b->row) return a->row < b->row ? -1 : 1;
    return (a->start > b->start) - (a->start < b->start);
}

static int64_t end_of_order(const spim_runs *runs, int64_t i)
{
    if (i < runs->count) i++;
    while (i < runs->count && by_place(&runs->items[i - 1], &runs->items[i]) <= 0) i++;
    return i;
}

/* Each box that was added is in order already, so they are merged in pairs. */
static void sort(spim_runs *runs)
{
    spim_voxel_run *items = runs->items, *spare = NULL;
    while (end_of_order(runs, 0) < runs->count) {
        if (!spare) spare = malloc((size_t)runs->count * sizeof *spare);
        if (!spare) {
            qsort(items, (size_t)runs->count, sizeof *items, by_place);
            return;
        }
        for (int64_t to = 0, stop; to < runs->count; to = stop) {
            int64_t second = end_of_order(runs, to);
            const spim_voxel_run *first = spare, *end = spare + (second - to);
            stop = end_of_order(runs, second);
            memcpy(spare, items + to, (size_t)(second - to) * sizeof *spare);
            while (first < end)
                items[to++] = second < stop && by_place(&items[second], first) < 0 ? items[second++]
                                                                                   : *first++;
        }
    }
    free(spare);
}

void spim_runs_complete(spim_runs *runs)
{
    spim_voxel_run *items = runs->items;
    int64_t count = 0;
    sort(runs);
    for (int64_t i = 0; i < runs->count; i++) {
        spim_voxel_run *last = &items[count - (count > 0)];
        if (count && last->row == items[i].row && last->stop == items[i].start &&
            last->label == items[i].label)
            last->stop = items[i].stop;
        else
            items[count++] = items[i];
    }
    runs->count = count;
}

bool spim_runs_differ(const spim_runs *runs)
{
    for (int64_t i = 1; i < runs->count; i++)
        if (runs->items[i].label != runs->items->label) return true;
    return false;
}

int64_t spim_runs_find(const spim_runs *runs, uint32_t row, int64_t x)
{
    int64_t low = 0, high = runs->count;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (spim_voxel_run_ends_by(runs->items[middle], row, x))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool spim_runs_next(spim_runs_cursor *at)
{
    const spim_box *box = &at->box;
    for (const int64_t height = at->runs->size[1];;) {
        while (at->next < at->end) {
            at->run = &at->runs->items[at->next++];
            at->start = spim_max(at->run->start, box->start[0]);
            at->stop = spim_min(at->run->stop, box->stop[0]);
            at->y = at->run->row - at->z * height;
            if (at->start < at->stop) return true;
        }
        at->z = box->start[2] + at->planes++;
        if (at->z >= box->stop[2]) return false;
        const int64_t top = at->z * height;
        at->next = spim_runs_find(at->runs, (uint32_t)(top + box->start[1]), box->start[0]);
        at->end = spim_runs_find(at->runs, (uint32_t)(top + box->stop[1] - 1), INT32_MAX);
    }
}

static int by_label(const void *first, const void *second)
{
    const spim_voxel_run *a = first, *b = second;
    return (a->label > b->label) - (a->label < b->label);
}

spim_status spim_runs_drop_small(spim_runs *runs, int64_t least_voxels, spim_error *err)
{
    spim_voxel_run *items = runs->items;
    uint32_t highest = 0;
    for (int64_t i = 0; i < runs->count; i++)
        highest = items[i].label > highest ? items[i].label : highest;
    /* Labels that are spread thinly over a wide range are counted in sorted order. */
    bool by_table = highest <= runs->count;
    int64_t *sizes = calloc((size_t)runs->count + 1, sizeof *sizes), count = 0;
    if (!sizes) return spim_fail_memory(err, "the objects' sizes");
    if (!by_table) qsort(items, (size_t)runs->count, sizeof *items, by_label);
    for (int keeps = 0; keeps < 2; keeps++)
        for (int64_t i = 0, place = 0, label = -1; i < runs->count; i++) {
            place = by_table ? items[i].label : place + (items[i].label != label);
            label = items[i].label;
            if (!keeps) sizes[place] += items[i].stop - items[i].start;
            if (keeps && sizes[place] >= least_voxels) items[count++] = items[i];
        }
    free(sizes);
    runs->count = count;
    spim_runs_complete(runs);
    return SPIM_OK;
}

typedef struct {
    const spim_runs *runs;
    spim_box box;
    spim_block voxels;
    int64_t rows, bands; /* of one item, and the items of a plane */
} painting;

static spim_status paint_band(void *user, int64_t item, void *scratch, spim_error *err)
{
    (void)scratch, (void)err;
    const painting *job = user;
    const spim_runs *runs = job->runs;
    const int64_t *start = job->box.start, z = item / job->bands,
                  top = item % job->bands * job->rows;
    uint32_t row = (uint32_t)(start[1] + top + (start[2] + z) * runs->size[1]);
    int64_t i = spim_runs_find(runs, row, 0);
    for (int64_t y = top; y < spim_min(top + job->rows, spim_box_side(job->box, 1)); y++, row++) {
        uint32_t *labels = (uint32_t *)spim_block_row(job->voxels, y, z);
        memset(labels, 0, (size_t)spim_box_side(job->box, 0) * sizeof *labels);
        for (; i < runs->count && runs->items[i].row == row; i++) {
            const spim_voxel_run run = runs->items[i];
            for (int64_t x = spim_max(run.start, start[0]);
                 x < spim_min(run.stop, job->box.stop[0]); x++)
                labels[x - start[0]] = run.label;
        }
    }
    return SPIM_OK;
}

spim_status spim_runs_paint(const spim_runs *runs, spim_box box, spim_block voxels,
                            spim_progress progress, spim_error *err)
{
    painting job = {runs, box, voxels, spim_ceil_div(PAINTED_VOXELS, spim_box_side(box, 0))};
    job.bands = spim_ceil_div(spim_box_side(box, 1), job.rows);
    return spim_loop_run(&(spim_loop){job.bands * spim_box_side(box, 2), 0, paint_band, &job},
                         progress, err);
}

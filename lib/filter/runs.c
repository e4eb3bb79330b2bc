#include "filter/runs.h"

#include <stdlib.h>

#include "base/growing.h"
#include "os/system.h"
#include "os/thread.h"

enum { RUNS_PER_REPORT = 1 << 20, PAINTED_VOXELS = 1 << 18 };

void spim_runs_clear(spim_runs *runs)
{
    free(runs->items);
    *runs = (spim_runs){0};
}

spim_status spim_runs_add(spim_runs *runs, spim_voxel_run run, spim_error *err)
{
    if (runs->count == runs->capacity) {
        uint64_t bytes = (uint64_t)runs->count * sizeof run;
        if (runs->count >= INT32_MAX || (bytes > 64 * SPIM_MIB && bytes > spim_os_free_memory()))
            return spim_fail(err, SPIM_ERR_MEMORY,
                             "the objects have too many pieces for this machine's memory; smooth "
                             "the data first, or crop it");
        SPIM_TRY(SPIM_RESERVE(runs->items, runs->capacity, runs->count, err));
    }
    runs->items[runs->count++] = run;
    return SPIM_OK;
}

/* The first bit from x on that is not `level`, or the width. */
static int32_t next_change(const uint8_t *bits, int32_t width, int32_t x, bool level)
{
    for (int64_t at = x; at < width; at += 64 - at % 64) {
        uint64_t word;
        memcpy(&word, bits + at / 64 * 8, sizeof word);
        word = (level ? ~word : word) >> at % 64;
        if (word) return (int32_t)at + __builtin_ctzll(word);
    }
    return width;
}

/* The next run from `*x` on, with *x at its end. Its label is 0 if there is none. */
static spim_voxel_run next_run(const void *row, spim_dtype dtype, int32_t width, int32_t *x)
{
    spim_voxel_run run = {0};
    if (dtype == SPIM_DTYPE_UINT32) {
        const uint32_t *labels = row;
        while (*x < width && !labels[*x]) ++*x;
        if (*x < width) run = (spim_voxel_run){.start = *x, .label = labels[*x]};
        while (*x < width && labels[*x] == run.label) ++*x;
    } else if (dtype == SPIM_DTYPE_BOOL) {
        run.start = next_change(row, width, *x, false);
        run.label = run.start < width;
        *x = next_change(row, width, run.start, true);
    } else {
        const char *mask = row, *start = memchr(mask + *x, 1, (size_t)(width - *x));
        const char *stop = start ? memchr(start, 0, (size_t)(mask + width - start)) : NULL;
        if (start) run = (spim_voxel_run){.start = (int32_t)(start - mask), .label = 1};
        *x = stop ? (int32_t)(stop - mask) : width;
    }
    run.stop = *x;
    return run;
}

spim_status spim_runs_scan(spim_runs *runs, spim_box box, spim_block voxels, spim_dtype dtype,
                           spim_error *err)
{
    const int32_t left = (int32_t)box.start[0], width = (int32_t)spim_box_side(box, 0);
    for (int64_t z = box.start[2]; z < box.stop[2]; z++)
        for (int64_t y = box.start[1]; y < box.stop[1]; y++) {
            const char *row = spim_block_row(voxels, y - box.start[1], z - box.start[2]);
            for (int32_t x = 0; x < width;) {
                spim_voxel_run run = next_run(row, dtype, width, &x);
                run = (spim_voxel_run){(uint32_t)(y + z * runs->size[1]), left + run.start,
                                       left + run.stop, run.label};
                if (run.label) SPIM_TRY(spim_runs_add(runs, run, err));
            }
        }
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

static bool ends_by(spim_voxel_run run, uint32_t row, int64_t x)
{
    return run.row < row || (run.row == row && run.stop <= x);
}

int64_t spim_runs_find(const spim_runs *runs, uint32_t row, int64_t x)
{
    int64_t low = 0, high = runs->count;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (ends_by(runs->items[middle], row, x))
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
    while (ends_by(items[*cursor], row, run.start - reach)) ++*cursor;
    for (uint32_t i = *cursor; items[i].row == row && items[i].start < run.stop + reach; i++) {
        uint32_t a = first_of(items, i), b = first_of(items, index);
        items[a > b ? a : b].label = a > b ? b : a;
    }
}

spim_status spim_runs_label(spim_runs *runs, int connectivity, spim_progress progress,
                            spim_error *err)
{
    static const struct {
        int y, z;
    } earlier[] = {{-1, 0}, {0, -1}, {-1, -1}, {1, -1}};
    spim_voxel_run *items = runs->items;
    const int64_t height = runs->size[1];
    uint32_t cursors[SPIM_COUNT(earlier)] = {0};
    for (uint32_t i = 0; i < runs->count; i++) {
        if (i % RUNS_PER_REPORT == 0)
            SPIM_TRY(spim_progress_report(progress, i / (double)runs->count, err));
        items[i].label = i;
        const uint32_t plane = items[i].row / (uint32_t)height;
        for (int n = 0; n < SPIM_COUNT(earlier); n++) {
            int64_t y = items[i].row - plane * height + earlier[n].y,
                    z = (int64_t)plane + earlier[n].z;
            int apart = abs(earlier[n].y) + abs(earlier[n].z);
            if (apart <= connectivity && y >= 0 && y < height && z >= 0)
                join_to_row(items, i, (uint32_t)(y + z * height), apart < connectivity,
                            &cursors[n]);
        }
    }
    runs->objects = 0;
    for (uint32_t i = 0; i < runs->count; i++)
        items[i].label = items[i].label == i ? ++runs->objects : items[items[i].label].label;
    return SPIM_OK;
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

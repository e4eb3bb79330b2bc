#include "filter/label_rows.h"

#include <stdlib.h>

#include "base/growing.h"
#include "os/thread.h"
#include "source/boxes.h"
#include "source/dtype.h"

enum { BAND_ROWS = 256 };

/* The rows that one thread scans. */
struct spim_label_band {
    spim_label_run *runs;
    int64_t count, capacity;
    int64_t firsts[BAND_ROWS];
};

static const spim_label_run end_of_row = {INT32_MAX, INT32_MAX};

typedef struct scan {
    spim_label_rows *rows;
    /* y and z count from the box's corner. */
    spim_status (*add_row)(const struct scan *job, struct spim_label_band *band, int64_t y,
                           int64_t z, spim_error *err);
    const spim_source *labels;
    spim_block voxels;
    const spim_padding *padding;
    const spim_runs *runs;
} scan;

/* Whether 8 bytes differ from those a voxel before them. */
static inline uint64_t change_at(const char *bytes, int64_t voxel_bytes)
{
    uint64_t words[2];
    memcpy(&words[0], bytes, sizeof *words);
    memcpy(&words[1], bytes - voxel_bytes, sizeof *words);
    return words[0] ^ words[1];
}

/* The first byte from `at` on that differs from the one a voxel before it, or `stop`. */
static int64_t next_change(const char *row, int64_t at, int64_t stop, int64_t voxel_bytes)
{
    while (at + 32 <= stop &&
           !(change_at(row + at, voxel_bytes) | change_at(row + at + 8, voxel_bytes) |
             change_at(row + at + 16, voxel_bytes) | change_at(row + at + 24, voxel_bytes)))
        at += 32;
    while (at + 8 <= stop && !change_at(row + at, voxel_bytes)) at += 8;
    while (at < stop && row[at] == row[at - voxel_bytes]) at++;
    return at;
}

static spim_status add_run(struct spim_label_band *band, spim_label_run run, spim_error *err)
{
    if (band->count == band->capacity)
        SPIM_TRY(SPIM_RESERVE(band->runs, band->capacity, band->count, err));
    band->runs[band->count++] = run;
    return SPIM_OK;
}

static spim_status scan_row(const scan *job, struct spim_label_band *band, int64_t y, int64_t z,
                            spim_error *err)
{
    const spim_box box = job->rows->box;
    const spim_dtype dtype = job->labels->info.dtype;
    const int64_t size = (int64_t)spim_dtype_size(dtype), left = box.start[0],
                  width = spim_box_side(box, 0);
    const int shift = __builtin_ctzll((uint64_t)size);
    char *row = spim_block_row(job->voxels, y, z);
    for (int64_t i = 0; i < job->padding->count; i++) {
        int64_t span[2] = {left, box.stop[0]};
        if (spim_pad_span(&job->padding->pads[i], box.start[1] + y, box.start[2] + z, span))
            memset(row + (span[0] - left) * size, 0, (size_t)((span[1] - span[0]) * size));
    }
    for (int64_t start = 0, stop; start < width; start = stop) {
        stop = next_change(row, (start + 1) * size, width * size, size) >> shift;
        double label;
        spim_row_to_double(dtype, row + start * size, &label, 1);
        if (label == 0 || !(fabs(label) < 1e18)) continue;
        const spim_label_run run = {(int32_t)(left + start), (int32_t)(left + stop),
                                    (int64_t)label};
        if ((double)run.label != label)
            return spim_fail(
                err, SPIM_ERR_ARGUMENT,
                "'%s' has no labels to measure: it holds %g, and labels are whole numbers",
                job->labels->name, label);
        SPIM_TRY(add_run(band, run, err));
    }
    return SPIM_OK;
}

static spim_status copy_row(const scan *job, struct spim_label_band *band, int64_t y, int64_t z,
                            spim_error *err)
{
    const spim_box *box = &job->rows->box;
    const spim_runs *runs = job->runs;
    const uint32_t row = (uint32_t)(box->start[1] + y + (box->start[2] + z) * runs->size[1]);
    for (int64_t i = spim_runs_find(runs, row, box->start[0]);
         i < runs->count && runs->items[i].row == row && runs->items[i].start < box->stop[0]; i++) {
        const spim_voxel_run run = runs->items[i];
        SPIM_TRY(add_run(band,
                         (spim_label_run){(int32_t)spim_max(run.start, box->start[0]),
                                          (int32_t)spim_min(run.stop, box->stop[0]), run.label},
                         err));
    }
    return SPIM_OK;
}

static spim_status scan_band(void *user, int64_t item, void *scratch, spim_error *err)
{
    (void)scratch;
    const scan *job = user;
    struct spim_label_band *band = &job->rows->bands[item];
    const int64_t height = spim_box_side(job->rows->box, 1), first = item * BAND_ROWS,
                  stop = spim_min(first + BAND_ROWS, height * spim_box_side(job->rows->box, 2));
    band->count = 0;
    for (int64_t row = first; row < stop; row++) {
        band->firsts[row - first] = band->count;
        SPIM_TRY(job->add_row(job, band, row % height, row / height, err));
        SPIM_TRY(add_run(band, end_of_row, err));
    }
    return SPIM_OK;
}

static spim_status fill(scan job, spim_box box, spim_progress progress, spim_error *err)
{
    spim_label_rows *rows = job.rows;
    const int64_t bands = spim_ceil_div(spim_box_side(box, 1) * spim_box_side(box, 2), BAND_ROWS);
    if (bands > rows->band_count) {
        spim_label_rows_clear(rows);
        rows->bands = calloc((size_t)bands, sizeof *rows->bands);
        if (!rows->bands) return spim_fail_memory(err, "the rows of labels");
        rows->band_count = bands;
    }
    rows->box = box;
    return spim_loop_run(&(spim_loop){bands, 0, scan_band, &job}, progress, err);
}

spim_status spim_label_rows_fill(spim_label_rows *rows, const spim_source *labels, spim_box box,
                                 spim_block voxels, const spim_padding *padding,
                                 spim_progress progress, spim_error *err)
{
    return fill((scan){rows, scan_row, labels, voxels, padding}, box, progress, err);
}

spim_status spim_label_rows_copy(spim_label_rows *rows, const spim_runs *runs, spim_box box,
                                 spim_progress progress, spim_error *err)
{
    return fill((scan){rows, copy_row, .runs = runs}, box, progress, err);
}

const spim_label_run *spim_label_rows_at(const spim_label_rows *rows, int64_t y, int64_t z)
{
    const spim_box *box = &rows->box;
    if (y < box->start[1] || y >= box->stop[1] || z < box->start[2] || z >= box->stop[2])
        return &end_of_row;
    const int64_t row = y - box->start[1] + (z - box->start[2]) * spim_box_side(*box, 1);
    const struct spim_label_band *band = &rows->bands[row / BAND_ROWS];
    return &band->runs[band->firsts[row % BAND_ROWS]];
}

void spim_label_rows_clear(spim_label_rows *rows)
{
    for (int64_t i = 0; i < rows->band_count; i++) free(rows->bands[i].runs);
    free(rows->bands);
    *rows = (spim_label_rows){0};
}

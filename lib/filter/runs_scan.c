/* Finding the runs in a box of voxels, on all cores. */
#include "filter/runs.h"
#include "os/thread.h"

enum { MOST_BANDS = 64, LEAST_BAND_VOXELS = 1 << 20 };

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

typedef struct {
    spim_runs *all;
    spim_box box;
    spim_block voxels;
    spim_dtype dtype;
    int64_t rows, band_rows; /* of the box, and of a band */
    spim_runs bands[MOST_BANDS];
    int64_t places[MOST_BANDS]; /* of each band's runs among all */
} scanning;

static spim_status scan_band(void *user, int64_t band, void *scratch, spim_error *err)
{
    (void)scratch;
    scanning *job = user;
    const int64_t *corner = job->box.start, height = spim_box_side(job->box, 1),
                  stop = spim_min((band + 1) * job->band_rows, job->rows);
    const int32_t left = (int32_t)corner[0], width = (int32_t)spim_box_side(job->box, 0);
    spim_runs found = {0};
    spim_status status = SPIM_OK;
    for (int64_t i = band * job->band_rows; i < stop && !status; i++) {
        const int64_t y = i % height, z = i / height;
        const char *voxels = spim_block_row(job->voxels, y, z);
        const uint32_t row = (uint32_t)(corner[1] + y + (corner[2] + z) * job->all->size[1]);
        for (int32_t x = 0; x < width && !status;) {
            spim_voxel_run run = next_run(voxels, job->dtype, width, &x);
            run = (spim_voxel_run){row, left + run.start, left + run.stop, run.label};
            if (run.label) status = spim_runs_add(&found, run, err);
        }
    }
    job->bands[band] = found;
    return status;
}

static spim_status hand_in_band(void *user, int64_t band, void *scratch, spim_error *err)
{
    (void)scratch, (void)err;
    const scanning *job = user;
    const spim_runs *found = &job->bands[band];
    if (found->count)
        memcpy(job->all->items + job->places[band], found->items,
               (size_t)found->count * sizeof *found->items);
    return SPIM_OK;
}

static spim_status hand_in(scanning *job, int64_t bands, spim_error *err)
{
    int64_t count = job->all->count;
    for (int64_t band = 0; band < bands; band++) {
        job->places[band] = count;
        count += job->bands[band].count;
    }
    SPIM_TRY(spim_runs_reserve(job->all, count, err));
    SPIM_TRY(spim_loop_run(&(spim_loop){bands, 0, hand_in_band, job}, (spim_progress){0}, err));
    job->all->count = count;
    return SPIM_OK;
}

spim_status spim_runs_scan(spim_runs *runs, spim_box box, spim_block voxels, spim_dtype dtype,
                           spim_progress progress, spim_error *err)
{
    scanning job = {runs, box, voxels, dtype, spim_box_side(box, 1) * spim_box_side(box, 2)};
    job.band_rows = spim_max(spim_ceil_div(job.rows, MOST_BANDS),
                             spim_ceil_div(LEAST_BAND_VOXELS, spim_box_side(box, 0)));
    const int64_t bands = spim_ceil_div(job.rows, job.band_rows);
    spim_status status = spim_loop_run(&(spim_loop){bands, 0, scan_band, &job}, progress, err);
    if (!status) status = hand_in(&job, bands, err);
    for (int64_t band = 0; band < bands; band++) spim_runs_clear(&job.bands[band]);
    return status;
}

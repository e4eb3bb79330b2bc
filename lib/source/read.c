/* The public calls that read a source: into the caller's memory, or into statistics. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/abi.h"
#include "os/thread.h"
#include "source/dtype.h"
#include "source/stream.h"
#include "source/tiling.h"

typedef struct {
    const spim_source *source;
    spim_region region;
    spim_progress progress;
} reading;

static spim_status check_index(const spim_source *source, const char *what, int64_t index,
                               int64_t count, spim_error *err)
{
    if (index >= 0 && index < count) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT,
                     "'%s' has no %s %" PRId64 "; choose from 0 to %" PRId64, source->name, what,
                     index, count - 1);
}

static spim_status begin_reading(const spim_source *source, const spim_read_params *params,
                                 reading *out, spim_error *err)
{
    spim_read_params p;
    SPIM_TRY(spim_params_read(&p, sizeof p, params, err));
    SPIM_TRY(check_index(source, "time point", p.time, source->info.shape.t, err));
    SPIM_TRY(check_index(source, "channel", p.channel, source->info.shape.c, err));

    spim_box whole = spim_source_box(source);
    bool given = false;
    for (int axis = 0; axis < 3; axis++) given |= p.box.start[axis] || p.box.stop[axis];
    spim_box box = given ? p.box : whole;
    for (int axis = 0; axis < 3; axis++)
        if (box.start[axis] < 0 || box.start[axis] >= box.stop[axis] ||
            box.stop[axis] > whole.stop[axis])
            return spim_fail(err, SPIM_ERR_ARGUMENT,
                             "the box %" PRId64 ":%" PRId64 " along %c is empty or outside '%s', "
                             "which spans 0:%" PRId64,
                             box.start[axis], box.stop[axis], 'x' + axis, source->name,
                             whole.stop[axis]);
    *out = (reading){source,
                     {p.time, p.channel, box},
                     spim_progress_begin(p.progress, p.progress_user, "reading")};
    return SPIM_OK;
}

spim_status spim_source_read(spim_source *source, const spim_read_params *params, void *voxels,
                             size_t bytes, spim_error *err)
{
    SPIM_REQUIRE(source, err);
    SPIM_REQUIRE(voxels, err);
    reading all;
    SPIM_TRY(begin_reading(source, params, &all, err));
    spim_block into = spim_block_dense(voxels, all.region.box, spim_dtype_size(source->info.dtype));
    size_t needed = into.plane_bytes * (size_t)spim_box_side(all.region.box, 2);
    if (bytes < needed)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "the box of '%s' takes %zu bytes, but %zu are given", source->name, needed,
                         bytes);
    return spim_source_fill(source, all.region, into, all.progress, err);
}

typedef struct {
    reading all;
    spim_tiling tiles;
    spim_lock lock;
    double min, max;
    long double sum; /* keeps a sum of integers exact, whatever order the tiles come in */
} stats_job;

/* The scratch memory holds one row of doubles. */
static spim_status measure(void *user, spim_region region, spim_block block, void *scratch,
                           spim_error *err)
{
    stats_job *job = user;
    const spim_source *source = job->all.source;
    const int64_t *start = region.box.start, width = spim_box_side(region.box, 0),
                  height = spim_box_side(region.box, 1);
    spim_padding padding = {0};
    const spim_status status = spim_padding_select(&source->padding, region.time, region.channel,
                                                   region.box, &padding, err);
    double *values = scratch;
    double min = INFINITY, max = -INFINITY, sum = 0;
    for (int64_t row = 0; row < height * spim_box_side(region.box, 2); row++) {
        spim_row_to_double(source->info.dtype, spim_block_row(block, row, 0), values, width);
        if (padding.count)
            spim_padding_blank(
                &padding, region.time, region.channel,
                (const int64_t[]){start[0], start[1] + row % height, start[2] + row / height},
                values, width);
        for (int64_t x = 0; x < width; x++) {
            if (!isfinite(values[x])) continue;
            min = values[x] < min ? values[x] : min;
            max = values[x] > max ? values[x] : max;
            sum += values[x];
        }
    }
    spim_lock_take(&job->lock);
    job->min = fmin(job->min, min);
    job->max = fmax(job->max, max);
    job->sum += sum;
    spim_lock_give(&job->lock);
    free(padding.pads);
    return status;
}

static spim_status measure_tile(void *user, int64_t tile, void *scratch, spim_error *err)
{
    const stats_job *job = user;
    const spim_source *source = job->all.source;
    spim_region region = job->all.region;
    region.box = spim_tiling_at(&job->tiles, tile);
    spim_block block = spim_block_dense((double *)scratch + spim_box_side(region.box, 0),
                                        region.box, spim_dtype_size(source->info.dtype));
    SPIM_TRY(source->ops->read(source, region, block, err));
    return measure(user, region, block, scratch, err);
}

static spim_status measure_all(stats_job *job, spim_error *err)
{
    const spim_source *source = job->all.source;
    const spim_region region = job->all.region;
    uint64_t scratch = (uint64_t)spim_box_side(region.box, 0) * sizeof(double);
    if (source->ops->read_large)
        return spim_stream(source, region, &(spim_sink){{0, 0, 1}, scratch, measure, job},
                           job->all.progress, err);
    int64_t sides[3];
    spim_source_tile_in_place(source, region.box, sides);
    job->tiles = spim_tiling_of(region.box, sides);
    scratch += spim_tiling_largest(&job->tiles) * spim_dtype_size(source->info.dtype);
    return spim_loop_run(&(spim_loop){job->tiles.count, scratch, measure_tile, job},
                         job->all.progress, err);
}

spim_status spim_source_stats(spim_source *source, const spim_read_params *params,
                              spim_stats *stats, spim_error *err)
{
    SPIM_REQUIRE(source, err);
    SPIM_REQUIRE(stats, err);
    stats_job job = {.min = INFINITY, .max = -INFINITY};
    SPIM_TRY(begin_reading(source, params, &job.all, err));
    spim_lock_init(&job.lock);
    spim_status status = measure_all(&job, err);
    spim_lock_destroy(&job.lock);
    if (status) return status;

    bool found = job.min <= job.max;
    spim_stats own = {
        .min = found ? job.min : NAN, .max = found ? job.max : NAN, .sum = (double)job.sum};
    return spim_result_write(stats, &own, sizeof own, err);
}

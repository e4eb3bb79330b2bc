/* A channel's histogram, from its source. */
#include "base/abi.h"
#include "render/renderer.h"
#include "source/boxes.h"
#include "source/dtype.h"
#include "source/tiling.h"
#include "spimray/inspect.h"

enum { SAMPLED_VOXELS = 4 << 20, LEAST_TILES = 4, WIDEST_TILE = 2048 };

typedef struct {
    spim_histogram_params params;
    spim_instance instance;
    spim_tiling tiles;
    int64_t taken; /* of the tiles */
    uint64_t *counts;
    size_t bins;
    spim_lock lock;
} counting;

/* One from each stretch of tiles, at a place in it that does not fall into step with the rows. */
static int64_t tile_number(const counting *job, int64_t item)
{
    double stretch = (double)job->tiles.count / (double)job->taken;
    double within = fmod(0.5 + 0.6180339887 * (double)item, 1);
    return spim_min((int64_t)(((double)item + within) * stretch), job->tiles.count - 1);
}

static spim_status count_tile(void *user, int64_t item, void *scratch, spim_error *err)
{
    counting *job = user;
    const spim_source *source = job->instance.source;
    spim_region region = job->instance.region;
    region.box = spim_tiling_at(&job->tiles, tile_number(job, item));
    double *values = scratch, low = job->params.low, high = job->params.high;
    int64_t width = spim_box_side(region.box, 0);
    spim_block block =
        spim_block_dense(values + width, region.box, spim_dtype_size(source->info.dtype));
    SPIM_TRY(source->ops->read(source, region, block, err));

    double scale = (double)job->bins / (high - low);
    spim_lock_take(&job->lock);
    for (int64_t row = 0; row < (int64_t)spim_box_voxels(region.box) / width; row++) {
        spim_row_to_double(source->info.dtype, spim_block_row(block, row, 0), values, width);
        const int64_t height = spim_box_side(region.box, 1), *corner = region.box.start;
        spim_padding_blank(
            &source->padding, region.time, region.channel,
            (const int64_t[]){corner[0], corner[1] + row % height, corner[2] + row / height},
            values, width);
        for (int64_t x = 0; x < width; x++)
            if (values[x] >= low && values[x] <= high)
                job->counts[spim_size_min((size_t)((values[x] - low) * scale), job->bins - 1)]++;
    }
    spim_lock_give(&job->lock);
    return SPIM_OK;
}

static spim_status count_channel(counting *job, spim_progress progress, spim_error *err)
{
    const spim_source *source = job->instance.source;
    spim_box box = job->instance.region.box;
    if (spim_box_is_empty(box)) return SPIM_OK;
    int64_t tile[3];
    spim_source_tile(source, box, tile);
    if (spim_box_side(box, 0) > WIDEST_TILE)
        tile[0] = spim_round_up(WIDEST_TILE / 8, source->chunk[0]);
    job->tiles = spim_tiling_of(box, tile);
    uint64_t voxels = spim_tiling_largest(&job->tiles);
    job->taken =
        spim_min(spim_max(SAMPLED_VOXELS / (int64_t)voxels, LEAST_TILES), job->tiles.count);
    uint64_t scratch = (uint64_t)spim_box_side(box, 0) * sizeof(double) +
                       voxels * spim_dtype_size(source->info.dtype);
    spim_lock_init(&job->lock);
    spim_status status =
        spim_loop_run(&(spim_loop){job->taken, scratch, count_tile, job}, progress, err);
    spim_lock_destroy(&job->lock);
    return status;
}

spim_status spim_renderer_histogram(spim_renderer *renderer, const spim_scene *scene,
                                    const spim_histogram_params *params, uint64_t *counts,
                                    size_t bins, spim_error *err)
{
    SPIM_REQUIRE(renderer, err);
    SPIM_REQUIRE(scene, err);
    SPIM_REQUIRE(counts, err);
    counting job = {.counts = counts, .bins = bins};
    SPIM_TRY(spim_params_read(&job.params, sizeof job.params, params, err));
    if (!bins || !(job.params.low < job.params.high) || !isfinite(job.params.high - job.params.low))
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "a histogram needs a bin or more, and finite ends with low below high");
    memset(counts, 0, bins * sizeof *counts);
    spim_progress progress =
        spim_progress_begin(job.params.progress, job.params.progress_user, "counting");

    SPIM_TRY(spim_inputs_update(&renderer->inputs, renderer->ctx, scene, progress, err));
    SPIM_TRY(
        spim_instance_find(scene, &renderer->inputs.shown, job.params.channel, &job.instance, err));
    return count_channel(&job, progress, err);
}

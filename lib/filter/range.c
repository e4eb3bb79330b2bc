/* The lowest and the highest value of a tile or a channel. */
#include "filter/padding.h"
#include "filter/pooling.h"
#include "filter/statistics.h"
#include "source/dtype.h"

typedef struct {
    spim_dtype dtype;
    double *range;
    bool is_minimum, has_gaps;
} widening;

static spim_status widen(void *user, spim_box box, spim_block voxels, spim_progress progress,
                         spim_error *err)
{
    (void)progress, (void)err;
    widening *job = user;
    const int64_t width = spim_box_side(box, 0), height = spim_box_side(box, 1);
    double values[256], low = INFINITY, high = -INFINITY;
    for (int64_t row = 0; row < height * spim_box_side(box, 2); row++)
        for (int64_t x = 0; x < width; x += SPIM_COUNT(values)) {
            int64_t count = spim_min(SPIM_COUNT(values), width - x);
            const char *from = spim_block_row(voxels, row % height, row / height);
            spim_row_to_double(job->dtype, from + (size_t)x * spim_dtype_size(job->dtype), values,
                               count);
            for (int64_t i = 0; i < count; i++) {
                job->has_gaps |= isnan(values[i]);
                low = values[i] < low ? values[i] : low;
                high = values[i] > high ? values[i] : high;
            }
        }
    if (low <= high && job->is_minimum) job->range[0] = fmin(job->range[0], low);
    if (low <= high && !job->is_minimum) job->range[1] = fmax(job->range[1], high);
    return SPIM_OK;
}

/* The device folds the tile down to a few rows, and the host finishes. */
static void fold_and_widen(spim_run *run, spim_tile tile, spim_gap_rule gaps, widening *job)
{
    const bool is_minimum = job->is_minimum;
    spim_tile few =
        spim_tile_pool_extremes(run, tile, (const int64_t[]){1, 32, 1}, is_minimum, gaps);
    spim_tile fewer =
        spim_tile_pool_extremes(run, few, (const int64_t[]){1, 4, 32}, is_minimum, gaps);
    spim_tile_read(run, fewer, widen, job);
    spim_tile_drop(run, fewer);
    spim_tile_drop(run, few);
}

void spim_tile_range(spim_run *run, spim_tile tile, double range[2], bool *gaps)
{
    for (int is_minimum = 0; is_minimum < 2; is_minimum++) {
        fold_and_widen(run, tile, SPIM_FINITE_ONLY, &(widening){tile.dtype, range, is_minimum});
        if (!gaps || !spim_dtype_is_float(tile.dtype)) continue;
        double all[2] = {0, 0};
        widening with_gaps = {tile.dtype, all, is_minimum};
        fold_and_widen(run, tile, SPIM_GAPS_SPREAD, &with_gaps);
        *gaps |= with_gaps.has_gaps || isinf(all[0]) || isinf(all[1]);
    }
}

typedef struct {
    const spim_node *node;
    double *range;
} ranging;

static void range_tile(spim_run *run, spim_box box, void *user)
{
    const ranging *job = user;
    spim_tile tile = spim_pull(run, job->node, box);
    for (int is_minimum = 0; is_minimum < 2; is_minimum++) {
        tile = spim_tile_blanked(run, tile, &job->node->padding, is_minimum ? INFINITY : -INFINITY);
        fold_and_widen(run, tile, SPIM_FINITE_ONLY,
                       &(widening){tile.dtype, job->range, is_minimum});
    }
    spim_tile_drop(run, tile);
}

void spim_range_of(spim_run *run, spim_node *node, double range[2])
{
    range[0] = range[1] = NAN;
    spim_run_keep(run, node);
    spim_run_tiles(run, node, spim_node_box(node), range_tile, &(ranging){node, range});
    if (range[0] > range[1]) range[0] = range[1] = NAN;
}

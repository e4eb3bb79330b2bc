/* Histograms of a channel, and the percentiles and the threshold that come from them. */
#include "filter/statistics.h"

#include <stdlib.h>

#include "filter/padding.h"

enum { FLOAT_BINS = 256, MOST_OTSU_BINS = 1 << 20, DIGIT_BINS = 1 << 16, MOST_COPIES = 64 };

/* As the kernel `count` takes it. */
typedef struct {
    spim_node *node;
    cl_int bins, shift;
    const uint64_t *edges; /* the first and the last key, or with a shift of -1, bins + 1 of them */
    uint64_t *counts;
    int64_t copies;
} histogram;

static spim_status clear_counts(void *user, spim_box box, spim_block counts, spim_progress progress,
                                spim_error *err)
{
    (void)user, (void)progress, (void)err;
    for (int64_t y = 0; y < spim_box_side(box, 1); y++)
        memset(spim_block_row(counts, y, 0), 0, (size_t)spim_box_side(box, 0) * sizeof(uint32_t));
    return SPIM_OK;
}

static spim_status add_counts(void *user, spim_box box, spim_block counts, spim_progress progress,
                              spim_error *err)
{
    (void)progress, (void)err;
    const histogram *self = user;
    for (int64_t y = 0; y < spim_box_side(box, 1); y++)
        for (int i = 0; i < self->bins; i++)
            self->counts[i] += ((const uint32_t *)spim_block_row(counts, y, 0))[i];
    return SPIM_OK;
}

static void count_tile(spim_run *run, spim_box box, void *user)
{
    const histogram *self = user;
    int64_t rows = spim_ceil_div(spim_box_side(box, 1), self->copies);
    spim_work work = {SPIM_KEYS_PROGRAM,
                      "count",
                      spim_pull(run, self->node, box),
                      .visits = 64,
                      .args = {SPIM_ARGS((cl_int)rows, self->bins, self->shift)},
                      .code = spim_key_code(self->node->dtype, false, SPIM_FINITE_ONLY),
                      .item = {rows, SPIM_MAX_SIDE}};
    const spim_tile mask = spim_tile_of_data(run, &self->node->padding, box);
    work.out = mask.dtype ? mask : work.in;
    work.args[3] = spim_arg_int(mask.dtype != 0);
    work.other =
        spim_tile_create(run, (spim_box){.stop = {self->bins, self->copies, 1}}, SPIM_DTYPE_UINT32);
    work.table = spim_tile_of_table(
        run, self->edges, (uint64_t)(self->shift < 0 ? self->bins + 1 : 2) * sizeof(uint64_t));
    spim_tile_write(run, work.other, NULL, clear_counts, NULL);
    spim_work_do(run, &work);
    spim_tile_read(run, work.other, add_counts, user);
}

static int64_t room_for_counts(const spim_run *run)
{
    return spim_clamp((int64_t)(spim_memory_room(run->device) / 32), FLOAT_BINS, MOST_OTSU_BINS);
}

static void count_all(spim_run *run, histogram self)
{
    int64_t wanted = spim_min(4 * (int64_t)run->device->facts.compute_units, MOST_COPIES);
    self.copies = spim_clamp(room_for_counts(run) / self.bins, 1, wanted);
    spim_run_tiles(run, self.node, spim_node_box(self.node), count_tile, &self);
}

/* Bins of 2^shift keys from `first` to `last`, as few as it takes for at most `most` of them. */
typedef struct {
    int shift;
    int64_t bins;
    uint64_t *counts; /* the caller frees them; NULL after a failure */
} key_counts;

static key_counts count_keys(spim_run *run, spim_node *node, uint64_t first, uint64_t last,
                             int64_t most)
{
    key_counts all = {0};
    while ((last - first) >> all.shift >= (uint64_t)most) all.shift++;
    all.bins = (int64_t)((last - first) >> all.shift) + 1;
    all.counts = calloc((size_t)all.bins, sizeof *all.counts);
    if (!all.counts) SPIM_RUN_TRY(run, spim_fail_memory(&run->error, "a histogram"));
    for (int64_t done = 0, bins; done < all.bins && !run->status; done += bins) {
        bins = spim_min(all.bins - done, room_for_counts(run));
        uint64_t edges[2] = {first + ((uint64_t)done << all.shift), last};
        if (done + bins < all.bins) edges[1] = edges[0] + ((uint64_t)bins << all.shift) - 1;
        count_all(run, (histogram){node, (cl_int)bins, all.shift, edges, all.counts + done});
    }
    if (!run->status) return all;
    free(all.counts);
    return (key_counts){0};
}

/* Narrows the keys down digit by digit. Takes the counts of the first round, which ranks share. */
static double value_at_rank(spim_run *run, spim_node *node, uint64_t first, uint64_t last,
                            key_counts widest, uint64_t rank)
{
    for (key_counts round = widest; round.counts;) {
        int64_t bin = 0;
        for (; bin + 1 < round.bins && rank >= round.counts[bin]; bin++) rank -= round.counts[bin];
        first += (uint64_t)bin << round.shift;
        if (bin + 1 < round.bins) last = first + ((uint64_t)1 << round.shift) - 1;
        if (round.counts != widest.counts) free(round.counts);
        if (first == last) break;
        round = count_keys(run, node, first, last, spim_min(DIGIT_BINS, room_for_counts(run)));
    }
    return spim_value_of_key(node->dtype, first);
}

/* Zero has two keys. */
static uint64_t end_key(spim_dtype dtype, double value, bool is_last)
{
    return spim_key_of(dtype, value != 0 ? value : is_last ? 0.0 : -0.0);
}

void spim_percentiles_of(spim_run *run, spim_node *node, const double percents[2], double values[2])
{
    spim_range_of(run, node, values);
    if (!(values[0] < values[1]) || (percents[0] == 0 && percents[1] == 100)) return;
    uint64_t first = end_key(node->dtype, values[0], false),
             last = end_key(node->dtype, values[1], true);
    key_counts widest =
        count_keys(run, node, first, last, spim_min(DIGIT_BINS, room_for_counts(run)));
    uint64_t total = 0;
    for (int64_t i = 0; i < widest.bins; i++) total += widest.counts[i];
    for (int end = 0; end < 2 && total; end++) {
        double place = percents[end] / 100 * (double)(total - 1), part = place - floor(place);
        values[end] = value_at_rank(run, node, first, last, widest, (uint64_t)place);
        if (part == 0) continue;
        double next = value_at_rank(run, node, first, last, widest, (uint64_t)place + 1);
        values[end] += part * (next - values[end]);
    }
    free(widest.counts);
}

/* The last bin of the lower class, for which the variance between the classes is largest. *mean is
 * that class's mean bin. */
static int64_t best_split(const uint64_t *counts, int64_t bins, double *mean)
{
    long double total = 0, moment = 0, below = 0, moment_below = 0, best = -1;
    for (int64_t i = 0; i < bins; i++) {
        total += counts[i];
        moment += (long double)counts[i] * i;
    }
    int64_t split = 0;
    for (int64_t i = 0; i + 1 < bins; i++) {
        below += counts[i];
        moment_below += (long double)counts[i] * i;
        if (!counts[i] || below == total) continue;
        long double apart = moment_below * total - moment * below;
        long double variance = apart * apart / (below * (total - below));
        if (variance <= best) continue;
        best = variance;
        split = i;
        *mean = (double)(moment_below / below);
    }
    return split;
}

static void otsu_of_floats(spim_run *run, spim_node *node, const double range[2], double found[2])
{
    uint64_t keys[FLOAT_BINS + 1], counts[FLOAT_BINS] = {0};
    double edges[FLOAT_BINS + 1], step = range[1] / FLOAT_BINS - range[0] / FLOAT_BINS;
    for (int i = 0; i <= FLOAT_BINS; i++) {
        edges[i] = i < FLOAT_BINS ? spim_saturate(node->dtype, i * step + range[0]) : range[1];
        keys[i] = end_key(node->dtype, edges[i], i == FLOAT_BINS);
    }
    count_all(run, (histogram){node, FLOAT_BINS, -1, keys, counts});
    double mean = 0;
    int64_t split = best_split(counts, FLOAT_BINS, &mean);
    found[0] = spim_saturate(node->dtype, edges[split] / 2 + edges[split + 1] / 2);
    found[1] = range[0] + (mean + 0.5) * step;
}

static void otsu_of_integers(spim_run *run, spim_node *node, const double range[2], double found[2])
{
    key_counts all = count_keys(run, node, spim_key_of(node->dtype, range[0]),
                                spim_key_of(node->dtype, range[1]), MOST_OTSU_BINS);
    double mean = 0;
    found[0] = range[0] + ldexp((double)best_split(all.counts, all.bins, &mean) + 1, all.shift) - 1;
    found[1] = range[0] + ldexp(mean, all.shift);
    free(all.counts);
}

void spim_otsu_of(spim_run *run, spim_node *node, double found[2])
{
    double range[2];
    spim_range_of(run, node, range);
    found[0] = found[1] = range[0];
    if (range[0] < range[1])
        (spim_dtype_is_float(node->dtype) ? otsu_of_floats : otsu_of_integers)(run, node, range,
                                                                               found);
}

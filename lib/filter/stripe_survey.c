#include "filter/stripe_survey.h"

#include <stdlib.h>

#include "kernels/filter/stripes_job.h"
#include "source/dtype.h"

enum { MOST_PLANES = 8, MOST_ROWS = 384, MOST_RUNS = 64, RUN = STRIPE_RUN };

/* Runs from all along the middle rows of planes from all through the volume. */
typedef struct {
    spim_node *node;
    int64_t planes, rows, runs, scale, first_row, plane;
    float (*voxels)[RUN];
    float *means; /* of each run */
} sample;

static int64_t index_of(const sample *self, int64_t plane, int64_t row, int64_t run)
{
    return (plane * self->rows + row) * self->runs + run;
}

static spim_status copy_runs(void *user, spim_box box, spim_block voxels, spim_progress progress,
                             spim_error *err)
{
    (void)progress, (void)err;
    const sample *self = user;
    const int64_t size = (int64_t)spim_dtype_size(self->node->dtype);
    for (int64_t y = spim_round_up(box.start[1], self->scale); y < box.stop[1]; y += self->scale)
        for (int64_t run = 0; run < self->runs; run++) {
            const int64_t x = run * (self->node->size[0] / RUN) / self->runs * RUN,
                          start = spim_max(x, box.start[0]), stop = spim_min(x + RUN, box.stop[0]);
            if (start >= stop) continue;
            spim_row_to_float(
                self->node->dtype,
                (char *)spim_block_row(voxels, y - box.start[1], 0) + (start - box.start[0]) * size,
                &self->voxels[index_of(self, self->plane, (y - self->first_row) / self->scale, run)]
                             [start - x],
                stop - start);
        }
    return SPIM_OK;
}

static void read_tile(spim_run *run, spim_box box, void *user)
{
    spim_tile_read(run, spim_pull(run, ((const sample *)user)->node, box), copy_runs, user);
}

static void read_sample(spim_run *run, sample *self)
{
    const int64_t *size = self->node->size;
    const spim_progress progress = run->progress;
    for (self->plane = 0; self->plane < self->planes; self->plane++) {
        const int64_t z = (2 * self->plane + 1) * size[2] / (2 * self->planes);
        run->progress = spim_progress_share(progress, self->plane, self->planes);
        spim_run_tiles(
            run, self->node,
            (spim_box){{0, self->first_row, z},
                       {size[0], self->first_row + (self->rows - 1) * self->scale + 1, z + 1}},
            read_tile, self);
    }
    for (int64_t i = 0; i < index_of(self, self->planes, 0, 0) && !run->status; i++)
        for (int x = 0; x < RUN; x++) self->means[i] += self->voxels[i][x] / RUN;
}

static int rising(const void *first, const void *second)
{
    const float *a = first, *b = second;
    return (*a > *b) - (*a < *b);
}

/* The first and the last percentile of the runs' means; 0 if there are none. */
static void find_ends(const sample *self, double ends[2])
{
    enum { MOST = 4093 };
    float some[MOST];
    const int64_t all = index_of(self, self->planes, 0, 0), step = spim_ceil_div(all, MOST) | 1;
    size_t count = 0;
    for (int64_t i = 0; i < all; i += step)
        if (isfinite(self->means[i])) some[count++] = self->means[i];
    qsort(some, count, sizeof *some, rising);
    ends[0] = count ? some[count / 100] : 0;
    ends[1] = count ? some[count - 1 - count / 100] : 0;
}

/* Round a run along y, where its own stripe weighs little. */
static double level_at(const sample *self, int64_t i, int64_t row)
{
    const int64_t first = spim_max(-row, -4), stop = spim_min(self->rows - row, 6);
    double sum = 0;
    for (int64_t by = first; by < stop; by++) sum += self->means[i + by * self->runs];
    return sum / (double)(stop - first);
}

enum { OFFSETS = 65 };

/* A stripe's step to the next row is in proportion to the light above the offset. This adds how
 * much of one row's steps that explains, for each offset up to the highest. */
static void try_offsets(const sample *self, int64_t first, int64_t row, double highest,
                        double grain, double explained[OFFSETS])
{
    double weights = 0, levels = 0, squares = 0, steps = 0, products = 0;
    for (int64_t i = first; i < first + self->runs; i++) {
        const double step = self->means[i + self->runs] - self->means[i],
                     level = level_at(self, i, row);
        double noise = 0.1 * step * step + grain * grain / RUN;
        for (int x = 0; x < RUN; x++) {
            const double rest = self->voxels[i + self->runs][x] - self->voxels[i][x] - step;
            noise += rest * rest / RUN;
        }
        if (!(noise > 0) || !isfinite(level)) continue;
        const double weight = 1 / noise;
        weights += weight;
        levels += weight * level;
        squares += weight * (level * level + grain * grain);
        steps += weight * step;
        products += weight * step * level;
    }
    for (int i = 0; i < OFFSETS && weights > 0; i++) {
        const double offset = highest * i / (OFFSETS - 1), fit = products - offset * steps;
        explained[i] += fit * fit / (squares - offset * (2 * levels - offset * weights));
    }
}

/* The lowest that does nearly as well as any. */
static double find_offset(const sample *self, double darkest, double grain)
{
    if (!(darkest > 0)) return 0;
    double explained[OFFSETS] = {0}, most = 0;
    for (int64_t plane = 0; plane < self->planes; plane++)
        for (int64_t row = 0; row + 1 < self->rows; row++)
            try_offsets(self, index_of(self, plane, row, 0), row, darkest, grain, explained);
    for (int i = 0; i < OFFSETS; i++) most = fmax(most, explained[i]);
    int best = 0;
    while (explained[best] < 0.997 * most) best++;
    return darkest * best / (OFFSETS - 1);
}

/* The logarithm of a run in the next row over this one, as the kernel has it; NaN without light. */
static double slope_at(const sample *self, int64_t i, spim_stripes stripes, double *weight)
{
    const double a = RUN * (self->means[i] - stripes.offset),
                 b = RUN * (self->means[i + self->runs] - stripes.offset);
    if (!(a > 0 && b > 0)) return NAN;
    const double per_a = 1 / a, per_b = 1 / b;
    double noise = 1e-4 + 0.7 * stripes.grain * stripes.grain * (per_a * per_a + per_b * per_b);
    for (int x = 0; x < RUN; x++) {
        const double unlike = (self->voxels[i][x] - stripes.offset) * per_a -
                              (self->voxels[i + self->runs][x] - stripes.offset) * per_b;
        noise += unlike * unlike;
    }
    *weight = 1 / noise;
    return log(b * per_a);
}

/* How the brightness curves from row to row. */
typedef struct {
    struct bend {
        float size, weight; /* the size first, for `rising` */
    } of_rows[MOST_PLANES * MOST_ROWS];
    size_t count;
    double weights;
    double pairs, agreement; /* of runs that lie apart in a row, on which way they bend */
} bending;

static void add_bends(const sample *self, int64_t plane, spim_stripes stripes, bending *all)
{
    enum { APART = 4 };
    double slopes[MOST_RUNS] = {0}, bends[MOST_RUNS], last_slope = 0, last_bend = 0;
    for (int64_t row = 0; row + 1 < self->rows; row++) {
        double sum = 0, weights = 0;
        for (int64_t run = 0; run < self->runs; run++) {
            double weight = 0;
            const double slope = slope_at(self, index_of(self, plane, row, run), stripes, &weight);
            bends[run] = slope - slopes[run];
            slopes[run] = slope;
            if (isnan(slope)) continue;
            sum += weight * slope;
            weights += weight;
            const double product = row && run >= APART ? bends[run] * bends[run - APART] : NAN;
            all->pairs += !isnan(product);
            all->agreement += (product > 0) - (product < 0);
        }
        const double slope = sum / (weights + 100), bend = slope - last_slope,
                     weight = row < 2 ? 0 : weights / (weights + 2000);
        all->of_rows[all->count++] = (struct bend){(float)hypot(bend, last_bend), (float)weight};
        all->weights += weight;
        last_slope = slope;
        last_bend = bend;
    }
}

/* Of sorted bends. */
static double bend_at(const bending *all, double share)
{
    size_t i = 0;
    for (double left = share * all->weights; i + 1 < all->count; i++)
        if ((left -= all->of_rows[i].weight) <= 0) break;
    return all->of_rows[i].size;
}

/* Shadows leave calm rows between them. Where runs agree that there are stripes and no row is calm,
 * light was bent aside, and lies bright beside each shadow. */
static void judge_bends(const sample *self, spim_stripes *stripes)
{
    bending all = {0};
    for (int64_t plane = 0; plane < self->planes; plane++) add_bends(self, plane, *stripes, &all);
    qsort(all.of_rows, all.count, sizeof *all.of_rows, rising);
    const double agreement = all.agreement / (all.pairs + 1);
    const bool has_calm_rows = bend_at(&all, 0.25) <= 0.285 * bend_at(&all, 0.85);
    stripes->caution = 1 + 2 * fmax(1 - agreement / 0.15, 0);
    if (!stripes->kind)
        stripes->kind = agreement > 0.17 && !has_calm_rows ? SPIM_STRIPES_BOTH : SPIM_STRIPES_DARK;
}

spim_stripes spim_stripes_of(spim_run *run, spim_node *node, spim_stripes given)
{
    const int64_t rows = spim_ceil_div(node->size[1], given.scale);
    sample self = {node, spim_min(node->size[2], MOST_PLANES), spim_min(rows, MOST_ROWS),
                   spim_min(node->size[0] / RUN, MOST_RUNS), given.scale};
    self.first_row = (rows - self.rows) / 2 * self.scale;
    const size_t count = (size_t)index_of(&self, self.planes, 0, 0);
    self.voxels = calloc(count, sizeof *self.voxels);
    self.means = calloc(count, sizeof *self.means);
    const bool has_room = self.voxels && self.means;
    if (!has_room) SPIM_RUN_TRY(run, spim_fail_memory(&run->error, "a sample of planes"));
    if (has_room) read_sample(run, &self);
    if (has_room && !run->status) {
        double ends[2];
        find_ends(&self, ends);
        given.grain = fmax(0.004 * (ends[1] - ends[0]), !spim_dtype_is_float(node->dtype));
        if (isnan(given.offset)) given.offset = find_offset(&self, ends[0], given.grain);
        judge_bends(&self, &given);
    }
    free(self.voxels);
    free(self.means);
    return given;
}

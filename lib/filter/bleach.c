/* Giving each time point the brightness of the first. */
#include <stdlib.h>

#include "compute/context.h"
#include "filter/correcting.h"
#include "filter/padding.h"
#include "filter/pooling.h"
#include "math/sorting.h"
#include "source/dtype.h"

typedef struct {
    double mean, background;
    bool is_sparse; /* most of it is background */
    uint64_t stamp; /* of the voxels that they are of */
} brightness;

typedef struct {
    spim_operation operation; /* first, for spim_node_studying */
    const spim_source *source;
    spim_logger *logger;
    spim_node *data;     /* the input, with NaN in its padding */
    double background;   /* NaN unless it is given */
    brightness firsts[]; /* for each channel */
} bleaching;

/* A volume as the means of its blocks, which have little noise and fit any memory. */
typedef struct {
    spim_node *node;
    int64_t sides[3], counts[3];
    double *means; /* NaN for a block without data */
} blocks;

static blocks blocks_of(spim_node *node)
{
    enum { ENOUGH_BLOCKS = 1 << 13, MOST_BLOCKS = 1 << 20, QUIET_VOXELS = 256 };
    blocks self = {node, {1, 1, 1}, {node->size[0], node->size[1], node->size[2]}};
    while (spim_size_product(self.counts) >
           (spim_size_product(self.sides) < QUIET_VOXELS ? ENOUGH_BLOCKS : MOST_BLOCKS)) {
        const int longest = spim_longest_axis(self.counts);
        self.sides[longest] *= 2;
        self.counts[longest] = spim_ceil_div(self.counts[longest], 2);
    }
    return self;
}

static spim_status copy_means(void *user, spim_box box, spim_block means, spim_progress progress,
                              spim_error *err)
{
    (void)progress, (void)err;
    const blocks *self = user;
    for (int64_t z = box.start[2]; z < box.stop[2]; z++)
        for (int64_t y = box.start[1]; y < box.stop[1]; y++)
            spim_row_to_double(
                spim_real_type(self->node->dtype),
                spim_block_row(means, y - box.start[1], z - box.start[2]),
                &self->means[(z * self->counts[1] + y) * self->counts[0] + box.start[0]],
                spim_box_side(box, 0));
    return SPIM_OK;
}

static void pool_tile(spim_run *run, spim_box box, void *user)
{
    const blocks *self = user;
    for (int axis = 0; axis < 3; axis++) {
        box.start[axis] *= self->sides[axis];
        box.stop[axis] = spim_min(box.stop[axis] * self->sides[axis], self->node->size[axis]);
    }
    const spim_tile voxels = spim_pull(run, self->node, box);
    spim_tile_read(run, spim_tile_pool_moments(run, voxels, self->sides, MOMENT_VALID_MEAN),
                   copy_means, user);
}

/* The volume's faces cut the last blocks. */
static double voxels_in(const blocks *self, int64_t index)
{
    double voxels = 1;
    for (int axis = 0; axis < 3; index /= self->counts[axis++])
        voxels *=
            (double)spim_min(self->sides[axis], self->node->size[axis] -
                                                    index % self->counts[axis] * self->sides[axis]);
    return voxels;
}

/* How far those of some sorted values on one side of the middle lie from it. */
static double spread_of(const double *sorted, int64_t count, bool is_above)
{
    double squares = 0;
    for (int64_t i = is_above ? count / 2 : 0; i < (is_above ? count : count / 2 + 1); i++)
        squares += (sorted[i] - sorted[count / 2]) * (sorted[i] - sorted[count / 2]);
    return sqrt(2 * squares / (double)count);
}

/* The background is the median of the dark blocks: those within the noise of a sparse specimen's
 * median, or else below the mean. In a full field that is dim tissue, but it fades in step with the
 * rest, which is all that the ratio needs. `first` is NULL for the first time point. */
static brightness brightness_of_blocks(blocks self, const brightness *first)
{
    const int64_t count = (int64_t)spim_size_product(self.counts);
    double sum = 0, voxels = 0, *means = self.means;
    int64_t valid = 0, dark = 1;
    for (int64_t i = 0; i < count; i++) {
        if (!isfinite(means[i])) continue;
        sum += voxels_in(&self, i) * means[i];
        voxels += voxels_in(&self, i);
        means[valid++] = means[i];
    }
    if (!valid) return (brightness){NAN, NAN};
    spim_sort_doubles(means, (size_t)valid);
    const double noise = spread_of(means, valid, false);
    const bool is_sparse = first ? first->is_sparse : spread_of(means, valid, true) > 4 * noise;
    const double limit = is_sparse ? means[valid / 2] + 3 * noise : sum / voxels;
    while (dark < valid && means[dark] <= limit) dark++;
    return (brightness){sum / voxels, means[(dark - 1) / 2], is_sparse};
}

static brightness brightness_of(spim_run *run, const spim_node *node, const brightness *first)
{
    const bleaching *self = node->state;
    blocks all = blocks_of(self->data);
    all.means = malloc(spim_size_product(all.counts) * sizeof *all.means);
    if (!all.means) SPIM_RUN_TRY(run, spim_fail_memory(&run->error, "the brightness"));
    spim_run_tiles(run, all.node, (spim_box){.stop = {all.counts[0], all.counts[1], all.counts[2]}},
                   pool_tile, &all);
    brightness found = {0};
    if (all.means && !run->status) {
        found = brightness_of_blocks(all, first);
        found.stamp = run->stamp;
    }
    if (!isnan(self->background)) found.background = self->background;
    free(all.means);
    return found;
}

static brightness brightness_of_first(spim_run *run, const spim_node *node)
{
    bleaching *self = (bleaching *)node->state;
    brightness *first = &self->firsts[run->channel];
    const int64_t time = run->time;
    const uint64_t stamp = run->stamp;
    run->time = 0;
    run->stamp = spim_hash(0, (const uint64_t[]){0, spim_source_version(self->source)},
                           2 * sizeof(uint64_t));
    if (first->stamp != run->stamp) *first = brightness_of(run, node, NULL);
    run->time = time;
    run->stamp = stamp;
    return *first;
}

static void study_fading(spim_run *run, const spim_node *node, spim_facts *facts)
{
    facts->numbers[0] = 0;
    facts->numbers[1] = 1;
    if (!run->time) return;
    const brightness first = brightness_of_first(run, node), now = brightness_of(run, node, &first);
    if (run->status) return;
    const bool first_shines = first.mean > first.background;
    if (first_shines && now.mean > now.background) {
        const double left = (now.mean - now.background) / (first.mean - first.background);
        facts->numbers[0] = now.background - left * first.background;
        facts->numbers[1] = left;
    } else if (!isnan(now.mean)) {
        spim_log(((const bleaching *)node->state)->logger, SPIM_LOG_WARNING,
                 "%s: time point %d has nothing above its background in channel %d, so time point "
                 "%d stays as it is; background= sets that level",
                 node->title, first_shines ? (int)run->time : 0, (int)run->channel, (int)run->time);
    }
}

spim_node *spim_bleach(spim_build *build, spim_node *input)
{
    const spim_axes *shape = &build->source->info.shape;
    if (shape->t == 1)
        spim_log(&build->ctx->logger, SPIM_LOG_NOTE,
                 "%s: '%s' has one time point, which stays as it is", build->title,
                 build->source->name);
    const spim_operation rescale = {VOXEL_RESCALE};
    spim_node *result = spim_node_studying(build, input, rescale, SPIM_DTYPE_FLOAT32, study_fading);
    if (input->padding.count)
        input = spim_node_blanked(build, spim_node_real(build, input), input->padding, NAN);
    bleaching *state =
        spim_build_allocate(build, sizeof *state + (uint64_t)shape->c * sizeof *state->firsts);
    if (!state) return input;
    *state = (bleaching){rescale, build->source, &build->ctx->logger, input,
                         spim_step_number(build->step, "background")};
    result->state = state;
    return result;
}

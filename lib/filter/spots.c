/* Finding bright spots, as the peaks of a band-pass filter that stand clear of the noise around
 * them. The noise is measured at each place, since it grows with the light. */
#include <float.h>
#include <stdlib.h>

#include "filter/padding.h"
#include "filter/segmenting.h"
#include "filter/window.h"
#include "source/tiling.h"

enum { NOISE_CELLS = 1000, BINS = 1024, BINS_OF_AN_OCTAVE = 32, CORNERS_TOUCH = 3 };
/* More boxes are sampled while the first hold too little data. */
enum { SAMPLES = 8, MOST_SAMPLES = 64, SAMPLE_VOXELS = 1 << 17 };
static const double wider = 1.25; /* the sigma of the background, over that of the spots */

typedef struct {
    spim_node *response, *highest;
    spim_node *noise; /* the mean size of the difference between a voxel and its neighbours' mean */
    spim_vec flank;   /* how far from its peak a spot's response has ended, in voxels */
    int64_t reach[3]; /* of that, and of `highest` */
    double least_noise;
    double white_gain; /* the response's standard deviation over `noise`, if that is white */
    double deviations;
} marking;

/* Counts the response over what white noise would give: by its sign, negative first, and by its
 * size on a logarithmic scale with 1 in the middle. */
static void count_sample(spim_run *run, const marking *self, spim_box box, int64_t counts[2][BINS])
{
    const size_t voxels = spim_box_voxels(box);
    float *response = calloc(2 * voxels + 1, sizeof *response);
    if (!response) {
        SPIM_RUN_TRY(run, spim_fail_memory(&run->error, "a sample of the noise"));
        return;
    }
    float *noise = response + voxels;
    spim_run_download(run, self->response, box, spim_block_dense(response, box, sizeof *response));
    spim_run_download(run, self->noise, box, spim_block_dense(noise, box, sizeof *noise));
    for (size_t i = 0; i < voxels; i++) {
        const float size = fabsf(response[i]) / (noise[i] * (float)self->white_gain);
        if (!isfinite(size) || noise[i] < self->least_noise / 2) continue;
        const float bin = size > 0 ? BINS / 2.0F + BINS_OF_AN_OCTAVE * log2f(size) : 0;
        counts[response[i] > 0][spim_clamp((int64_t)bin, 0, BINS - 1)]++;
    }
    free(response);
}

/* The size within which so many of the counts lie. */
static double size_within(const int64_t counts[BINS], double wanted)
{
    int bin = 0;
    while (bin + 1 < BINS && (wanted -= (double)counts[bin]) > 0) bin++;
    return exp2((bin + 0.5 - BINS / 2.0) / BINS_OF_AN_OCTAVE);
}

/* Sparse spots hardly move the smallest quarter of the sizes. Crowded ones do, but they leave the
 * negative tail short, as noise does not; unless it is that of a few photons, whose deviation is
 * small. The divisors are those of a normal distribution. */
static double standard_deviation(int64_t counts[2][BINS])
{
    double negative = 0, all = 0;
    for (int bin = 0; bin < BINS; bin++) {
        counts[1][bin] += counts[0][bin];
        negative += (double)counts[0][bin];
        all += (double)counts[1][bin];
    }
    const double by_core = size_within(counts[1], all / 4) / 0.3186, caution = 1.3, small = 1.5,
                 by_tail = (size_within(counts[0], negative - 0.005 * all) -
                            size_within(counts[0], negative - 0.16 * all)) /
                           1.581;
    return fmin(by_core, fmax(caution * by_tail, small));
}

/* Interpolation and blurs leave noise that is not white, and gets through more strongly. Its number
 * is by how much. */
static void study_noise(spim_run *run, const spim_node *node, spim_facts *facts)
{
    const int64_t depth = spim_min(node->size[2], 32),
                  side = (int64_t)sqrt(SAMPLE_VOXELS / (double)depth);
    const spim_tiling boxes =
        spim_tiling_of(spim_node_box(node), (const int64_t[]){side, side, depth});
    const int64_t samples = spim_min(boxes.count, SAMPLES);
    const spim_progress progress = run->progress;
    int64_t counts[2][BINS] = {{0}};
    /* Steps of the golden ratio spread evenly over any grid. */
    for (int64_t i = 0; i < spim_min(boxes.count, MOST_SAMPLES) && !run->status; i++) {
        const double place = fmod(0.5 + 0.618034 * (double)i, 1) * (double)boxes.count;
        run->progress = spim_progress_share(progress, spim_min(i, samples - 1), samples);
        count_sample(run, node->state,
                     spim_tiling_at(&boxes, boxes.count <= SAMPLES ? i : (int64_t)place), counts);
        int64_t total = 0;
        for (int bin = 0; bin < BINS; bin++) total += counts[0][bin] + counts[1][bin];
        if (i + 1 >= samples && total >= SAMPLE_VOXELS) break;
    }
    facts->numbers[0] = fmax(standard_deviation(counts), 1);
}

static spim_tile compute_marks(spim_run *run, const spim_node *node, spim_box box)
{
    const marking *self = node->state;
    const spim_tile noise = spim_pull(run, self->noise, box);
    const spim_box wide = spim_box_grown(box, self->reach, spim_node_box(node));
    const double threshold = self->deviations * self->white_gain * node->facts->numbers[0];
    spim_work work = {
        SPIM_OBJECTS_PROGRAM,
        "mark_spots",
        spim_pull(run, self->response, wide),
        .visits = 3,
        .args = {SPIM_ARGS(SPIM_STRUCT(tile_place, &noise.place), (float)self->least_noise,
                           (float)threshold, spim_float4(self->flank, 0))},
        .table = noise,
        .size = node->size};
    work.other = spim_pull(run, self->highest, box);
    return spim_work_into_new(run, &work, box, node->dtype);
}

typedef struct {
    spim_node *marks, *peaks, *bodies;
    double sides[3];
} spotting;

static void study_spots(spim_run *run, const spim_node *node, spim_facts *facts)
{
    const spotting *self = node->state;
    spim_runs peaks = {0};
    spim_run_keep(run, self->marks);
    spim_find_objects(run, self->peaks, CORNERS_TOUCH, &peaks);
    spim_find_objects(run, self->bodies, CORNERS_TOUCH, &facts->runs);
    SPIM_RUN_TRY(run, spim_runs_divide(&facts->runs, &peaks, self->sides, false, run->progress,
                                       &run->error));
    spim_runs_clear(&peaks);
}

/* The sum of the products of the weights of two sampled Gaussians, from their variances in units of
 * sigma squared. */
static double overlap(const double sigma[3], double first, double second)
{
    double product = 1;
    for (int axis = 0; axis < 3; axis++) {
        double a = 1, b = 1, both = 1;
        for (int i = 1; i < 8 * sigma[axis]; i++) {
            const double exponent = -0.5 * i * i / (sigma[axis] * sigma[axis]);
            a += 2 * exp(exponent / first);
            b += 2 * exp(exponent / second);
            both += 2 * exp(exponent / first + exponent / second);
        }
        product *= both / (a * b);
    }
    return product;
}

static double white_gain(const double sigma[3])
{
    const double mean_excess = sqrt(6) / 3 * sqrt(2 / SPIM_PI), wide = 1 + wider * wider;
    return sqrt(
               fmax(overlap(sigma, 1, 1) - 2 * overlap(sigma, 1, wide) + overlap(sigma, wide, wide),
                    1e-12)) /
           mean_excess;
}

/* factor * v + offset, and 0 where a voxel is missing. */
static spim_node *where_known(spim_build *build, spim_node *input, double factor, double offset)
{
    return spim_node_operate(build, (spim_operation){VOXEL_FINITE, factor, offset}, input, NULL,
                             input->dtype);
}

/* A Gaussian's weights, or without `sigma` those of a box. */
typedef struct {
    const double *sigma;
    const int64_t *box;
    bool skips_gaps;
} averaging;

static spim_node *average_of_all(spim_build *build, spim_node *input, averaging how)
{
    const spim_border border = {BORDER_REFLECT};
    if (how.sigma) return spim_node_gaussian(build, input, how.sigma, border);
    return spim_node_moment(build, input, spim_window_box(build, how.box, border, false),
                            MOMENT_MEAN);
}

static spim_node *average(spim_build *build, spim_node *input, averaging how)
{
    if (!how.skips_gaps) return average_of_all(build, input, how);
    spim_node *sum = average_of_all(build, where_known(build, input, 1, 0), how),
              *weight = average_of_all(build, where_known(build, input, 0, 1), how);
    return spim_node_operate(build, (spim_operation){VOXEL_FLATTEN, 1}, sum, weight, input->dtype);
}

/* The second blur takes 0 from beyond the data, and from its gaps. A mirror would count the noise
 * there twice. */
static spim_node *response_of(spim_build *build, spim_node *data, spim_padding padding,
                              const double sigma[3], bool may_have_gaps)
{
    const double wide[3] = {wider * sigma[0], wider * sigma[1], wider * sigma[2]};
    spim_node *background = average(build, data, (averaging){wide, NULL, may_have_gaps});
    spim_node *detail = spim_node_without_padding(
        build, spim_node_blanked(build, spim_node_plus(build, data, -1, background), padding, 0));
    if (may_have_gaps) detail = where_known(build, detail, 1, 0);
    spim_node *response = spim_node_gaussian(build, detail, sigma, (spim_border){BORDER_CONSTANT});
    if (may_have_gaps) response = spim_node_plus(build, response, 0, data); /* NaN in the gaps */
    return spim_node_blanked(build, response, padding, NAN);
}

static spim_node *noise_of(spim_build *build, spim_node *data, averaging how)
{
    spim_node *excess = spim_node_moment(
        build, data,
        spim_window_box(build, (const int64_t[]){3, 1, 1}, (spim_border){BORDER_REFLECT}, false),
        MOMENT_EXCESS);
    return average(
        build, spim_node_operate(build, (spim_operation){VOXEL_HYPOT}, excess, NULL, excess->dtype),
        how);
}

static spim_node *marks_of(spim_build *build, spim_node *input, const double size[3])
{
    const int axes = (size[0] > 0) + (size[1] > 0) + (size[2] > 0);
    const double voxels = (double)spim_size_product(input->size),
                 given = spim_step_number(build->step, "threshold");
    const bool is_float = spim_dtype_is_float(input->dtype);
    /* The highest of n normal numbers is about the root of 2 ln n; photons have a longer tail. */
    marking self = {.least_noise = is_float ? FLT_MIN : 0.5,
                    .deviations = isnan(given) ? sqrt(2 * log(voxels)) + 1.5 : given};
    double sigma[3];
    int64_t near[3], window[3], reach[3];
    for (int axis = 0; axis < 3; axis++) {
        sigma[axis] = size[axis] / (2 * sqrt(axes));
        self.flank.at[axis] = size[axis] > 0 ? fmax(size[axis], 2) : 0;
        self.reach[axis] = (int64_t)ceil(self.flank.at[axis]);
        near[axis] = size[axis] > 0 ? 2 * spim_max(llround(size[axis] / 3), 1) + 1 : 1;
        window[axis] = size[axis] > 0
                           ? 2 * llround(fmax(size[axis], pow(NOISE_CELLS, 1.0 / axes) / 2)) + 1
                           : 1;
        reach[axis] = spim_max(window[axis] / 2 + 1,
                               self.reach[axis] + llround(4 * (1 + wider) * sigma[axis]) + 1);
    }
    self.white_gain = white_gain(sigma);
    spim_node *data = spim_node_cast(
        build, spim_node_extended(build, input, reach, (spim_border){BORDER_REFLECT}),
        SPIM_DTYPE_FLOAT32);
    self.response = response_of(build, data, input->padding, sigma, is_float);
    self.noise = noise_of(build, data, (averaging){NULL, window, is_float});
    self.highest = spim_node_extreme(
        build, self.response, spim_window_box(build, near, (spim_border){BORDER_REFLECT}, false),
        false, SPIM_GAPS_SKIPPED);
    const spim_node marks = {compute_marks, self.highest, self.noise, SPIM_DTYPE_UINT8,
                             .study = study_noise};
    return spim_node_sharing(build, data, reach,
                             spim_node_add(build, input, marks, &self, sizeof self));
}

spim_node *spim_find_spots(spim_build *build, spim_node *input)
{
    double size[3];
    spim_build_triple(build, input, "size", 0, size);
    if (fmax(fmax(size[0], size[1]), size[2]) < 1)
        spim_build_fail(build, "key 'size': a spot is at least 1 voxel wide along some axis");
    if (build->status) return input;
    spotting self = {marks_of(build, input, size)};
    self.peaks = spim_node_operate(build, (spim_operation){VOXEL_ABOVE, 1}, self.marks, NULL,
                                   SPIM_DTYPE_UINT8);
    self.bodies = spim_node_mask(build, self.marks);
    for (int axis = 0; axis < 3; axis++) self.sides[axis] = 1 / fmax(size[axis], 1);
    return spim_node_labelled(build, input, study_spots, &self, sizeof self);
}

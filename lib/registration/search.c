/* The normalised correlation of two binned volumes at every offset within reach, and its peaks. An
 * FFT gives the products, and summed-area tables the energies of what overlaps at each offset. */
#include <stdlib.h>

#include "compute/fft.h"
#include "registration/peaks.h"

enum { USUAL_POINTS = 1 << 18, MOST_POINTS = 1 << 20, FEWEST_BINS = 10 };

typedef struct {
    spim_binned bins;
    spim_box data;    /* the bins that the filter leaves */
    double *energies; /* of the bins before each corner */
} side;

typedef struct {
    const spim_overlap_part *part;
    side fixed, moving;
    spim_band band;
    spim_box lags;     /* a lag s lays the moving bin i on the fixed bin i + s */
    spim_vec expected; /* lag */
    int64_t points[3]; /* of the transform */
    float *products, *scores;
} search;

static void lay_out_axis(search *self, int axis, int64_t bin)
{
    const spim_overlap_part *part = self->part;
    const int64_t offset = part->offset[axis];
    side *const sides[] = {&self->fixed, &self->moving};
    for (int i = 0; i < 2; i++) {
        const spim_source *source = (i ? part->query->moving : part->query->fixed).source;
        const int64_t start = spim_max(part->around.start[axis] - i * offset, 0),
                      stop = spim_min(part->around.stop[axis] - i * offset,
                                      spim_source_box(source).stop[axis]);
        sides[i]->bins.start[axis] = start;
        sides[i]->bins.bin[axis] = bin;
        sides[i]->bins.size[axis] = (stop - start) / bin;
    }
    const int64_t fixed = self->fixed.bins.size[axis], moving = self->moving.bins.size[axis];
    const double reach = (double)part->reach[axis] / (double)bin,
                 lag = (double)(self->moving.bins.start[axis] + offset -
                                self->fixed.bins.start[axis]) /
                       (double)bin;
    const int64_t least = spim_max((int64_t)floor(lag - reach), 1 - moving),
                  most = spim_min((int64_t)ceil(lag + reach), fixed - 1);
    self->expected.at[axis] = lag;
    self->lags.start[axis] = least;
    self->lags.stop[axis] = most + 1;
    /* So long that no lag within reach wraps around. */
    self->points[axis] = spim_max(fixed - spim_min(least, 0), moving + spim_max(most, 0));
}

/* Bins grow along the axis where they are shortest, as long as the overlap keeps enough of them. */
static void lay_out(search *self)
{
    const spim_overlap_part *part = self->part;
    const spim_vec voxel = spim_source_sides(part->query->fixed.source);
    const int64_t *bin = self->fixed.bins.bin;
    int64_t across[3];
    for (int axis = 0; axis < 3; axis++)
        lay_out_axis(self, axis,
                     axis == 2 && part->is_projected ? spim_box_side(part->overlap, 2) : 1);
    for (int chosen = 0; chosen >= 0;) {
        const uint64_t points = spim_size_product(self->points);
        chosen = -1;
        for (int axis = 0; axis < 3; axis++) {
            across[axis] = spim_box_side(part->overlap, axis) / bin[axis];
            if (points > USUAL_POINTS && across[axis] / 2 >= FEWEST_BINS &&
                (chosen < 0 ||
                 (double)bin[axis] * voxel.at[axis] <= (double)bin[chosen] * voxel.at[chosen]))
                chosen = axis;
        }
        const int longest = spim_longest_axis(self->points);
        if (chosen < 0 && (points > MOST_POINTS || self->points[longest] > SPIM_FFT_LONGEST))
            chosen = longest;
        if (chosen >= 0) lay_out_axis(self, chosen, 2 * bin[chosen]);
    }
    self->band = spim_band_for(across, 1);
    for (int axis = 0; axis < 3; axis++) self->points[axis] = spim_fft_length(self->points[axis]);
}

/* Makes 0 of NaN, and tames the brightest, lest one speck decide. */
static void level(spim_binned *bins)
{
    for (int64_t i = 0, count = spim_binned_count(bins); i < count; i++) {
        const float value = bins->at[i];
        bins->at[i] = isnan(value) ? 0 : value / sqrtf(1 + value * value / 9);
    }
}

static int64_t corner_index(const side *self, int64_t x, int64_t y, int64_t z)
{
    return (z * (self->bins.size[1] + 1) + y) * (self->bins.size[0] + 1) + x;
}

static spim_status prepare(side *self, spim_stack stack, const spim_band *band, spim_error *err)
{
    const int64_t *size = self->bins.size;
    SPIM_TRY(spim_binned_read(&self->bins, stack, err));
    SPIM_TRY(spim_binned_filter(&self->bins, band, err));
    level(&self->bins);
    for (int axis = 0; axis < 3; axis++) {
        self->data.start[axis] = spim_band_reach(band, axis);
        self->data.stop[axis] = size[axis] - spim_band_reach(band, axis);
    }
    const int64_t row = corner_index(self, 0, 1, 0), plane = corner_index(self, 0, 0, 1);
    self->energies = calloc((size_t)(plane * (size[2] + 1)), sizeof *self->energies);
    if (!self->energies) return spim_fail_memory(err, "an overlap");
    const float *value = self->bins.at;
    for (int64_t z = 1; z <= size[2]; z++)
        for (int64_t y = 1; y <= size[1]; y++) {
            double *at = self->energies + corner_index(self, 1, y, z), sum = 0;
            for (int64_t x = 0; x < size[0]; x++, value++) {
                sum += (double)*value * *value;
                at[x] = sum + at[x - row] + at[x - plane] - at[x - row - plane];
            }
        }
    return SPIM_OK;
}

/* With a little more, which keeps the transform's rounding from counting where all is even. */
static double energy_in(const side *self, spim_box box)
{
    const double *at =
        self->energies + corner_index(self, box.start[0], box.start[1], box.start[2]);
    const int64_t x = spim_box_side(box, 0), y = corner_index(self, 0, spim_box_side(box, 1), 0),
                  z = corner_index(self, 0, 0, spim_box_side(box, 2));
    return at[x + y + z] - at[y + z] - at[x + z] - at[x + y] + at[x] + at[y] + at[z] - at[0] +
           1e-5 * (double)spim_binned_count(&self->bins);
}

static void embed(const search *self, const spim_binned *bins, float *points)
{
    for (int64_t z = 0; z < bins->size[2]; z++)
        for (int64_t y = 0; y < bins->size[1]; y++)
            memcpy(points + (z * self->points[1] + y) * self->points[0],
                   bins->at + spim_binned_index(bins, 0, y, z),
                   (size_t)bins->size[0] * sizeof *points);
}

static spim_status correlate(search *self, spim_error *err)
{
    const size_t count = spim_size_product(self->points);
    float *both = calloc(2 * count, sizeof *both);
    self->products = malloc(count * sizeof *self->products);
    spim_status status = both && self->products ? SPIM_OK : spim_fail_memory(err, "a correlation");
    if (!status) {
        embed(self, &self->fixed.bins, both);
        embed(self, &self->moving.bins, both + count);
        status = spim_fft_correlate(self->part->query->device, self->points, both, both + count, 0,
                                    self->products, err);
    }
    free(both);
    return status;
}

/* In the fixed bins. */
static spim_box shared_at(const search *self, const int64_t lag[3])
{
    return spim_box_meet(self->fixed.data, spim_box_moved(self->moving.data, lag));
}

static double correlation_at(const search *self, const int64_t lag[3], spim_box shared)
{
    int64_t index = 0;
    for (int axis = 2; axis >= 0; axis--)
        index = index * self->points[axis] + lag[axis] + (lag[axis] < 0) * self->points[axis];
    const double product = self->products[index];
    if (product <= 0 || spim_box_is_empty(shared)) return 0;
    const spim_box own = spim_box_moved(shared, (const int64_t[]){-lag[0], -lag[1], -lag[2]});
    return product / sqrt(energy_in(&self->fixed, shared) * energy_in(&self->moving, own));
}

/* The more bins overlap, the less a correlation is chance. And stages are mostly nearly right. */
static float score_at(const search *self, const int64_t lag[3])
{
    const spim_box shared = shared_at(self, lag);
    const double correlation = fmin(correlation_at(self, lag, shared), 0.97);
    if (correlation <= 0) return 0;
    double distance = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double way = ((double)lag[axis] - self->expected.at[axis]) *
                           (double)self->fixed.bins.bin[axis] /
                           (double)spim_max(self->part->reach[axis], 1);
        distance += way * way;
    }
    return (float)(correlation *
                   sqrt((double)spim_box_voxels(shared) / (1 - correlation * correlation)) /
                   (1 + distance / 2));
}

static float *score_of(const search *self, int64_t x, int64_t y, int64_t z)
{
    const spim_box lags = self->lags;
    return self->scores +
           ((z - lags.start[2]) * spim_box_side(lags, 1) + y - lags.start[1]) *
               spim_box_side(lags, 0) +
           x - lags.start[0];
}

static bool is_peak(const search *self, const int64_t lag[3])
{
    const spim_box near =
        spim_box_meet(self->lags, spim_box_moved((spim_box){{-1, -1, -1}, {2, 2, 2}}, lag));
    const float own = *score_of(self, lag[0], lag[1], lag[2]);
    for (int64_t z = near.start[2]; z < near.stop[2]; z++)
        for (int64_t y = near.start[1]; y < near.stop[1]; y++)
            for (int64_t x = near.start[0]; x < near.stop[0]; x++)
                if (*score_of(self, x, y, z) > own) return false;
    return true;
}

/* The products of the two in the bins of a box that have one index along an axis. */
static double product_of_slice(const search *self, const int64_t lag[3], spim_box box, int axis,
                               int64_t index)
{
    const spim_binned *fixed = &self->fixed.bins, *moving = &self->moving.bins;
    double sum = 0;
    box.start[axis] = index;
    box.stop[axis] = index + 1;
    for (int64_t z = box.start[2]; z < box.stop[2]; z++)
        for (int64_t y = box.start[1]; y < box.stop[1]; y++)
            for (int64_t x = box.start[0]; x < box.stop[0]; x++)
                sum += fixed->at[spim_binned_index(fixed, x, y, z)] *
                       moving->at[spim_binned_index(moving, x - lag[0], y - lag[1], z - lag[2])];
    return sum;
}

/* Halves the overlap down to a patch, and each time keeps the half that matches most. */
static void find_focus(const search *self, const int64_t lag[3], int64_t focus[3])
{
    const spim_binned *fixed = &self->fixed.bins;
    spim_box box = shared_at(self, lag);
    for (;;) {
        int64_t sides[3];
        for (int axis = 0; axis < 3; axis++) {
            sides[axis] = spim_box_side(box, axis) * fixed->bin[axis];
            focus[axis] = fixed->start[axis] + box.start[axis] * fixed->bin[axis] + sides[axis] / 2;
        }
        if (self->part->is_projected) sides[2] = 1;
        const int axis = spim_longest_axis(sides);
        const int64_t half = spim_box_side(box, axis) / 2, stop = box.stop[axis];
        if (spim_size_product(sides) <= SPIM_PATCH_VOXELS || !half) return;
        double gain = 0, most = 0;
        for (int64_t i = box.start[axis]; i + half < stop; i++) {
            gain += product_of_slice(self, lag, box, axis, i + half) -
                    product_of_slice(self, lag, box, axis, i);
            if (gain > most) box.start[axis] = i + 1;
            most = fmax(most, gain);
        }
        box.stop[axis] = box.start[axis] + half;
    }
}

static spim_peak peak_at(const search *self, const int64_t lag[3])
{
    const spim_binned *fixed = &self->fixed.bins;
    spim_peak peak = {.correlation = correlation_at(self, lag, shared_at(self, lag)),
                      .score = *score_of(self, lag[0], lag[1], lag[2])};
    for (int axis = 0; axis < 3; axis++) {
        peak.bin[axis] = fixed->bin[axis];
        peak.offset.at[axis] = (double)(fixed->start[axis] + lag[axis] * fixed->bin[axis] -
                                        self->moving.bins.start[axis]);
    }
    find_focus(self, lag, peak.focus);
    return peak;
}

static bool next_lag(spim_box lags, int64_t lag[3])
{
    for (int axis = 0; axis < 3; axis++) {
        if (++lag[axis] < lags.stop[axis]) return true;
        lag[axis] = lags.start[axis];
    }
    return false;
}

static int find_peaks(const search *self, spim_peak *peaks)
{
    struct {
        float score;
        int64_t lag[3];
    } best[SPIM_MOST_PEAKS + 1] = {{0}};
    int64_t lag[3];
    memcpy(lag, self->lags.start, sizeof lag);
    float *score = self->scores;
    do *score++ = score_at(self, lag);
    while (next_lag(self->lags, lag));
    score = self->scores;
    do {
        const float own = *score++;
        if (own <= best[SPIM_MOST_PEAKS - 1].score || !is_peak(self, lag)) continue;
        int place = SPIM_MOST_PEAKS;
        for (; place && best[place - 1].score < own; place--) best[place] = best[place - 1];
        best[place].score = own;
        memcpy(best[place].lag, lag, sizeof lag);
    } while (next_lag(self->lags, lag));
    int count = 0;
    for (; count < SPIM_MOST_PEAKS && best[count].score > best->score / 6; count++)
        peaks[count] = peak_at(self, best[count].lag);
    return count;
}

spim_status spim_peaks_search(const spim_overlap_part *part, spim_peak peaks[SPIM_MOST_PEAKS],
                              int *count, spim_error *err)
{
    search self = {part};
    *count = 0;
    lay_out(&self);
    if (!spim_binned_count(&self.fixed.bins) || !spim_binned_count(&self.moving.bins) ||
        spim_box_is_empty(self.lags))
        return SPIM_OK;
    self.scores = malloc(spim_box_voxels(self.lags) * sizeof *self.scores);
    spim_status status = self.scores ? SPIM_OK : spim_fail_memory(err, "a correlation");
    if (!status) status = prepare(&self.fixed, part->query->fixed, &self.band, err);
    if (!status) status = prepare(&self.moving, part->query->moving, &self.band, err);
    if (!status) status = correlate(&self, err);
    if (!status) *count = find_peaks(&self, peaks);
    void *memory[] = {self.fixed.bins.at,   self.fixed.energies, self.moving.bins.at,
                      self.moving.energies, self.products,       self.scores};
    for (int i = 0; i < SPIM_COUNT(memory); i++) free(memory[i]);
    return status;
}

/* A PSF from an image of beads. Each is centred and scaled, and the middle half of their values is
 * averaged at each voxel, which drops a neighbour that only some of them have. */
#include <stdlib.h>

#include "filter/psf/psf.h"
#include "math/percentile.h"
#include "math/sorting.h"
#include "source/boxes.h"

enum { MOST_PEAKS = 4096, MOST_BEADS = 64, LARGEST_RADIUS = 64, SIGNIFICANT = 10 };

typedef struct {
    int64_t voxel[3], radius[3]; /* the box with that radius has nothing half as bright on it */
    double height;
    spim_vec centre;
} bead;

typedef struct {
    const spim_psf *image;
    double background, noise, peak;
    int count;
    bead beads[MOST_PEAKS];
} survey;

static void measure_background(const spim_psf *image, double *median, double *noise, double *peak)
{
    double levels[] = {15.87, 50, 84.13, 100};
    spim_percentiles(image->values, (size_t)spim_psf_count(image), levels, SPIM_COUNT(levels));
    *median = levels[1];
    *noise = (levels[2] - levels[0]) / 2;
    *peak = levels[3] - levels[1];
}

bool spim_psf_has_pedestal(const spim_psf *image)
{
    const int64_t count = spim_psf_count(image);
    double median, noise, peak, sum = 0;
    measure_background(image, &median, &noise, &peak);
    for (int64_t i = 0; i < count; i++) sum += fmax(image->values[i], 0);
    return count >= 400 && peak > SIGNIFICANT * noise && median > 4 * noise &&
           2 * median * (double)count > sum;
}

typedef struct {
    double most, sum;
    spim_vec moment;
} tally;

/* Of what lies more than `floor` above the background, in the part of a box within the image. */
static tally tally_of(const survey *self, spim_box box, double floor)
{
    const int64_t *size = self->image->size;
    box = spim_box_meet(box, (spim_box){.stop = {size[0], size[1], size[2]}});
    tally found = {0};
    for (int64_t z = box.start[2]; z < box.stop[2]; z++)
        for (int64_t y = box.start[1]; y < box.stop[1]; y++)
            for (int64_t x = box.start[0]; x < box.stop[0]; x++) {
                const double value = fmax(self->image->values[(z * size[1] + y) * size[0] + x] -
                                              self->background - floor,
                                          0);
                found.most = fmax(found.most, value);
                found.sum += value;
                found.moment = spim_vec_move(found.moment, value,
                                             (spim_vec){{(double)x, (double)y, (double)z}});
            }
    return found;
}

static spim_box box_around(const int64_t voxel[3], const int64_t radius[3])
{
    spim_box box;
    for (int axis = 0; axis < 3; axis++) {
        box.start[axis] = voxel[axis] - radius[axis];
        box.stop[axis] = voxel[axis] + radius[axis] + 1;
    }
    return box;
}

/* False for what outgrows any bead, or reaches something brighter or a face of the image. */
static bool outline(const survey *self, bead *one)
{
    for (int axis = 0, settled = 0; settled < 3; axis = (axis + 1) % 3) {
        spim_box low = box_around(one->voxel, one->radius), high = low;
        if (one->radius[axis] > LARGEST_RADIUS || low.start[axis] < 0 ||
            low.stop[axis] > self->image->size[axis])
            return false;
        low.stop[axis] = low.start[axis] + 1;
        high.start[axis] = high.stop[axis] - 1;
        const double most = fmax(tally_of(self, low, 0).most, tally_of(self, high, 0).most);
        if (most > one->height) return false;
        const bool grows = self->image->size[axis] > 1 && most > one->height / 2;
        one->radius[axis] += grows;
        settled = grows ? 0 : settled + 1;
    }
    const tally core = tally_of(self, box_around(one->voxel, one->radius), one->height / 3);
    one->centre = spim_vec_scale(core.moment, 1 / core.sum);
    return true;
}

/* Of a flat top, only a corner counts. A camera's hot pixel has no light beside it. */
static bool is_peak(const survey *self, const bead *one)
{
    const spim_box near = box_around(one->voxel, (int64_t[]){1, 1, 1});
    for (int axis = 0; axis < 3; axis++) {
        spim_box before = near;
        before.stop[axis] = one->voxel[axis];
        for (int later = axis + 1; later < 3; later++)
            before.stop[later] = (before.start[later] = one->voxel[later]) + 1;
        if (tally_of(self, before, 0).most >= one->height) return false;
    }
    if (tally_of(self, near, 0).most > one->height) return false;
    const double beside = tally_of(self, box_around(one->voxel, (int64_t[]){1, 1, 0}), 0).sum;
    return beside - one->height > one->height / 4 + 8 * self->noise;
}

static void find_beads(survey *self)
{
    const int64_t *size = self->image->size;
    for (int64_t i = 0; i < spim_psf_count(self->image) && self->count < MOST_PEAKS; i++) {
        const double height = self->image->values[i] - self->background;
        if (!(height > fmax(SIGNIFICANT * self->noise, self->peak / 100))) continue;
        bead one = {{i % size[0], i / size[0] % size[1], i / size[0] / size[1]}, .height = height};
        if (is_peak(self, &one) && outline(self, &one)) self->beads[self->count++] = one;
    }
}

static int brighter_first(const void *a, const void *b)
{
    const double first = ((const bead *)a)->height, second = ((const bead *)b)->height;
    return (first < second) - (first > second);
}

/* Drops side lobes, the further peaks of a flat top, and what is far dimmer than the rest. */
static void drop_lobes(survey *self)
{
    qsort(self->beads, (size_t)self->count, sizeof(bead), brighter_first);
    int kept = 0;
    for (int i = 0; i < self->count; i++) {
        const bead *one = &self->beads[i];
        bool is_lobe = kept && one->height < self->beads[kept / 2].height / 4;
        for (const bead *other = self->beads; other < self->beads + kept; other++) {
            bool is_near = true;
            for (int axis = 0; axis < 3; axis++)
                is_near &= llabs(one->voxel[axis] - other->voxel[axis]) <= 4 * other->radius[axis];
            is_lobe |= is_near;
        }
        if (!is_lobe) self->beads[kept++] = *one;
    }
    self->count = kept;
}

/* Keeps those of the usual size, unlike clumps, and gives that size. */
static void keep_usual(survey *self, int64_t radius[3])
{
    for (int axis = 0; axis < 3; axis++) {
        float radii[MOST_PEAKS];
        for (int i = 0; i < self->count; i++) radii[i] = (float)self->beads[i].radius[axis];
        radius[axis] = (int64_t)ceil(spim_percentile(radii, (size_t)self->count, 50));
        int kept = 0;
        for (int i = 0; i < self->count; i++)
            if (4 * (self->beads[i].radius[axis] - 1) <= 5 * radius[axis])
                self->beads[kept++] = self->beads[i];
        self->count = kept;
    }
    self->count = (int)spim_min(self->count, MOST_BEADS);
}

/* Counts the beads that have that voxel well within the image. */
static float middle_mean(const survey *self, spim_vec offset)
{
    float values[MOST_BEADS], sum = 0;
    int count = 0;
    for (const bead *one = self->beads; one < self->beads + self->count; one++) {
        const spim_vec place = spim_vec_move(one->centre, 1, offset);
        bool is_inside = true;
        for (int axis = 0; axis < 3; axis++)
            is_inside &=
                self->image->size[axis] == 1 ||
                (place.at[axis] >= 1 && place.at[axis] + 2 <= (double)self->image->size[axis]);
        const double value = (spim_psf_at(self->image, place) - self->background) / one->height;
        if (is_inside && !isnan(value)) values[count++] = (float)value;
    }
    spim_sort_floats(values, (size_t)count);
    const int dropped = (count + 1) / 4;
    for (int i = dropped; i < count - dropped; i++) sum += values[i];
    return count ? sum / (float)(count - 2 * dropped) : 0;
}

/* Clipping noise at 0 would leave a haze, so a voxel stays only where its neighbourhood has light.
 */
static spim_status average(const survey *self, const int64_t radius[3], spim_psf *psf,
                           spim_error *err)
{
    const int64_t size[] = {8 * radius[0] + 1, 8 * radius[1] + 1, 8 * radius[2] + 1};
    spim_psf noisy;
    SPIM_TRY(spim_psf_create(size, &noisy, err));
    for (int64_t i = 0; i < spim_psf_count(&noisy); i++)
        noisy.values[i] = middle_mean(self, spim_psf_offset(&noisy, i));
    const double noise = self->noise / self->beads[self->count / 2].height / sqrt(self->count);
    const spim_status status = spim_psf_create(size, psf, err);
    const int64_t steps[] = {0, 1, size[0], size[0] * size[1]}, count = spim_psf_count(&noisy);
    for (int64_t i = 0; i < count && !status; i++) {
        double around = 0;
        for (int j = -3; j <= 3; j++) {
            const int64_t other = i + (j < 0 ? -steps[-j] : steps[j]);
            around += other >= 0 && other < count ? noisy.values[other] : 0;
        }
        psf->values[i] = around > 3 * sqrt(7) * noise ? fmaxf(noisy.values[i], 0) : 0;
    }
    free(noisy.values);
    return status ? status : spim_psf_finish(psf, 1e-4, err);
}

spim_status spim_psf_of_beads(const spim_psf *image, spim_psf *psf, int *count, spim_error *err)
{
    survey *self = calloc(1, sizeof *self);
    if (!self) return spim_fail_memory(err, "the beads");
    self->image = image;
    measure_background(image, &self->background, &self->noise, &self->peak);
    find_beads(self);
    drop_lobes(self);
    int64_t radius[3];
    if (self->count) keep_usual(self, radius);
    *count = self->count;
    const spim_status status =
        self->count ? average(self, radius, psf, err)
                    : spim_fail(err, SPIM_ERR_ARGUMENT,
                                "it shows no bead: a small spot, clear of the faces, that is %d "
                                "times the noise above the background",
                                SIGNIFICANT);
    free(self);
    return status;
}

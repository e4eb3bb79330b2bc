/* Voronoi-Otsu labelling. A blur that the step leaves open is chosen for each volume, from a ladder
 * of blurs that are round in the specimen. */
#include "filter/padding.h"
#include "filter/segmenting.h"
#include "filter/statistics.h"
#include "filter/window.h"

/* The rungs' sigmas are 0.5, 0.71, 1 ... 64 of the finest voxel side. Noise may take the outline up
 * to 8, and the objects' size up to 1.4. */
enum { RUNGS = 15, OUTLINE_RUNGS = 9, SMOOTH_OUTLINE = 3, CORNERS_TOUCH = 3 };

typedef struct {
    double sigma;      /* along the finest axis, in voxels */
    double noise_gain; /* the share of white noise that is left */
    spim_node *node;
} blur;

typedef struct {
    double sides[3], finest_side;
    spim_node *input, *roughness;
    int outline_count, spot_count; /* 1 if the step gives that sigma */
    blur outlines[OUTLINE_RUNGS], spots[RUNGS];
    spim_node *thresholds[OUTLINE_RUNGS], *masks[OUTLINE_RUNGS], *seeds[OUTLINE_RUNGS][RUNGS];
} ladder;

/* The standard deviation of white noise, from percentiles that edges hardly move. */
static double noise_of(spim_run *run, const ladder *self)
{
    const double spread_of_a_normal = 2.563, gain = sqrt(6) / 3;
    double ends[2];
    spim_percentiles_of(run, self->roughness, (const double[]){10, 90}, ends);
    return (ends[1] - ends[0]) / spread_of_a_normal / gain;
}

/* Finds the objects with the least blur that puts the threshold well clear of the noise. */
static int outline_above_noise(spim_run *run, const ladder *self, spim_runs *objects)
{
    const double noise = self->outline_count > 1 ? noise_of(run, self) : 0, clearance = 5;
    int rung = 0;
    for (; rung + 1 < self->outline_count; rung++) {
        const spim_facts *otsu = spim_run_study(run, self->thresholds[rung]);
        if (!otsu || !(otsu->numbers[0] - otsu->numbers[1] <
                       clearance * noise * self->outlines[rung].noise_gain))
            break;
    }
    spim_find_objects(run, self->masks[rung], CORNERS_TOUCH, objects);
    return rung;
}

/* In the finest voxel side. A voxel of a ball lies on a chord of 1.5 radii on average. */
static double typical_radius(const ladder *self, const spim_runs *objects)
{
    double voxels = 0, chords = 0;
    for (int64_t i = 0; i < objects->count; i++) {
        const double length = objects->items[i].stop - objects->items[i].start;
        voxels += length;
        chords += length * length;
    }
    return chords / fmax(voxels, 1) / 1.5 * self->sides[0] / self->finest_side;
}

/* More blur first takes away the maxima of noise and texture, and later joins objects. Between the
 * two their number holds still, and that is where the seeds are taken. */
static int steadiest_seeds(spim_run *run, const ladder *self, int outline, double radius,
                           spim_runs *seeds)
{
    int rung = 0;
    while (rung + 1 < self->spot_count && self->spots[rung].sigma < self->outlines[outline].sigma)
        rung++;
    int best = rung;
    spim_find_objects(run, self->seeds[outline][rung], CORNERS_TOUCH, seeds);
    double least_fall = INFINITY, count = seeds->objects;
    while (rung + 1 < self->spot_count && self->spots[rung].sigma <= 0.45 * radius &&
           !run->status) {
        spim_runs next = {0};
        spim_find_objects(run, self->seeds[outline][++rung], CORNERS_TOUCH, &next);
        /* Small numbers agree by chance. */
        const double fall = next.objects ? (count + 0.5) / next.objects : INFINITY;
        count = next.objects;
        spim_runs_clear(fall < least_fall ? seeds : &next);
        if (!(fall < least_fall)) continue;
        *seeds = next;
        least_fall = fall;
        best = rung;
        if (fall < 1.03) break;
    }
    return best;
}

/* Large objects raise the outline's sigma to a sixth of their radius. The seeds' goes up to about
 * half of it. */
static void study_cells(spim_run *run, const spim_node *node, spim_facts *facts)
{
    const ladder *self = node->state;
    if (self->outline_count + self->spot_count > 2) spim_run_keep(run, self->input);
    const int least = outline_above_noise(run, self, &facts->runs);
    const double radius = typical_radius(self, &facts->runs);
    int outline = least;
    while (outline < spim_min(SMOOTH_OUTLINE, self->outline_count - 1) &&
           6 * self->outlines[outline + 1].sigma <= radius)
        outline++;
    if (outline != least) {
        spim_runs_clear(&facts->runs);
        spim_find_objects(run, self->masks[outline], CORNERS_TOUCH, &facts->runs);
    }
    spim_runs seeds = {0};
    const int spot = steadiest_seeds(run, self, outline, radius, &seeds);
    /* A blur that suits most objects may leave a small one without a maximum of its own. */
    SPIM_RUN_TRY(run, spim_runs_divide(&facts->runs, &seeds, self->sides, self->spot_count > 1,
                                       run->progress, &run->error));
    spim_runs_clear(&seeds);
    if (!run->status)
        spim_log(&run->device->logger, SPIM_LOG_DEBUG,
                 "%s: channel %d at time %d takes outline-sigma %.3g and spot-sigma %.3g along its "
                 "finest axis",
                 node->title, (int)run->channel, (int)run->time, self->outlines[outline].sigma,
                 self->spots[spot].sigma);
}

static blur blurred(spim_build *build, const ladder *self, const double sigma[3])
{
    spim_node *node = spim_node_gaussian(build, self->input, sigma, (spim_border){BORDER_REFLECT});
    blur result = {.noise_gain = 1,
                   .node = spim_node_blanked(build, node, self->input->padding, 0)};
    for (int axis = 0; axis < 3; axis++) {
        result.sigma = fmax(result.sigma, sigma[axis]);
        result.noise_gain /= sqrt(fmax(2 * sqrt(SPIM_PI) * sigma[axis], 1));
    }
    return result;
}

static void build_blurs(spim_build *build, ladder *self)
{
    double sigma[3];
    for (int rung = 0; rung < RUNGS; rung++) {
        for (int axis = 0; axis < 3; axis++)
            sigma[axis] = self->input->size[axis] > 1
                              ? exp2(0.5 * rung - 1) * self->finest_side / self->sides[axis]
                              : 0;
        self->spots[rung] = blurred(build, self, sigma);
    }
    memcpy(self->outlines, self->spots, sizeof self->outlines);
    self->outline_count = spim_step_has(build->step, "outline-sigma") ? 1 : OUTLINE_RUNGS;
    self->spot_count = spim_step_has(build->step, "spot-sigma") ? 1 : RUNGS;
    spim_build_triple(build, self->input, "outline-sigma", 0, sigma);
    if (self->outline_count == 1) self->outlines[0] = blurred(build, self, sigma);
    spim_build_triple(build, self->input, "spot-sigma", 0, sigma);
    if (self->spot_count == 1) self->spots[0] = blurred(build, self, sigma);
}

static spim_node *operated(spim_build *build, spim_operation operation, spim_node *a, spim_node *b)
{
    return spim_node_operate(build, operation, a, b, SPIM_DTYPE_UINT8);
}

static spim_node *peaks_of(spim_build *build, spim_node *input)
{
    const spim_window around =
        spim_window_box(build, (const int64_t[]){3, 3, 3}, (spim_border){BORDER_REFLECT}, false);
    spim_node *highest = spim_node_extreme(build, input, around, false, SPIM_GAPS_SPREAD);
    return spim_node_sharing(build, input, around.before,
                             operated(build, (spim_operation){VOXEL_EQUAL}, highest, input));
}

spim_node *spim_voronoi_otsu(spim_build *build, spim_node *input)
{
    ladder self = {.finest_side = spim_finest_side(build, input),
                   .input = spim_node_computable(build, input)};
    memcpy(self.sides, build->sides, sizeof self.sides);
    const spim_window row =
        spim_window_box(build, (const int64_t[]){3, 1, 1}, (spim_border){BORDER_REFLECT}, false);
    self.roughness = spim_node_blanked(
        build, spim_node_moment(build, self.input, row, MOMENT_EXCESS), input->padding, 0);
    build_blurs(build, &self);

    spim_node *peaks[RUNGS] = {0};
    for (int spot = 0; spot < self.spot_count; spot++)
        peaks[spot] = peaks_of(build, self.spots[spot].node);
    for (int i = 0; i < self.outline_count; i++) {
        self.thresholds[i] = spim_node_otsu(build, self.outlines[i].node);
        self.masks[i] = spim_node_blanked(build, self.thresholds[i], input->padding, 0);
        spim_node *outside =
            operated(build, (spim_operation){VOXEL_DIFFERENT, 1}, self.masks[i], NULL);
        /* The difference saturates at 0, and so leaves the peaks in the mask. */
        for (int spot = 0; spot < self.spot_count; spot++)
            self.seeds[i][spot] =
                operated(build, (spim_operation){VOXEL_MIX, 1, -1}, peaks[spot], outside);
    }
    return spim_node_labelled(build, input, study_cells, &self, sizeof self);
}

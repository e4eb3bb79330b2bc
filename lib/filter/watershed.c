/* Splitting objects at their waists. Each voxel climbs the distance to the background, and those
 * that reach one peak are a basin. Basins are then joined wherever the saddle between them is
 * shallow.
 *
 * The volume is gone through twice, in batches that depend on nothing but its size: for the basins,
 * and for the saddles. A path that leaves its batch ends in a *portal*, which joins the basin that
 * a later batch finds there. */
#include <float.h>
#include <stdlib.h>

#include "base/growing.h"
#include "filter/segmenting.h"
#include "filter/window.h"
#include "os/thread.h"
#include "source/tiling.h"

enum { BATCH_VOXELS = 1 << 23, BATCH_DEPTH = 128, BAND_ROWS = 64, RECENT_SADDLES = 256 };
/* A voxel's way is one of the 27 voxels around it, in the order of memory, or one of the last two.
 */
enum { PEAK = 13, AROUND = 27, BEYOND = AROUND, KNOWN };

/* The sigma of a blur, in the finest side, that takes a ragged outline's ripples off the heights.
 */
static const double smoothing = 0.7;

typedef struct {
    spim_node *objects;
    spim_node *heights[2]; /* of a mask, and of labels; in the finest voxel side */
    double sides[3];       /* likewise */
    double depth;
} splitting;

typedef struct {
    uint32_t parent; /* a basin that it has joined, or itself */
    uint32_t object;
    float height; /* of its peak; -1 for a portal that has joined none yet */
    uint32_t row;
    int32_t x;
} basin;

typedef struct {
    uint32_t basins[2];
    float height;
} saddle;

typedef struct {
    const splitting *step;
    spim_runs *runs; /* their labels are the basins, of which 0 is none */
    int64_t settled; /* how many there were when the portals were last looked at */
    basin *basins;
    saddle *saddles;
    int64_t basin_count, basin_capacity, saddle_count, saddle_capacity;
    spim_lock saddle_lock;

    /* The batch. Its arrays cover `frame`, which is two voxels wider all round. */
    spim_box box, frame;
    spim_tiling bands;
    const spim_runs *painted; /* the objects, and the second time the basins */
    float *heights;
    uint32_t *labels; /* those painted; the basin where the way is KNOWN */
    uint8_t *ways;
    int64_t offsets[AROUND];
    float closeness[AROUND];
} flood;

static int64_t index_of(const flood *self, int64_t x, int64_t y, int64_t z)
{
    const spim_box frame = self->frame;
    return ((z - frame.start[2]) * spim_box_side(frame, 1) + y - frame.start[1]) *
               spim_box_side(frame, 0) +
           x - frame.start[0];
}

/* A ridge mostly runs between the voxels' centres, and is as much higher as its flanks differ. */
static float crest_at(const flood *self, int64_t i)
{
    const float *height = self->heights + i;
    float rise = 0;
    for (int way = 1; way <= 9; way *= 3) {
        const float a = height[self->offsets[PEAK - way]], b = height[self->offsets[PEAK + way]];
        if (a <= *height && b <= *height) rise = fmaxf(rise, fabsf(a - b) / 2);
    }
    return *height + rise;
}

static uint32_t root_of(basin *basins, uint32_t index)
{
    while (basins[index].parent != index)
        index = basins[index].parent = basins[basins[index].parent].parent;
    return index;
}

/* The steepest way up within the object. On a level, it goes to an earlier voxel, so no path can
 * come round. */
static spim_status find_ways(void *user, int64_t band, void *scratch, spim_error *err)
{
    (void)scratch, (void)err;
    const flood *self = user;
    for (spim_runs_cursor at = {self->painted, spim_tiling_at(&self->bands, band)};
         spim_runs_next(&at);)
        for (int64_t i = index_of(self, at.start, at.y, at.z), end = i + at.stop - at.start;
             i < end; i++) {
            /* Without any background, all heights are infinite. */
            const float own = self->heights[i] < FLT_MAX ? self->heights[i] : FLT_MAX;
            float steepest = -1;
            int way = PEAK;
            for (int n = 0; n < AROUND; n++) {
                const int64_t next = i + self->offsets[n];
                const float slope = (self->heights[next] - own) * self->closeness[n];
                const bool is_way =
                    (self->labels[next] == at.run->label) & (slope >= 0) & (slope > steepest);
                way = is_way ? n : way;
                steepest = is_way ? slope : steepest;
            }
            self->ways[i] = (uint8_t)way;
        }
    return SPIM_OK;
}

static spim_status begin_basin(flood *self, int64_t i, spim_error *err)
{
    if (self->basin_count >= UINT32_MAX) return spim_fail_memory(err, "the objects' parts");
    SPIM_TRY(SPIM_RESERVE(self->basins, self->basin_capacity, self->basin_count, err));
    const int64_t width = spim_box_side(self->frame, 0), height = spim_box_side(self->frame, 1),
                  *start = self->frame.start, y = start[1] + i / width % height,
                  z = start[2] + i / width / height;
    const uint32_t number = (uint32_t)self->basin_count++;
    self->basins[number] =
        (basin){number, self->labels[i], self->ways[i] == PEAK ? crest_at(self, i) : -1,
                (uint32_t)(y + z * self->runs->size[1]), (int32_t)(start[0] + i % width)};
    self->labels[i] = number;
    self->ways[i] = KNOWN;
    return SPIM_OK;
}

/* Afterwards the basin is known of all voxels on the path. */
static spim_status climb(flood *self, int64_t i, spim_error *err)
{
    uint8_t *ways = self->ways;
    int64_t end = i;
    while (ways[end] < AROUND && ways[end] != PEAK) end += self->offsets[ways[end]];
    if (ways[end] != KNOWN) SPIM_TRY(begin_basin(self, end, err));
    for (int64_t next; i != end; i = next) {
        next = i + self->offsets[ways[i]];
        self->labels[i] = self->labels[end];
        ways[i] = KNOWN;
    }
    return SPIM_OK;
}

static void label_by_roots(flood *self)
{
    spim_runs *runs = self->runs;
    for (int64_t i = 0; i < runs->count; i++)
        runs->items[i].label = root_of(self->basins, runs->items[i].label);
    spim_runs_complete(runs);
}

/* Joins portals to the basins that are known by now, which makes long runs of many short ones. */
static void settle(flood *self)
{
    spim_runs *runs = self->runs;
    spim_runs_complete(runs);
    for (basin *one = self->basins + 1; one < self->basins + self->basin_count; one++) {
        const int64_t i = one->height < 0 ? spim_runs_find(runs, one->row, one->x) : runs->count;
        if (i < runs->count && runs->items[i].row == one->row && runs->items[i].start <= one->x)
            *one = (basin){runs->items[i].label};
    }
    label_by_roots(self);
    self->settled = runs->count;
}

static spim_status find_basins(flood *self, spim_progress progress, spim_error *err)
{
    memset(self->ways, BEYOND, spim_box_voxels(self->frame));
    SPIM_TRY(spim_loop_run(&(spim_loop){self->bands.count, 0, find_ways, self}, progress, err));
    for (spim_runs_cursor at = {self->painted, self->box}; spim_runs_next(&at);) {
        const int64_t row = index_of(self, 0, at.y, at.z);
        for (int64_t x = at.start; x < at.stop; x++) SPIM_TRY(climb(self, row + x, err));
        for (int64_t start = at.start, stop = start + 1; start < at.stop; start = stop++) {
            const uint32_t label = self->labels[row + start];
            while (stop < at.stop && self->labels[row + stop] == label) stop++;
            SPIM_TRY(spim_runs_add(
                self->runs, (spim_voxel_run){at.run->row, (int32_t)start, (int32_t)stop, label},
                err));
        }
    }
    if (self->runs->count > 2 * self->settled + BATCH_VOXELS) settle(self);
    return SPIM_OK;
}

static spim_status keep_saddle(flood *self, saddle found, spim_error *err)
{
    if (!found.basins[0]) return SPIM_OK;
    spim_lock_take(&self->saddle_lock);
    const spim_status status =
        SPIM_RESERVE(self->saddles, self->saddle_capacity, self->saddle_count, err);
    if (!status) self->saddles[self->saddle_count++] = found;
    spim_lock_give(&self->saddle_lock);
    return status;
}

/* Two basins meet at many voxels, and of those that come in a row only the highest is kept. */
static spim_status note_saddle(flood *self, saddle *recent, int64_t i, int64_t j, spim_error *err)
{
    const uint32_t a = self->labels[i], b = self->labels[j];
    if (self->basins[a].object != self->basins[b].object) return SPIM_OK;
    const saddle found = {{a < b ? a : b, a < b ? b : a},
                          fminf(crest_at(self, i), crest_at(self, j))};
    saddle *place = &recent[(found.basins[0] * 31 + found.basins[1]) % RECENT_SADDLES];
    const bool is_known = memcmp(place->basins, found.basins, sizeof found.basins) == 0;
    if (!is_known) SPIM_TRY(keep_saddle(self, *place, err));
    if (!is_known || found.height > place->height) *place = found;
    return SPIM_OK;
}

static spim_status find_saddles_in_band(void *user, int64_t band, void *scratch, spim_error *err)
{
    flood *self = user;
    saddle *recent = memset(scratch, 0, RECENT_SADDLES * sizeof *recent);
    for (spim_runs_cursor at = {self->painted, spim_tiling_at(&self->bands, band)};
         spim_runs_next(&at);)
        for (int64_t i = index_of(self, at.start, at.y, at.z), end = i + at.stop - at.start;
             i < end; i++)
            for (int n = 0; n < PEAK; n++) {
                const uint32_t other = self->labels[i + self->offsets[n]];
                if ((other != at.run->label) & (other != 0))
                    SPIM_TRY(note_saddle(self, recent, i, i + self->offsets[n], err));
            }
    for (int i = 0; i < RECENT_SADDLES; i++) SPIM_TRY(keep_saddle(self, recent[i], err));
    return SPIM_OK;
}

static spim_status find_saddles(flood *self, spim_progress progress, spim_error *err)
{
    const spim_loop loop = {self->bands.count, RECENT_SADDLES * sizeof(saddle),
                            find_saddles_in_band, self};
    return spim_loop_run(&loop, progress, err);
}

static spim_box framed(spim_box box)
{
    for (int axis = 0; axis < 3; axis++) box = spim_box_padded(box, axis, 2, 2);
    return box;
}

/* Beyond the volume there is no object, and no slope that would make a crest. */
static void clear_voxels(flood *self, int64_t start, int64_t stop)
{
    for (int64_t i = start; i < stop; i++) {
        self->heights[i] = INFINITY;
        self->labels[i] = 0;
    }
}

static void clear_beyond(flood *self, spim_box inside)
{
    int64_t i = 0;
    for (int64_t z = inside.start[2]; z < inside.stop[2]; z++)
        for (int64_t y = inside.start[1]; y < inside.stop[1]; y++) {
            const int64_t row = index_of(self, inside.start[0], y, z);
            clear_voxels(self, i, row);
            i = row + spim_box_side(inside, 0);
        }
    clear_voxels(self, i, (int64_t)spim_box_voxels(self->frame));
}

static void load_batch(spim_run *run, flood *self, spim_node *heights, spim_box box)
{
    self->box = box;
    self->frame = framed(box);
    self->bands =
        spim_tiling_from_corner(box, (const int64_t[]){spim_box_side(box, 0), BAND_ROWS, 4});
    for (int n = 0; n < AROUND; n++) {
        const int by[3] = {n % 3 - 1, n / 3 % 3 - 1, n / 9 - 1};
        const double *sides = self->step->sides;
        self->offsets[n] = index_of(self, by[0], by[1], by[2]) - index_of(self, 0, 0, 0);
        self->closeness[n] =
            n == PEAK
                ? 1
                : (float)(1 / hypot(hypot(by[0] * sides[0], by[1] * sides[1]), by[2] * sides[2]));
    }
    const spim_box inside = spim_box_meet(self->frame, spim_node_box(heights));
    const spim_block blocks[] = {spim_block_dense(self->heights, self->frame, 4),
                                 spim_block_dense(self->labels, self->frame, 4)};
    clear_beyond(self, inside);
    spim_run_download(run, heights, inside,
                      spim_block_within(blocks[0], self->frame, inside.start, 4));

    SPIM_RUN_TRY(run, spim_runs_paint(self->painted, inside,
                                      spim_block_within(blocks[1], self->frame, inside.start, 4),
                                      (spim_progress){0}, &run->error));
}

static spim_tiling batches_of(const spim_node *node)
{
    const int64_t depth = spim_min(node->size[2], BATCH_DEPTH), area = BATCH_VOXELS / depth,
                  height = spim_min(node->size[1], (int64_t)sqrt((double)area));
    return spim_tiling_of(spim_node_box(node), (const int64_t[]){area / height, height, depth});
}

static void go_through(spim_run *run, flood *self, spim_node *heights, const spim_runs *painted,
                       spim_status (*visit)(flood *, spim_progress, spim_error *),
                       spim_progress progress)
{
    const spim_tiling batches = batches_of(heights);
    self->painted = painted;
    for (int64_t i = 0; i < batches.count && !run->status; i++) {
        const spim_box box = spim_tiling_at(&batches, i);
        if (!spim_runs_next(&(spim_runs_cursor){painted, box})) continue;
        const spim_progress share = spim_progress_share(progress, i, batches.count);
        run->progress = spim_progress_share(share, 0, 2);
        load_batch(run, self, heights, box);
        SPIM_RUN_TRY(run, visit(self, spim_progress_share(share, 1, 2), &run->error));
    }
}

static int highest_first(const void *first, const void *second)
{
    const saddle *a = first, *b = second;
    if (a->height != b->height) return a->height > b->height ? -1 : 1;
    const int i = a->basins[0] == b->basins[0];
    return (a->basins[i] > b->basins[i]) - (a->basins[i] < b->basins[i]);
}

/* In the finest side, the steps of the voxels leave a smooth object's ridge about this uneven. */
static bool is_waist(const splitting *step, double low_peak, double high_peak, double height)
{
    const double *sides = step->sides,
                 unevenness = 0.1 + 0.05 * fmax(fmax(sides[0], sides[1]), sides[2]);
    return low_peak - height > fmax(step->depth * (low_peak + high_peak) / 2, unevenness);
}

static void join_basins(flood *self)
{
    if (self->saddle_count)
        qsort(self->saddles, (size_t)self->saddle_count, sizeof *self->saddles, highest_first);
    for (int64_t i = 0; i < self->saddle_count; i++) {
        const saddle pass = self->saddles[i];
        basin *a = &self->basins[root_of(self->basins, pass.basins[0])],
              *b = &self->basins[root_of(self->basins, pass.basins[1])],
              *low = a->height < b->height ? a : b, *high = low == a ? b : a;
        if (!is_waist(self->step, low->height, high->height, pass.height))
            low->parent = high->parent;
    }
    label_by_roots(self);
}

/* In the order of their first voxels. A basin's `object` becomes its number. */
static void number_basins(flood *self)
{
    spim_runs *runs = self->runs;
    for (int64_t i = 0; i < self->basin_count; i++) self->basins[i].object = 0;
    for (int64_t i = 0; i < runs->count; i++) {
        uint32_t *number = &self->basins[runs->items[i].label].object;
        if (!*number) *number = ++runs->objects;
        runs->items[i].label = *number;
    }
}

static void study_parts(spim_run *run, const spim_node *node, spim_facts *facts)
{
    const splitting *step = node->state;
    const spim_facts *objects = spim_run_study(run, step->objects);
    if (!objects) return;
    spim_node *heights = step->heights[objects->numbers[0] != 0];
    const spim_progress progress = run->progress;
    const spim_tiling batches = batches_of(node);
    const size_t voxels = spim_size_add(spim_box_voxels(framed(spim_tiling_at(&batches, 0))), 1);
    flood self = {step,
                  &facts->runs,
                  .basins = calloc(1, sizeof *self.basins),
                  .basin_count = 1,
                  .basin_capacity = 1,
                  .heights = calloc(voxels, sizeof *self.heights),
                  .labels = calloc(voxels, sizeof *self.labels),
                  .ways = malloc(voxels)};
    spim_lock_init(&self.saddle_lock);
    if (!self.basins || !self.heights || !self.labels || !self.ways)
        run->status = spim_fail_memory(&run->error, "a batch of voxels");
    memcpy(facts->runs.size, node->size, sizeof node->size);

    run->progress = spim_progress_share(progress, 0, 3);
    spim_run_keep(run, heights);
    go_through(run, &self, heights, &objects->runs, find_basins,
               spim_progress_share(progress, 1, 3));
    if (!run->status) settle(&self);
    go_through(run, &self, heights, self.runs, find_saddles, spim_progress_share(progress, 2, 3));
    if (!run->status) join_basins(&self);
    if (!run->status) number_basins(&self);

    spim_lock_destroy(&self.saddle_lock);
    free(self.ways);
    free(self.labels);
    free(self.heights);
    free(self.saddles);
    free(self.basins);
}

/* Its number tells whether they are labels. */
static void study_objects(spim_run *run, const spim_node *node, spim_facts *facts)
{
    facts->numbers[0] = spim_find_own_objects(run, node->state, node->title, &facts->runs);
}

/* Where two labels touch, the voxels of the lower one stand for the background between them. */
static spim_node *parted(spim_build *build, spim_node *labels)
{
    const spim_window around =
        spim_window_box(build, (const int64_t[]){3, 3, 3}, (spim_border){BORDER_REFLECT}, false);
    spim_node *highest = spim_node_extreme(build, labels, around, false, SPIM_GAPS_SPREAD),
              *is_highest = spim_node_operate(build, (spim_operation){VOXEL_EQUAL}, highest, labels,
                                              SPIM_DTYPE_UINT8),
              *sum = spim_node_operate(build, (spim_operation){VOXEL_MIX, 1, 1}, is_highest,
                                       spim_node_mask(build, labels), SPIM_DTYPE_UINT8);
    return spim_node_sharing(
        build, labels, around.before,
        spim_node_operate(build, (spim_operation){VOXEL_ABOVE, 1}, sum, NULL, SPIM_DTYPE_UINT8));
}

spim_node *spim_watershed(spim_build *build, spim_node *input)
{
    const spim_objects objects = spim_build_objects(build, input);
    const double finest = spim_finest_side(build, input);
    splitting step = {spim_node_labelled(build, input, study_objects, &objects, sizeof objects),
                      .depth = spim_step_number(build->step, "depth")};
    double sigma[3];
    for (int axis = 0; axis < 3; axis++) {
        step.sides[axis] = input->size[axis] > 1 ? build->sides[axis] / finest : 1;
        sigma[axis] = input->size[axis] > 1 ? smoothing / step.sides[axis] : 0;
    }
    spim_node *const masks[] = {spim_node_mask(build, step.objects), parted(build, step.objects)};
    for (int i = 0; i < 2; i++)
        step.heights[i] = spim_node_gaussian(build, spim_node_distance(build, masks[i], finest),
                                             sigma, (spim_border){BORDER_REFLECT});
    return spim_node_labelled(build, input, study_parts, &step, sizeof step);
}

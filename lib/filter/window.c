/* Nodes that go through the cells of any window, in a padded tile. */
#include "filter/window.h"

#include <stdlib.h>

#include "filter/padding.h"

enum { MEDIAN_ROWS = 32 };

spim_node *spim_node_under(spim_build *build, spim_node *input, const spim_window *window)
{
    int64_t reach[3];
    spim_window_reach(window, 1, reach);
    return spim_node_extended(build, input, reach, window->border);
}

static spim_tile pull_around(spim_run *run, const spim_node *node, const spim_window_job *job,
                             spim_box box)
{
    const spim_window *window = &job->window;
    for (int axis = 0; axis < 3; axis++)
        box = spim_box_padded(box, axis, window->before[axis],
                              window->size[axis] - 1 - window->before[axis]);
    return spim_pull_padded(run, node->input, box, window->border,
                            job->work.program == SPIM_KEYS_PROGRAM ? &job->work.code : NULL);
}

/* In voxels, from a voxel of `from` to a cell of its window in `to`, which has the same pitches. */
static int64_t offset_of(const spim_window *window, int64_t cell, spim_tile from, spim_tile to)
{
    int64_t voxel[3];
    for (int axis = 0; axis < 3; cell /= window->size[axis++])
        voxel[axis] = cell % window->size[axis] - window->before[axis];
    return (spim_tile_offset(to, voxel) - from.place.start) / (int64_t)spim_dtype_size(to.dtype);
}

static window_tap *new_taps(spim_run *run, int64_t count)
{
    if (!spim_run_is_live(run)) return NULL;
    window_tap *taps = calloc((size_t)count, sizeof *taps);
    if (!taps) run->status = spim_fail_memory(&run->error, "a window");
    return taps;
}

static spim_tile table_of(spim_run *run, window_tap *taps, int64_t count)
{
    spim_tile table = spim_tile_of_table(run, taps, (uint64_t)count * sizeof *taps);
    free(taps);
    return table;
}

spim_work spim_window_prepare(spim_run *run, const spim_node *node, const spim_window_job *job,
                              spim_box box)
{
    const spim_window *window = &job->window;
    spim_work work = job->work;
    work.in = pull_around(run, node, job, box);
    if (node->other)
        work.other = spim_pull_padded(run, node->other, work.in.box,
                                      (spim_border){window->border.mode}, NULL);
    window_tap *taps = new_taps(run, window->count);
    for (int64_t cell = 0, count = 0; taps && cell < (int64_t)spim_size_product(window->size);
         cell++) {
        float weight = window->weights ? window->weights[cell] : 1;
        if (weight == 0) continue;
        window_tap tap = {(cl_int)offset_of(window, cell, work.in, work.in), weight};
        bool goes_first = job->heaviest_first && fabsf(weight) > fabsf(taps->weight);
        taps[count++] = goes_first ? *taps : tap;
        if (goes_first) *taps = tap;
    }
    work.table = table_of(run, taps, window->count);
    work.visits = window->count * spim_max(job->passes, 1);
    memmove(work.args + 1, work.args, sizeof work.args - sizeof *work.args);
    work.args[0] = spim_arg_int((cl_int)window->count);
    return work;
}

static spim_tile compute_window(spim_run *run, const spim_node *node, spim_box box)
{
    spim_work work = spim_window_prepare(run, node, node->state, box);
    return spim_work_into_new(run, &work, box, node->dtype);
}

/* The length of the run of cells that starts at `cell`, within its row. */
static int64_t chord_at(const spim_window *window, int64_t cell)
{
    int64_t length = 0, room = window->size[0] - cell % window->size[0];
    while (length < room && window->weights[cell + length] != 0) length++;
    return length;
}

/* Level k holds the largest key of 2^k neighbours along x, so any chord of the window is two cells
 * of one level. Gives the number of taps, and the highest level that they need. */
static int64_t list_chords(const spim_window *window, const spim_tile *levels, window_tap *taps,
                           int *highest)
{
    int64_t count = 0, cells = (int64_t)spim_size_product(window->size);
    for (int64_t cell = 0, length; cell < cells; cell += spim_max(length, 1)) {
        length = chord_at(window, cell);
        int level = 0;
        while (2 << level <= length) level++;
        *highest = (int)spim_max(*highest, level);
        for (int end = 0; length && end <= (length > 1 << level); end++, count++)
            if (taps)
                taps[count].offset = (cl_int)offset_of(window, cell + end * (length - (1 << level)),
                                                       levels[0], levels[level]);
    }
    return count;
}

typedef struct {
    spim_window_job job;
    int64_t taps;
    int highest_level;
} chords;

static spim_tile compute_by_chords(spim_run *run, const spim_node *node, spim_box box)
{
    const chords *self = node->state;
    spim_tile levels[32] = {pull_around(run, node, &self->job, box)};
    for (int k = 1; k <= self->highest_level; k++) {
        levels[k] = spim_tile_create(run, levels[0].box, node->dtype);
        levels[k].box.stop[0] -= (1 << k) - 1;
        spim_work_do(run, &(spim_work){SPIM_KEYS_PROGRAM,
                                       "comb",
                                       levels[k - 1],
                                       levels[k],
                                       2,
                                       {SPIM_ARGS(2, 1 << (k - 1), 0)}});
    }
    /* The offsets lead from one tile into the others. */
    if (run->is_dry_run && run->peak / spim_dtype_size(node->dtype) > INT32_MAX)
        run->peak = UINT64_MAX;
    window_tap *taps = new_taps(run, self->taps);
    if (taps) list_chords(&self->job.window, levels, taps, &(int){0});

    spim_work work = self->job.work;
    work.in = levels[0];
    work.table = table_of(run, taps, self->taps);
    work.visits = self->taps;
    work.args[0] = spim_arg_int((cl_int)self->taps);
    spim_tile out = spim_work_into_new(run, &work, box, node->dtype);
    for (int k = 1; k <= self->highest_level; k++) spim_tile_drop(run, levels[k]);
    return out;
}

spim_node *spim_node_window(spim_build *build, spim_node *input, spim_window_job job)
{
    if (job.window.count > SPIM_MOST_CELLS)
        spim_build_fail(build,
                        "a window of %lld cells is too large for this filter; it may have %d",
                        (long long)job.window.count, SPIM_MOST_CELLS);
    if (job.work.program != SPIM_KEYS_PROGRAM)
        return spim_node_add(
            build, input,
            (spim_node){compute_window, input, job.addend, spim_real_type(input->dtype)}, &job,
            sizeof job);
    chords state = {job};
    if (!build->status && job.window.weights && strcmp(job.work.kernel, "largest") == 0)
        state.taps = list_chords(&job.window, NULL, NULL, &state.highest_level);
    enum { LEVEL_COST = 16 };
    bool chords_pay =
        state.taps && state.taps + (int64_t)LEVEL_COST * state.highest_level < job.window.count;
    return spim_node_add(build, input,
                         spim_picking_node(chords_pay ? compute_by_chords : compute_window, input),
                         &state, sizeof state);
}

static spim_tile compute_small_median(spim_run *run, const spim_node *node, spim_box box)
{
    const spim_window_job *job = node->state;
    spim_work work = job->work;
    work.in = pull_around(run, node, job, box);
    /* The kernel takes the window to lie about the voxel. */
    int64_t shift[3];
    for (int axis = 0; axis < 3; axis++)
        shift[axis] = job->window.before[axis] - job->window.size[axis] / 2;
    work.in = spim_tile_shifted(work.in, shift);
    return spim_work_into_new(run, &work, box, node->dtype);
}

spim_node *spim_node_rank(spim_build *build, spim_node *input, spim_window window, int64_t rank)
{
    if (rank == 0 || rank == window.count - 1)
        return spim_node_extreme(build, input, window, rank == 0, SPIM_GAPS_SPREAD);
    input = spim_node_under(build, input, &window);
    spim_window_job job = {
        window, {SPIM_KEYS_PROGRAM, "ranked", .args = {SPIM_ARG((cl_int)rank)}}, 16};
    job.work.code = spim_key_code(input->dtype, false, SPIM_GAPS_SPREAD);
    bool is_small_median = !window.weights && window.size[0] == 3 && window.size[1] == 3 &&
                           (window.size[2] == 1 || window.size[2] == 3) && rank == window.count / 2;
    if (!is_small_median) return spim_node_window(build, input, job);

    job.work =
        window.size[2] == 1
            ? (spim_work){SPIM_KEYS_PROGRAM, "median_of_9", .visits = 20, .code = job.work.code}
            : (spim_work){SPIM_KEYS_PROGRAM,     "median_of_27",
                          .visits = 50,          .args = {SPIM_ARG(MEDIAN_ROWS)},
                          .code = job.work.code, .item = {MEDIAN_ROWS}};
    return spim_node_add(build, input, spim_picking_node(compute_small_median, input), &job,
                         sizeof job);
}

/* Doing a job on a box: studying and keeping what it builds on, and choosing its tiles. */
#include <stdlib.h>

#include "base/text.h"
#include "filter/work.h"
#include "source/tiling.h"

/* Smaller tiles stay in a CPU's cache and take less memory. They are worth this much more work. */
static const double fair_overhead = 1.3, wasteful_overhead = 10;
enum { ATTEMPTS = 6 };

typedef struct {
    spim_box box;
    spim_tile_job job;
    void *user;
    int64_t sides[3]; /* of a tile */
    uint64_t peak;
    double cost;
} plan;

static void do_tile(spim_run *run, const plan *self, const spim_tiling *tiles, int64_t index)
{
    run->slot_count = run->pulls = 0;
    self->job(run, spim_tiling_at(tiles, index), self->user);
}

/* Of every tile, or quickly, of one in the middle. */
static void rehearse(spim_run *run, plan *self, bool every_tile)
{
    spim_tiling tiles = spim_tiling_from_corner(self->box, self->sides);
    int64_t middle = 0;
    for (int axis = 2; axis >= 0; axis--)
        middle = middle * tiles.counts[axis] + (tiles.counts[axis] - 1) / 2;
    run->peak = 0;
    run->cost = 0;
    for (int64_t i = 0; i < (every_tile ? tiles.count : 1) && !run->status; i++) {
        do_tile(run, self, &tiles, every_tile ? i : middle);
        if (i % 1024 == 1023)
            SPIM_RUN_TRY(run, spim_progress_report(run->progress, 0, &run->error));
    }
    self->peak = run->peak;
    self->cost = run->cost * (every_tile ? 1 : (double)tiles.count);
}

/* The cheapest way to halve the tiles; a later axis wins a near tie. False for single voxels. */
static bool halve(spim_run *run, const plan *self, plan *best)
{
    best->cost = INFINITY;
    for (int axis = 2; axis >= 0; axis--) {
        if (self->sides[axis] == 1) continue;
        plan half = *self;
        half.sides[axis] = spim_ceil_div(self->sides[axis], 2);
        rehearse(run, &half, false);
        if (half.cost * 1.03 < best->cost) *best = half;
    }
    return best->cost < INFINITY;
}

static spim_status fail_for_room(const spim_run *run, uint64_t needed, uint64_t room,
                                 spim_error *err)
{
    const char *title = run->greediest && run->greediest->title ? run->greediest->title : "filters";
    if (needed == UINT64_MAX)
        return spim_fail(err, SPIM_ERR_MEMORY,
                         "%s: one voxel depends on too many others; use smaller windows", title);
    return spim_fail(err, SPIM_ERR_MEMORY,
                     "%s: the smallest tile needs %s of device memory, and %s is left for it; "
                     "raise --device-memory, or use a smaller window",
                     title, spim_bytes_phrase(needed).text, spim_bytes_phrase(room).text);
}

static uint64_t comfortable_bytes(const spim_device *device)
{
    if (device->facts.type == SPIM_DEVICE_GPU) return 4096 * SPIM_MIB;
    return (uint64_t)spim_clamp(device->facts.compute_units, 4, 12) * 12 * SPIM_MIB;
}

static void choose_tiles(spim_run *run, plan *self, uint64_t room)
{
    for (int axis = 0; axis < 3; axis++) self->sides[axis] = spim_box_side(self->box, axis);
    run->is_rehearsal = true;
    run->greed = 0;
    rehearse(run, self, false);
    const double least_cost = self->cost;
    while (!run->status) {
        plan half;
        bool fits = self->peak <= room;
        bool is_small = fits && self->peak <= comfortable_bytes(run->device);
        bool can_halve = !is_small && halve(run, self, &half);
        if (!can_halve || (fits && half.cost > fair_overhead * least_cost)) {
            if (fits) rehearse(run, self, true);
            if (self->peak <= room) break;
            if (!halve(run, self, &half))
                SPIM_RUN_TRY(run, fail_for_room(run, self->peak, room, &run->error));
        }
        if (!run->status) *self = half;
    }
    run->is_rehearsal = false;
    run->is_blamed = run->status;
    if (!run->status && self->cost > wasteful_overhead * least_cost && run->greediest)
        spim_log(&run->device->logger, SPIM_LOG_DEBUG,
                 "%s: small tiles take %.0f times the work; more --device-memory would help",
                 run->greediest->title, self->cost / least_cost);
}

/* Pipelines pass one arena round, as the device's own on its shelf.
 *
 * Some room is left for an input that is filtered itself. A device may refuse what the budget
 * allows, and another thread may be quicker. */
static void take_arena(spim_run *run, plan *self)
{
    spim_device *device = run->device;
    uint64_t ceiling = device->facts.max_alloc_bytes;
    spim_error refusal = {0};
    for (int tries = 1; !run->arena && !run->status; tries++) {
        choose_tiles(run, self, spim_size_min(spim_memory_room(device) / 8 * 7, ceiling));
        if (run->status == SPIM_ERR_MEMORY && tries > 1) run->error = refusal; /* the real cause */
        if (run->status) return;
        run->arena = spim_shelf_take(device, (spim_shelf_tag){run->device});
        if (run->arena && run->arena->bytes >= self->peak) return;
        spim_memory_destroy(run->arena);
        spim_status status = spim_buffer_create(device, self->peak, &run->arena, &run->error);
        if (status != SPIM_ERR_MEMORY || tries == ATTEMPTS || device->failed) run->status = status;
        refusal = run->error;
        ceiling = self->peak / 2;
    }
}

static void do_tiles(spim_run *run, plan *self)
{
    take_arena(run, self);
    if (run->status) return;
    spim_tiling tiles = spim_tiling_from_corner(self->box, self->sides);
    run->cost = 0;
    run->planned_cost = self->cost;
    for (int64_t i = 0; i < tiles.count && !run->status; i++) do_tile(run, self, &tiles, i);
    spim_status finished =
        spim_stopwatch_stop(&run->watch, run->device, run->status ? NULL : &run->error);
    SPIM_RUN_TRY(run, finished);
    spim_shelf_put(run->arena, (spim_shelf_tag){run->device});
    run->arena = NULL;
}

static spim_shelf_tag tag_of(const spim_run *run, const spim_node *node)
{
    return (spim_shelf_tag){node, run->channel, run->stamp};
}

/* Brings the facts of the run's channel to the front, and tells whether they are up to date. */
static bool has_facts(const spim_run *run, spim_node *node)
{
    spim_facts **link = &node->facts;
    while (*link && (*link)->channel != run->channel) link = &(*link)->next;
    spim_facts *facts = *link;
    if (!facts) return false;
    *link = facts->next;
    facts->next = node->facts;
    node->facts = facts;
    return facts->stamp == run->stamp;
}

static void study(spim_run *run, spim_node *node)
{
    spim_facts *facts = node->facts;
    if (!facts || facts->channel != run->channel) {
        facts = calloc(1, sizeof *facts);
        if (!facts) {
            run->status = spim_fail_memory(&run->error, "a filter");
            return;
        }
        *facts = (spim_facts){node->facts, run->channel};
        node->facts = facts;
    }
    spim_runs_clear(&facts->runs);
    const spim_progress progress = run->progress;
    run->progress = spim_progress_begin(progress.callback, progress.user, "analysing");
    node->study(run, node, facts);
    run->progress = progress;
    facts->stamp = run->status ? 0 : run->stamp;
    spim_run_blame(run, node);
}

/* Takes from the shelf the kept volumes nearest to a node, and finds the earliest node before it
 * that must be studied or is worth keeping. */
typedef struct {
    uint64_t serial;
    spim_node *kept, *pending;
} walk;

/* NOLINTNEXTLINE(misc-no-recursion): as deep as a pipeline is long */
static void walk_from(spim_run *run, spim_node *node, walk *found)
{
    if (!node || node->last_walk == found->serial || found->pending) return;
    node->last_walk = found->serial;
    uint64_t bytes, room = spim_memory_room(run->device);
    spim_tile whole = spim_tile_lay_out(run, spim_node_box(node), node->dtype, &bytes);
    whole.memory = spim_shelf_take(run->device, tag_of(run, node));
    if (whole.memory && bytes <= room / 2) {
        node->kept = whole;
        node->next_kept = found->kept;
        found->kept = node;
        return;
    }
    spim_memory_destroy(whole.memory);

    walk_from(run, node->input, found);
    walk_from(run, node->other, found);
    bool wants_keeping =
        node->is_result && bytes <= run->keep_limit && node->last_keeping != run->serial;
    if (!found->pending && ((node->study && !has_facts(run, node)) || wants_keeping))
        found->pending = node;
}

static void put_back(const spim_run *run, spim_node *kept)
{
    for (; kept; kept = kept->next_kept) {
        spim_shelf_put(kept->kept.memory, tag_of(run, kept));
        kept->kept = (spim_tile){0};
    }
}

/* NOLINTNEXTLINE(misc-no-recursion) */
void spim_run_tiles(spim_run *run, spim_node *node, spim_box box, spim_tile_job job, void *user)
{
    while (!run->status) {
        walk found = {++*run->serials};
        walk_from(run, node, &found);
        if (!found.pending) do_tiles(run, &(plan){box, job, user});
        put_back(run, found.kept);
        if (!found.pending) return;
        if (found.pending->study && !has_facts(run, found.pending))
            study(run, found.pending);
        else
            spim_run_keep(run, found.pending);
    }
}

typedef struct {
    const spim_node *node;
    spim_tile whole;
} keeping;

static void keep_tile(spim_run *run, spim_box box, void *user)
{
    const keeping *job = user;
    spim_tile from = spim_pull(run, job->node, box), to = job->whole;
    to.box = box;
    spim_tile_copy(run, from, to);
    spim_tile_drop(run, from);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
void spim_run_keep(spim_run *run, spim_node *node)
{
    if (run->status || node->last_keeping == run->serial) return;
    node->last_keeping = run->serial;
    spim_device *device = run->device;
    uint64_t bytes;
    keeping job = {node, spim_tile_lay_out(run, spim_node_box(node), node->dtype, &bytes)};
    spim_memory *memory = spim_shelf_take(device, tag_of(run, node));
    if (!memory) {
        uint64_t most =
            spim_size_min(spim_memory_room(device) / 4, device->facts.max_alloc_bytes / 2);
        if (bytes > most || bytes / spim_dtype_size(node->dtype) > INT32_MAX ||
            spim_buffer_create(device, bytes + SPIM_TILE_SLACK, &memory, NULL))
            return;
        job.whole.memory = memory;
        spim_run_tiles(run, node, job.whole.box, keep_tile, &job);
    }
    if (!run->status) {
        spim_shelf_put(memory, tag_of(run, node));
        return;
    }
    spim_memory_destroy(memory);
    /* The tiles may well fit without it. */
    if (run->status == SPIM_ERR_MEMORY && !device->failed) run->status = run->is_blamed = false;
}

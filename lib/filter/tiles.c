/* Doing a job on a box in tiles: choosing their size by dry runs, and finding their arena. */
#include "base/text.h"
#include "compute/tile_cache.h"
#include "filter/run.h"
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
static void dry_run(spim_run *run, plan *self, bool every_tile)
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
        dry_run(run, &half, false);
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
    run->is_dry_run = true;
    run->greed = 0;
    dry_run(run, self, false);
    const double least_cost = self->cost;
    while (!run->status) {
        plan half;
        bool fits = self->peak <= room;
        bool is_small = fits && self->peak <= comfortable_bytes(run->device);
        bool can_halve = !is_small && halve(run, self, &half);
        if (!can_halve || (fits && half.cost > fair_overhead * least_cost)) {
            if (fits) dry_run(run, self, true);
            if (self->peak <= room) break;
            if (!halve(run, self, &half))
                SPIM_RUN_TRY(run, fail_for_room(run, self->peak, room, &run->error));
        }
        if (!run->status) *self = half;
    }
    run->is_dry_run = false;
    run->is_blamed = run->status;
    if (!run->status && self->cost > wasteful_overhead * least_cost && run->greediest)
        spim_log(&run->device->logger, SPIM_LOG_DEBUG,
                 "%s: small tiles take %.0f times the work; more --device-memory would help",
                 run->greediest->title, self->cost / least_cost);
}

/* Pipelines pass one arena round, as the device's own in its tile cache.
 *
 * Some room is left for an input that is filtered itself. A device may refuse what the budget
 * allows, and another thread may be quicker. */
static void take_arena(spim_run *run, plan *self)
{
    spim_device *device = run->device;
    uint64_t ceiling = device->facts.max_alloc_bytes;
    spim_error refusal = {0};
    for (int tries = 1; !run->arena && !run->status; tries++) {
        uint64_t room = spim_memory_room(device) / 8 * 7;
        choose_tiles(run, self, spim_size_min(room, ceiling));
        if (run->status == SPIM_ERR_MEMORY && tries > 1) run->error = refusal; /* the real cause */
        if (run->status) return;
        run->arena = spim_tile_cache_take(device, (spim_tile_tag){run->device}, self->peak, room);
        if (run->arena) return;
        spim_status status = spim_buffer_create(device, self->peak, &run->arena, &run->error);
        if (status != SPIM_ERR_MEMORY || tries == ATTEMPTS || device->failed) run->status = status;
        refusal = run->error;
        ceiling = self->peak / 2;
    }
}

void spim_run_in_arena(spim_run *run, spim_box box, spim_tile_job job, void *user)
{
    plan all = {box, job, user};
    take_arena(run, &all);
    if (run->status) return;
    spim_tiling tiles = spim_tiling_from_corner(all.box, all.sides);
    run->cost = 0;
    run->planned_cost = all.cost;
    for (int64_t i = 0; i < tiles.count && !run->status; i++) do_tile(run, &all, &tiles, i);
    spim_status finished =
        spim_stopwatch_stop(&run->watch, run->device, run->status ? NULL : &run->error);
    SPIM_RUN_TRY(run, finished);
    spim_tile_cache_put(run->arena, (spim_tile_tag){run->device});
    run->arena = NULL;
}

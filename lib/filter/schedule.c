/* What must come before a job: studying the nodes that it builds on, and keeping their results. */
#include <stdlib.h>

#include "compute/tile_cache.h"
#include "filter/work.h"

static spim_tile_tag tag_of(const spim_run *run, const spim_node *node)
{
    return (spim_tile_tag){node, run->channel, run->stamp};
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

const spim_facts *spim_run_study(spim_run *run, spim_node *node)
{
    if (!run->status && !has_facts(run, node)) study(run, node);
    return run->status ? NULL : node->facts;
}

/* Takes from the tile cache the kept volumes nearest to a node, and finds the earliest node before
 * it that must be studied or is worth keeping. */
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
    whole.memory = spim_tile_cache_take(run->device, tag_of(run, node), 0, room / 2);
    if (whole.memory) {
        node->kept = whole;
        node->next_kept = found->kept;
        found->kept = node;
        return;
    }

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
        spim_tile_cache_put(kept->kept.memory, tag_of(run, kept));
        kept->kept = (spim_tile){0};
    }
}

/* NOLINTNEXTLINE(misc-no-recursion) */
void spim_run_tiles(spim_run *run, spim_node *node, spim_box box, spim_tile_job job, void *user)
{
    while (!run->status) {
        walk found = {++*run->serials};
        walk_from(run, node, &found);
        if (!found.pending) spim_run_in_arena(run, box, job, user);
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
    uint64_t bytes, room = spim_memory_room(device);
    keeping job = {node, spim_tile_lay_out(run, spim_node_box(node), node->dtype, &bytes)};
    spim_memory *memory = spim_tile_cache_take(device, tag_of(run, node), 0, room);
    if (!memory) {
        uint64_t most = spim_size_min(room / 4, device->facts.max_alloc_bytes / 2);
        if (bytes > most || bytes / spim_dtype_size(node->dtype) > INT32_MAX ||
            spim_buffer_create(device, bytes + SPIM_TILE_SLACK, &memory, NULL))
            return;
        job.whole.memory = memory;
        spim_run_tiles(run, node, job.whole.box, keep_tile, &job);
    }
    if (!run->status) {
        spim_tile_cache_put(memory, tag_of(run, node));
        return;
    }
    spim_memory_destroy(memory);
    /* The tiles may well fit without it. */
    if (run->status == SPIM_ERR_MEMORY && !device->failed) run->status = run->is_blamed = false;
}

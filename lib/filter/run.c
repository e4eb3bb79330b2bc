/* The tiles of a run: where they lie in the arena, and pulling them from nodes. */
#include "filter/run.h"

#include "base/growing.h"

enum { CACHE_LINE = 64, GPU_LINE = 128, SHORT_ROW = 256, MOST_PULLS = 1 << 20 };

spim_progress spim_run_spend(spim_run *run, double cost)
{
    spim_progress stretch = run->progress;
    double each = (stretch.to - stretch.from) / fmax(run->planned_cost, run->cost + cost + 1);
    stretch.from += each * run->cost;
    stretch.to = stretch.from + each * cost;
    run->cost += cost;
    return stretch;
}

void spim_run_blame(spim_run *run, const spim_node *node)
{
    if (run->status && run->status != SPIM_ERR_CANCELLED && !run->is_blamed && node->title)
        spim_error_wrap(&run->error, run->status, "%s", node->title);
    run->is_blamed = run->status;
}

int64_t spim_tile_offset(spim_tile tile, const int64_t voxel[3])
{
    return tile.place.start + voxel[0] * (int64_t)spim_dtype_size(tile.dtype) +
           voxel[1] * tile.place.row + voxel[2] * tile.place.plane;
}

spim_tile spim_tile_shifted(spim_tile tile, const int64_t by[3])
{
    tile.place.start -= spim_tile_offset(tile, by) - tile.place.start;
    tile.box = spim_box_moved(tile.box, by);
    return tile;
}

/* On a CPU, an odd number of cache lines keeps a window's rows out of each other's cache sets. */
static int64_t spread(const spim_run *run, int64_t bytes)
{
    if (bytes < SHORT_ROW) return bytes;
    return spim_run_is_gpu_form(run) ? spim_round_up(bytes, GPU_LINE)
                                     : (spim_ceil_div(bytes, CACHE_LINE) | 1) * CACHE_LINE;
}

static spim_tile lay_out(const spim_run *run, spim_box box, spim_dtype dtype, bool is_dense,
                         uint64_t *bytes)
{
    spim_tile tile = {.box = box, .dtype = dtype};
    int64_t row = spim_box_side(box, 0) * (int64_t)spim_dtype_size(dtype);
    tile.place.row = is_dense ? row : spread(run, row);
    tile.place.plane = tile.place.row * spim_box_side(box, 1);
    if (!is_dense && !spim_run_is_gpu_form(run)) tile.place.plane = spread(run, tile.place.plane);
    *bytes = spim_size_mul((uint64_t)tile.place.plane, (uint64_t)spim_box_side(box, 2));
    tile.place.start = -spim_tile_offset(tile, box.start);
    return tile;
}

spim_tile spim_tile_lay_out(const spim_run *run, spim_box box, spim_dtype dtype, uint64_t *bytes)
{
    return lay_out(run, box, dtype, false, bytes);
}

/* The lowest place that no held slot overlaps. */
static uint64_t first_gap(const spim_run *run, uint64_t bytes)
{
    uint64_t start = 0;
    for (int64_t i = 0; i < run->slot_count; i++) {
        const spim_slot *slot = &run->slots[i];
        if (!slot->holders || slot->stop <= start || slot->start >= start + bytes) continue;
        start = slot->stop;
        i = -1;
    }
    return start;
}

static spim_tile create(spim_run *run, spim_box box, spim_dtype dtype, bool is_dense)
{
    uint64_t bytes;
    spim_tile tile = lay_out(run, box, dtype, is_dense, &bytes);
    int64_t index = 0;
    while (index < run->slot_count && run->slots[index].holders) index++;
    SPIM_RUN_TRY(run, SPIM_RESERVE(run->slots, run->slot_capacity, index, &run->error));
    if (run->status) return tile;

    /* Kernels reach the voxels of a tile by 32-bit offsets. */
    bool is_too_large = bytes / spim_dtype_size(dtype) > INT32_MAX - SPIM_TILE_SLACK;
    if (is_too_large) run->peak = UINT64_MAX;
    bytes =
        SPIM_TILE_SLACK + (is_too_large ? 0 : (uint64_t)spim_round_up((int64_t)bytes, GPU_LINE));
    uint64_t start = first_gap(run, bytes);
    if (start + bytes > run->peak) run->peak = start + bytes;
    run->slots[index] = (spim_slot){start, start + bytes, .holders = 1};
    run->slot_count = spim_max(run->slot_count, index + 1);
    tile.memory = run->arena;
    tile.place.start += (int64_t)start;
    tile.slot = (int)index + 1;
    return tile;
}

spim_tile spim_tile_create(spim_run *run, spim_box box, spim_dtype dtype)
{
    return create(run, box, dtype, false);
}

spim_tile spim_tile_create_dense(spim_run *run, spim_box box, spim_dtype dtype)
{
    return create(run, box, dtype, true);
}

spim_tile spim_tile_of_table(spim_run *run, const void *data, uint64_t bytes)
{
    spim_tile table =
        create(run, (spim_box){.stop = {(int64_t)bytes, 1, 1}}, SPIM_DTYPE_UINT8, true);
    run->cost += (double)bytes;
    if (spim_run_is_live(run))
        run->status =
            spim_buffer_write(table.memory, (uint64_t)table.place.start, data, bytes, &run->error);
    return table;
}

void spim_tile_drop(spim_run *run, spim_tile tile)
{
    if (tile.slot) run->slots[tile.slot - 1].holders--;
}

static bool find_held(spim_run *run, const spim_node *node, spim_box box, spim_tile *found)
{
    *found = node->kept;
    for (int64_t i = 0; i < run->slot_count && !found->dtype; i++) {
        spim_slot *slot = &run->slots[i];
        if (!slot->holders || slot->node != node || !spim_box_holds(slot->tile.box, box)) continue;
        slot->holders++;
        *found = slot->tile;
    }
    found->box = box;
    return found->dtype;
}

spim_tile spim_pull(spim_run *run, const spim_node *node, spim_box box)
{
    /* Wrapped borders pull several pieces, and a long chain of them pulls too many. */
    if (++run->pulls > MOST_PULLS) run->peak = UINT64_MAX;
    if (run->status || run->pulls > MOST_PULLS)
        return (spim_tile){.box = box, .dtype = node->dtype};
    spim_tile tile;
    if (find_held(run, node, box, &tile)) return tile;

    const spim_node *puller = run->puller;
    double pulled = run->pulled, voxels = (double)spim_box_voxels(box);
    if (puller && voxels / pulled > run->greed) {
        run->greed = voxels / pulled;
        run->greediest = puller;
    }
    run->puller = node;
    run->pulled = voxels;
    tile = node->compute(run, node, box);
    run->puller = puller;
    run->pulled = pulled;

    if (tile.slot && run->slots[tile.slot - 1].holders == 1) {
        run->slots[tile.slot - 1].node = node;
        run->slots[tile.slot - 1].tile = tile;
    }
    spim_run_blame(run, node);
    return tile;
}

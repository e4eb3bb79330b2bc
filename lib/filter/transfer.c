/* Tiles on their way to and from the host: in place on a CPU, through pinned memory on a GPU. */
#include "filter/work.h"
#include "os/thread.h"
#include "source/tiling.h"

#define PIECE_BYTES ((int64_t)(64 * SPIM_MIB))
#define SMALL_BLOCK (4 * SPIM_MIB)
enum { READ_COST = 8, WRITE_COST = 24 }; /* of a voxel, in visits */
enum { COPIED_BYTES = 1 << 20 };

typedef struct {
    spim_tile tile;
    bool is_writing;
    spim_tile_visitor visitor;
    void *user;
    spim_progress progress;
} transfer;

static spim_status visit_in_place(const transfer *job, spim_error *err)
{
    spim_tile tile = job->tile;
    char *data;
    SPIM_TRY(spim_buffer_map(tile.memory, &data, err));
    spim_block voxels = {data + spim_tile_offset(tile, tile.box.start), (size_t)tile.place.row,
                         (size_t)tile.place.plane};
    spim_status status = job->visitor(job->user, tile.box, voxels, job->progress, err);
    spim_status unmapped = spim_buffer_unmap(tile.memory, data, status ? NULL : err);
    return status ? status : unmapped;
}

/* The host's rows lie as far apart as the device's, so a plane, or all, is one plain copy. */
static spim_status copy_piece(const transfer *job, spim_box piece, spim_block host, spim_error *err)
{
    spim_tile tile = job->tile;
    size_t planes = (size_t)spim_box_side(piece, 2);
    size_t together = host.plane_bytes == (size_t)tile.place.plane ? planes : 1;
    size_t bytes = together * host.plane_bytes - host.row_bytes +
                   (size_t)spim_box_side(piece, 0) * spim_dtype_size(tile.dtype);
    for (size_t z = 0; z < planes; z += together) {
        size_t offset = (size_t)spim_tile_offset(tile, piece.start) + z * (size_t)tile.place.plane;
        char *data = host.data + z * host.plane_bytes;
        spim_rows all = {offset, bytes, bytes, bytes, 1};
        SPIM_TRY(job->is_writing ? spim_buffer_write(tile.memory, offset, data, bytes, err)
                                 : spim_buffer_read_rows(tile.memory, all, data, err));
    }
    return SPIM_OK;
}

static spim_tiling pieces_of(spim_tile tile, const int64_t chunk[3])
{
    int64_t rows = spim_max(PIECE_BYTES / tile.place.row, 1), height = spim_box_side(tile.box, 1);
    int64_t depth = spim_min(chunk[2], spim_box_side(tile.box, 2));
    int64_t sides[3] = {tile.box.stop[0], tile.box.stop[1], chunk[2]};
    if (rows >= height * depth)
        sides[2] *= spim_max(rows / (height * chunk[2]), 1);
    else
        sides[1] = spim_min(spim_max(rows / (chunk[1] * depth), 1) * chunk[1], rows);
    if (spim_min(sides[1], height) * depth > rows) sides[2] = rows / sides[1];
    return spim_tiling_of(tile.box, sides);
}

static spim_status visit_by_pieces(const transfer *job, const int64_t chunk[3], spim_error *err)
{
    spim_tile tile = job->tile;
    spim_tiling pieces = pieces_of(tile, chunk);
    uint64_t rows = spim_tiling_largest(&pieces) / (uint64_t)spim_box_side(tile.box, 0);
    /* Blocks of a few sizes are used again, and pinning a new one takes milliseconds. */
    uint64_t bytes =
        rows * (uint64_t)tile.place.row <= SMALL_BLOCK ? SMALL_BLOCK : (uint64_t)PIECE_BYTES;
    spim_host_block block;
    spim_status status = spim_host_block_take(tile.memory->device, bytes, &block, err);
    for (int64_t i = 0; i < pieces.count && !status; i++) {
        spim_box piece = spim_tiling_at(&pieces, i);
        spim_block host = {block.data, (size_t)tile.place.row,
                           (size_t)(tile.place.row * spim_box_side(piece, 1))};
        spim_progress share = spim_progress_share(job->progress, i, pieces.count);
        if (!job->is_writing) status = copy_piece(job, piece, host, err);
        if (!status) status = job->visitor(job->user, piece, host, share, err);
        if (!status && job->is_writing) status = copy_piece(job, piece, host, err);
    }
    spim_host_block_give(tile.memory->device, &block);
    return status;
}

/* A chunk costs the same however little of it is wanted. */
static void visit(spim_run *run, transfer job, const int64_t chunk[3])
{
    static const int64_t single[3] = {1, 1, 1};
    if (!chunk) chunk = single;
    spim_tiling chunks = spim_tiling_of(job.tile.box, chunk);
    double voxels = (double)chunks.count * (double)spim_size_product(chunk);
    job.progress = spim_run_spend(run, voxels * (job.is_writing ? WRITE_COST : READ_COST));
    if (!spim_run_is_live(run)) return;
    run->status = spim_progress_report(job.progress, 0, &run->error);
    SPIM_RUN_TRY(run, spim_run_is_gpu_form(run) ? visit_by_pieces(&job, chunk, &run->error)
                                                : visit_in_place(&job, &run->error));
}

void spim_tile_read(spim_run *run, spim_tile tile, spim_tile_visitor visitor, void *user)
{
    visit(run, (transfer){tile, false, visitor, user}, NULL);
}

void spim_tile_write(spim_run *run, spim_tile tile, const int64_t chunk[3],
                     spim_tile_visitor visitor, void *user)
{
    visit(run, (transfer){tile, true, visitor, user}, chunk);
}

typedef struct {
    const spim_node *node;
    spim_box box, piece;
    spim_block into, from;
    int64_t rows; /* of one item */
} download;

static spim_status copy_rows(void *user, int64_t item, void *scratch, spim_error *err)
{
    (void)scratch, (void)err;
    const download *job = user;
    const size_t voxel_bytes = spim_dtype_size(job->node->dtype);
    const int64_t height = spim_box_side(job->piece, 1);
    spim_block into = spim_block_within(job->into, job->box, job->piece.start, voxel_bytes);
    int64_t stop = spim_min((item + 1) * job->rows, height * spim_box_side(job->piece, 2));
    for (int64_t row = item * job->rows; row < stop; row++)
        memcpy(spim_block_row(into, row % height, row / height),
               spim_block_row(job->from, row % height, row / height),
               (size_t)spim_box_side(job->piece, 0) * voxel_bytes);
    return SPIM_OK;
}

static spim_status download_piece(void *user, spim_box piece, spim_block voxels,
                                  spim_progress progress, spim_error *err)
{
    download *job = user;
    job->piece = piece;
    job->from = voxels;
    job->rows = spim_ceil_div(COPIED_BYTES, (int64_t)voxels.row_bytes);
    int64_t items = spim_ceil_div(spim_box_side(piece, 1) * spim_box_side(piece, 2), job->rows);
    return spim_loop_run(&(spim_loop){items, 0, copy_rows, job}, progress, err);
}

static void download_tile(spim_run *run, spim_box box, void *user)
{
    const spim_node *node = ((const download *)user)->node;
    spim_tile tile = spim_pull(run, node, box);
    /* Of a kept volume, a GPU would send whole rows, and each plane by itself. */
    const bool has_whole_planes =
        spim_box_side(box, 0) == node->size[0] && spim_box_side(box, 1) == node->size[1];
    if (spim_run_is_gpu_form(run) && !tile.slot && !has_whole_planes)
        tile = spim_tile_to_change(run, tile);
    spim_tile_read(run, tile, download_piece, user);
}

void spim_run_download(spim_run *run, spim_node *node, spim_box box, spim_block into)
{
    if (node->compute != spim_compute_labels) {
        spim_run_tiles(run, node, box, download_tile, &(download){node, box, .into = into});
        return;
    }
    /* Labels are on the host already. */
    const spim_facts *facts = spim_run_study(run, node);
    if (facts) run->status = spim_runs_paint(&facts->runs, box, into, run->progress, &run->error);
}

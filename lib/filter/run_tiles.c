/* Runs to and from tiles. Between a GPU and the host go only a bit for each voxel, or the runs. */
#include <stdlib.h>

#include "filter/work.h"

typedef struct {
    spim_runs *runs;
    spim_tile tile;
} scanning;

static spim_status scan_voxels(void *user, spim_box box, spim_block voxels, spim_progress progress,
                               spim_error *err)
{
    const scanning *job = user;
    return spim_runs_scan(job->runs, box, voxels, job->tile.dtype, progress, err);
}

static spim_status scan_bits(void *user, spim_box bytes, spim_block bits, spim_progress progress,
                             spim_error *err)
{
    const scanning *job = user;
    spim_box box = bytes;
    box.start[0] = job->tile.box.start[0];
    box.stop[0] = job->tile.box.stop[0];
    return spim_runs_scan(job->runs, box, bits, SPIM_DTYPE_BOOL, progress, err);
}

void spim_tile_to_runs(spim_run *run, spim_tile tile, spim_runs *runs)
{
    const bool packs = tile.dtype == SPIM_DTYPE_UINT8 && spim_run_is_gpu_form(run);
    scanning job = {runs, tile};
    if (packs) {
        spim_box bytes = tile.box;
        bytes.start[0] = 0;
        bytes.stop[0] = spim_ceil_div(spim_box_side(tile.box, 0), 64) * 8;
        tile = spim_work_into_new(
            run, &(spim_work){SPIM_OBJECTS_PROGRAM, "pack_mask", tile, .visits = 8}, bytes,
            SPIM_DTYPE_UINT8);
    }
    spim_tile_read(run, tile, packs ? scan_bits : scan_voxels, &job);
    spim_tile_drop(run, tile);
}

/* The runs that meet a box, as the kernel `paint_runs` takes them. */
static spim_tile table_of(spim_run *run, const spim_runs *runs, spim_box box)
{
    const int64_t height = spim_box_side(box, 1), rows = height * spim_box_side(box, 2);
    int64_t count = 0;
    for (spim_runs_cursor at = {runs, box}; spim_runs_next(&at);) count++;
    const uint64_t bytes = (uint64_t)(rows + 1 + 3 * count) * sizeof(cl_uint);
    cl_uint *starts = spim_run_is_live(run) ? calloc(1, bytes) : NULL;
    if (spim_run_is_live(run) && !starts) run->status = spim_fail_memory(&run->error, "objects");
    if (starts) {
        cl_uint *next = starts + rows + 1;
        for (spim_runs_cursor at = {runs, box}; spim_runs_next(&at);) {
            starts[(at.z - box.start[2]) * height + at.y - box.start[1] + 1]++;
            *next++ = (cl_uint)at.run->start;
            *next++ = (cl_uint)at.run->stop;
            *next++ = at.run->label;
        }
        for (int64_t row = 0; row < rows; row++) starts[row + 1] += starts[row];
    }
    const spim_tile table = spim_tile_of_table(run, starts, bytes);
    free(starts);
    return table;
}

static void paint_on_device(spim_run *run, const spim_runs *runs, spim_tile tile, double side)
{
    spim_work work = {SPIM_OBJECTS_PROGRAM,
                      "paint_runs",
                      tile,
                      tile,
                      4,
                      {SPIM_ARG((float)side)},
                      .table = table_of(run, runs, tile.box),
                      .size = runs->size};
    spim_work_do(run, &work);
    spim_tile_drop(run, work.table);
}

static spim_status paint_piece(void *runs, spim_box box, spim_block voxels, spim_progress progress,
                               spim_error *err)
{
    return spim_runs_paint(runs, box, voxels, progress, err);
}

spim_tile spim_compute_labels(spim_run *run, const spim_node *node, spim_box box)
{
    spim_runs *runs = &node->facts->runs;
    const spim_tile tile = spim_tile_create(run, box, SPIM_DTYPE_UINT32);
    if (spim_run_is_gpu_form(run))
        paint_on_device(run, runs, tile, 0);
    else
        spim_tile_write(run, tile, NULL, paint_piece, runs);
    return tile;
}

spim_tile spim_tile_of_margins(spim_run *run, const spim_runs *runs, spim_box box, double side)
{
    const spim_tile tile = spim_tile_create(run, box, SPIM_DTYPE_FLOAT32);
    paint_on_device(run, runs, tile, side);
    return tile;
}

#include "filter/work.h"

#include "base/text.h"
#include "source/tiling.h"

_Static_assert((int)BOOL == SPIM_DTYPE_BOOL && (int)FLOAT64 == SPIM_DTYPE_FLOAT64,
               "kernels number the types as the library does");

enum { GPU_LANES = 4, GPU_LANE_STEP = 32, GPU_GROUP_ROWS = 8 };
/* In visits of a voxel: for a voxel's way through memory, for a row, and for a launch. */
enum { VOXEL_COST = 8, ROW_COST = 400, LAUNCH_COST = 100000 };

static bool takes_doubles(const spim_work *work)
{
    return work->program == SPIM_WIDE_PROGRAM ||
           (work->program != SPIM_KEYS_PROGRAM && work->out.dtype == SPIM_DTYPE_FLOAT64);
}

static spim_status find_kernel(spim_device *device, bool is_gpu_form, const spim_work *work,
                               spim_kernel **out, spim_error *err)
{
    static const char *const files[] = {"filter_keys.cl", "filter_floats.cl", "filter_voxels.cl",
                                        "filter_objects.cl", "filter_code.cl"};
    int key_bytes = work->program == SPIM_KEYS_PROGRAM ? (int)spim_dtype_size(work->in.dtype) : 0;
    const bool is_wide = takes_doubles(work);
    int lanes = key_bytes > 2 ? 32 / key_bytes : is_wide || work->users_code ? 8 : 16;
    char defines[160];
    spim_format(defines, sizeof defines, "-DLANES=%d -DLANE_STEP=%d -DKEY_BYTES=%d -DWIDE=%d%s",
                is_gpu_form ? GPU_LANES : lanes, is_gpu_form ? GPU_LANE_STEP : 1, key_bytes,
                is_wide, work->users_code && !is_wide ? " -cl-single-precision-constant" : "");
    return spim_kernel_get_with(device, work->users_code, files[work->program], defines,
                                work->kernel, out, err);
}

spim_status spim_users_code_check(spim_device *device, const char *code, const char *name,
                                  spim_dtype real_type, spim_error *err)
{
    spim_kernel *kernel;
    return find_kernel(
        device, spim_run_is_gpu_form(&(spim_run){device}),
        &(spim_work){SPIM_USERS_PROGRAM, name, .out.dtype = real_type, .users_code = code}, &kernel,
        err);
}

static void swap(int64_t *a, int64_t *b)
{
    int64_t first = *a;
    *a = *b;
    *b = first;
}

static spim_tile turned(spim_tile tile, bool is_along_z)
{
    if (!is_along_z) return tile;
    tile.place = (tile_place){tile.place.start, tile.place.plane, tile.place.row};
    swap(&tile.box.start[1], &tile.box.start[2]);
    swap(&tile.box.stop[1], &tile.box.stop[2]);
    return tile;
}

static filter_frame frame_of(const spim_work *work)
{
    spim_tile in = turned(work->in, work->is_along_z);
    int64_t size[3] = {INT32_MAX, INT32_MAX, INT32_MAX};
    if (work->size) memcpy(size, work->size, sizeof size);
    if (work->is_along_z) swap(&size[1], &size[2]);
    spim_dtype fill_type =
        work->program == SPIM_KEYS_PROGRAM ? in.dtype : spim_real_type(work->out.dtype);
    return (filter_frame){.low = spim_int4(in.box.start),
                          .high = spim_int4(in.box.stop),
                          .size = spim_int4(size),
                          .in = in.place,
                          .other = turned(work->other, work->is_along_z).place,
                          .out = turned(work->out, work->is_along_z).place,
                          .code = work->code,
                          .table = work->table.place.start,
                          .fill = spim_bits_of(fill_type, work->border.value),
                          .border = work->border.mode,
                          .in_type = (cl_int)in.dtype,
                          .other_type = (cl_int)work->other.dtype,
                          .out_type = (cl_int)work->out.dtype};
}

static spim_range range_of(spim_run *run, const spim_work *work, spim_box box)
{
    int64_t rows = spim_max(work->item[0], 1);
    if (work->is_on_grid) box.start[1] -= box.start[1] % rows;
    spim_range range = {{1, spim_ceil_div(spim_box_side(box, 1), rows),
                         spim_ceil_div(spim_box_side(box, 2), spim_max(work->item[1], 1))},
                        {1, 1, 1},
                        &run->watch};
    if (!spim_run_is_gpu_form(run)) return range;
    range.items[0] =
        GPU_LANE_STEP * spim_ceil_div(spim_box_side(box, 0), (int64_t)GPU_LANES * GPU_LANE_STEP);
    range.group[0] = GPU_LANE_STEP;
    /* Items of many rows hold many registers, and smaller groups fit more of them. */
    range.group[1] = rows > 1 ? GPU_GROUP_ROWS / 2 : GPU_GROUP_ROWS;
    return range;
}

/* Each launch is short enough for a watchdog and for Ctrl-C, and within the largest grid. */
static spim_tiling launches_of(const spim_run *run, const spim_work *work, spim_box box)
{
    enum { MOST_GROUPS = 32768, CPU_LANES = 16 };
    int64_t limit = spim_launch_limit(run->device) * (spim_run_is_gpu_form(run) ? 1 : CPU_LANES);
    int64_t voxels = spim_max(limit / spim_max(work->visits, 1), 1), sides[3];
    if (work->most_voxels) voxels = spim_min(voxels, work->most_voxels);
    for (int axis = 0; axis < 3; axis++) {
        sides[axis] = spim_clamp(voxels, 1, spim_box_side(box, axis));
        if (axis) sides[axis] = spim_min(sides[axis], MOST_GROUPS);
        voxels /= sides[axis];
    }
    return spim_tiling_from_corner(box, sides);
}

static spim_status launch(spim_run *run, const spim_work *work, spim_progress progress,
                          spim_error *err)
{
    spim_kernel *kernel;
    SPIM_TRY(find_kernel(run->device, spim_run_is_gpu_form(run), work, &kernel, err));
    filter_frame frame = frame_of(work);
    spim_arg args[10] = {
        SPIM_ARGS(work->in.memory, work->other.memory ? work->other.memory : run->arena,
                  work->out.memory, run->arena, SPIM_STRUCT(filter_frame, &frame))};
    memcpy(args + 5, work->args, sizeof work->args);

    spim_tiling launches = launches_of(run, work, turned(work->out, work->is_along_z).box);
    for (int64_t i = 0; i < launches.count; i++) {
        SPIM_TRY(spim_progress_report(progress, (double)i / (double)launches.count, err));
        spim_box box = spim_tiling_at(&launches, i);
        frame.first = spim_int4(box.start);
        frame.stop = spim_int4(box.stop);
        SPIM_TRY(spim_launch(kernel, range_of(run, work, box), args, err));
    }
    return SPIM_OK;
}

void spim_work_do(spim_run *run, const spim_work *work)
{
    spim_box box = work->out.box;
    double voxels = (double)spim_box_voxels(box), rows = voxels / (double)spim_box_side(box, 0);
    spim_progress progress = spim_run_spend(run, voxels * (double)(work->visits + VOXEL_COST) +
                                                     rows * ROW_COST + LAUNCH_COST);
    if (spim_run_is_live(run)) run->status = launch(run, work, progress, &run->error);
}

spim_tile spim_work_into_new(spim_run *run, spim_work *work, spim_box box, spim_dtype dtype)
{
    work->out = spim_tile_create(run, box, dtype);
    spim_work_do(run, work);
    spim_tile_drop(run, work->in);
    spim_tile_drop(run, work->other);
    spim_tile_drop(run, work->table);
    return work->out;
}

void spim_tile_copy(spim_run *run, spim_tile from, spim_tile to)
{
    spim_work_do(run, &(spim_work){SPIM_KEYS_PROGRAM, "pad", from, to});
}

spim_tile spim_tile_to_change(spim_run *run, spim_tile tile)
{
    if (tile.slot && run->slots[tile.slot - 1].holders == 1) {
        run->slots[tile.slot - 1].node = NULL;
        return tile;
    }
    return spim_work_into_new(run, &(spim_work){SPIM_KEYS_PROGRAM, "pad", tile}, tile.box,
                              tile.dtype);
}

#include "render/patches.h"

#include "source/tiling.h"

enum {
    PACKET = 8,
    WIDEST_PATCH = 4096,
    /* A sweep, or a graphics card's texture units, visit about so many times as many voxels a
     * second. */
    QUICK_GAIN = 4,
};

/* The tile's rows `first`, `first + step` and so on, each repeated over `fill` rows. */
typedef struct {
    int first, step, fill;
} row_set;

/* Each part takes the middle of the widest gap that those before it left. */
static row_set rows_of_part(int part, int parts)
{
    int fills[SPIM_MAX_PARTS] = {parts}, row = 0;
    for (int done = 1; done <= part; done++) {
        int widest = 0;
        for (int i = 1; i < parts; i++)
            if (fills[i] > fills[widest]) widest = i;
        row = widest + fills[widest] / 2;
        fills[row] = widest + fills[widest] - row;
        fills[widest] = row - widest;
    }
    return (row_set){row, parts, fills[row]};
}

static spim_status launch_rays(spim_caster *self, spim_memory *target, const cast_job *job,
                               spim_error *err)
{
    const spim_volume *volume = self->volume;
    spim_memory *cuts = self->shot->canvas->buffers[SPIM_CANVAS_CUTS];
    spim_range range = self->is_swept
                           ? spim_sweep_cover(&self->sweep, job)
                           : spim_voxels_packets(&volume->voxels, job->width, job->height);
    range.watch = &self->shot->watch;
    if (self->is_swept)
        return SPIM_LAUNCH(self->kernel, range, err, volume->voxels.memory, volume->grid, cuts,
                           target, SPIM_STRUCT(cast_job, job),
                           SPIM_STRUCT(sweep_job, &self->sweep));
    return SPIM_LAUNCH(self->kernel, range, err, volume->voxels.memory, volume->grid, cuts, target,
                       SPIM_STRUCT(cast_job, job));
}

/* Patches of at most `most_rays`, and of even size, over `size` rays. */
static spim_tiling patches_over(const spim_caster *self, const int64_t size[2], int64_t most_rays)
{
    const spim_device *device = self->shot->device;
    bool must_yield = (self->shot->params.flags & SPIM_RENDER_PROGRESSIVE) &&
                      device->facts.type == SPIM_DEVICE_CPU;
    bool is_quick = self->is_swept || (!device->facts.shares_host_memory &&
                                       spim_voxels_are_filtered(&self->volume->voxels, false));
    int64_t visits = spim_launch_limit(device) * (is_quick ? QUICK_GAIN : 1);
    most_rays = spim_min(most_rays, visits / (must_yield ? 8 : 1) / self->rays.longest);
    int64_t width = spim_clamp(most_rays / PACKET / PACKET * PACKET, PACKET, WIDEST_PATCH);
    width = spim_round_up(spim_ceil_div(size[0], spim_ceil_div(size[0], width)), PACKET);
    int64_t height = spim_max(most_rays / width / PACKET * PACKET, PACKET);
    height = spim_round_up(spim_ceil_div(size[1], spim_ceil_div(size[1], height)), PACKET);
    return spim_tiling_of((spim_box){.stop = {size[0], size[1], 1}},
                          (const int64_t[]){width, height, 1});
}

static spim_status cast_directly(spim_caster *self, spim_progress progress, spim_error *err)
{
    spim_rect rect = self->rect;
    spim_tiling patches =
        patches_over(self, (const int64_t[]){rect.size[0], rect.size[1]}, INT64_MAX);
    for (int64_t i = 0; i < patches.count; i++) {
        SPIM_TRY(spim_progress_report(progress, (double)i / (double)patches.count, err));
        spim_box patch = spim_tiling_at(&patches, i);
        cast_job job = self->rays.job;
        job.first_u = (int)(rect.start[0] + patch.start[0] - self->rays.grid.reference[0]);
        job.first_v = (int)(rect.start[1] + patch.start[1] - self->rays.grid.reference[1]);
        job.width = (int)spim_box_side(patch, 0);
        job.height = (int)spim_box_side(patch, 1);
        job.target += (int)(patch.start[1] * job.target_row + patch.start[0]);
        SPIM_TRY(launch_rays(self, self->shot->canvas->buffers[SPIM_CANVAS_LAYERS], &job, err));
    }
    return SPIM_OK;
}

static spim_status launch_pool(spim_caster *self, const char *name, const pool_job *job,
                               spim_error *err)
{
    spim_memory *const *buffers = self->shot->canvas->buffers;
    spim_range range = {{job->width, job->height}, {32, 4}, &self->shot->watch};
    spim_kernel *kernel;
    SPIM_TRY(spim_kernel_get(self->shot->device, "pool.cl", "", name, &kernel, err));
    return SPIM_LAUNCH(kernel, range, err, buffers[SPIM_CANVAS_POOL], buffers[SPIM_CANVAS_LAYERS],
                       SPIM_STRUCT(pool_job, job));
}

/* Rays are numbered here from the tile's corner, and rows of rays among those of the row set. */
static spim_status cast_patch(spim_caster *self, pool_job pool, spim_box patch, spim_error *err)
{
    const spim_rays *rays = &self->rays;
    int64_t pixel[2];
    for (int side = 0; side < 2; side++)
        pixel[side] = patch.start[side] / rays->grid.per_pixel[side];
    pool.width = (int)(spim_ceil_div(patch.stop[0], pool.across) - pixel[0]);
    pool.height = (int)(spim_ceil_div(patch.stop[1], pool.down) - pixel[1]);
    pool.lead_u = (int)(patch.start[0] % pool.across);
    pool.lead_v = (int)(patch.start[1] % pool.down);
    pool.target += (int)pixel[0];
    pool.first_row += (int)pixel[1] * pool.row_step;

    cast_job job = rays->job;
    job.first_u = (int)((int64_t)self->rect.start[0] * pool.across + patch.start[0] -
                        rays->grid.reference[0]);
    job.first_v = (int)((int64_t)(self->rect.start[1] + pool.first_row) * pool.down + pool.lead_v -
                        rays->grid.reference[1]);
    job.width = pool.ray_width = (int)spim_box_side(patch, 0);
    job.height = pool.ray_height = (int)spim_box_side(patch, 1);
    job.run_rows = pool.down;
    job.run_phase = pool.lead_v;
    job.gap_rows = (pool.row_step - 1) * pool.down;
    job.target = 0;
    job.target_row = pool.ray_row = (int)spim_round_up(job.width, PACKET);
    job.target_plane = pool.ray_plane = job.target_row * (int)spim_round_up(job.height, PACKET);

    SPIM_TRY(launch_rays(self, self->shot->canvas->buffers[SPIM_CANVAS_POOL], &job, err));
    return launch_pool(self, "pool", &pool, err);
}

/* How many of the row set's rays along one side come before ray number `ray` of the picture. */
static int64_t rays_before(const spim_caster *self, const pool_job *pool, int side, int64_t ray)
{
    int64_t each = self->rays.grid.per_pixel[side], pixels = side ? pool->height : pool->width;
    int64_t period = each * (side ? pool->row_step : 1);
    ray = spim_max(ray - each * (self->rect.start[side] + (side ? pool->first_row : 0)), 0);
    return spim_min(ray / period * each + spim_min(ray % period, each), pixels * each);
}

static spim_status cast_pooled(spim_caster *self, row_set rows, spim_progress progress,
                               spim_error *err)
{
    const spim_rays *rays = &self->rays;
    if (rows.first >= self->rect.size[1]) return SPIM_OK;
    pool_job pool = {.width = self->rect.size[0],
                     .height = (int)spim_ceil_div(self->rect.size[1] - rows.first, rows.step),
                     .across = (int)rays->grid.per_pixel[0],
                     .down = (int)rays->grid.per_pixel[1],
                     .target = rays->job.target,
                     .target_row = rays->job.target_row,
                     .target_plane = rays->job.target_plane,
                     .planes = rays->job.planes,
                     .first_row = rows.first,
                     .row_step = rows.step,
                     .fill = rows.fill,
                     .rows = self->rect.size[1],
                     .sign = self->sign};
    SPIM_TRY(launch_pool(self, "clear", &pool, err));

    int64_t start[2], size[2];
    for (int side = 0; side < 2; side++) {
        start[side] = rays_before(self, &pool, side, rays->grid.start[side]);
        size[side] = rays_before(self, &pool, side, rays->grid.stop[side]) - start[side];
        if (size[side] <= 0) return SPIM_OK;
    }
    spim_tiling patches = patches_over(self, size, self->shot->canvas->pool_rays);
    for (int64_t i = 0; i < patches.count; i++) {
        SPIM_TRY(spim_progress_report(progress, (double)i / (double)patches.count, err));
        spim_box patch = spim_tiling_at(&patches, i);
        for (int side = 0; side < 2; side++) {
            patch.start[side] += start[side];
            patch.stop[side] += start[side];
        }
        SPIM_TRY(cast_patch(self, pool, patch, err));
    }
    return SPIM_OK;
}

spim_status spim_caster_run(spim_caster *self, int first_part, int last_part,
                            spim_progress progress, spim_error *err)
{
    int parts = self->parts;
    if (parts == 1 && spim_is_one_ray_a_pixel(&self->rays.grid))
        return cast_directly(self, progress, err);
    for (int part = first_part; part <= last_part; part++)
        SPIM_TRY(cast_pooled(
            self, rows_of_part(part, parts),
            spim_progress_share(progress, part - first_part, last_part + 1 - first_part), err));
    return SPIM_OK;
}

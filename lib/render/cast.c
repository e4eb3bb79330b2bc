/* Launches are short enough for a display's watchdog. With one ray a pixel, the rays go straight
 * into the film. With more, or with interleaved parts, patches of rays go into the pool, and each
 * pixel then takes its own from there. */
#include "render/cast.h"

#include <stdlib.h>

#include "math/deskew.h"
#include "source/boxes.h"
#include "source/tiling.h"

enum {
    PACKET = 8,
    WIDEST_PATCH = 4096,
    /* A sweep, or a graphics card's texture units, visit about so many times as many voxels a
     * second. */
    QUICK_GAIN = 4,
};

/* All that decides the rays of one cast. */
typedef struct {
    spim_caster *caster;
    const spim_view *view;
    spim_volume *volumes[SPIM_MAX_MATES]; /* of the channel's mates */
    spim_voxel_space space;
    spim_rays rays;
    spim_rect rect;
    int parts;
    spim_phrase defines;
    spim_kernel *kernel;
    bool is_swept;
    bool adds; /* to pixels that other rays have filled */
    sweep_job sweep;
    lit_job lit;
} casting;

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

/* The kernel takes the most volumes that there may be, and reads those that there are. */
static spim_status launch_mates(const casting *self, spim_range range, spim_memory *target,
                                const cast_job *job, spim_error *err)
{
    spim_memory *const *buffers = self->caster->framebuffer->buffers;
    const spim_arg rest[] = {SPIM_ARGS(buffers[SPIM_BUFFER_CUTS], target,
                                       buffers[SPIM_BUFFER_TRANSFER], buffers[SPIM_BUFFER_LIGHT],
                                       SPIM_STRUCT(cast_job, job),
                                       SPIM_STRUCT(lit_job, &self->lit)),
                             {0}};
    spim_arg args[2 * SPIM_MAX_MATES + SPIM_COUNT(rest)], *next = args;
    for (int i = 0; i < SPIM_MAX_MATES; i++) {
        const spim_volume *volume = self->volumes[i % self->space.channel->mate_count];
        *next++ = spim_arg_memory(volume->voxels.memory);
        *next++ = spim_arg_memory(volume->grid);
    }
    memcpy(next, rest, sizeof rest);
    return spim_launch(self->kernel, range, args, err);
}

static spim_status launch_rays(casting *self, spim_memory *target, const cast_job *job,
                               spim_error *err)
{
    const spim_volume *volume = self->space.volume;
    spim_memory *cuts = self->caster->framebuffer->buffers[SPIM_BUFFER_CUTS];
    spim_range range = self->is_swept
                           ? spim_sweep_cover(&self->sweep, job)
                           : spim_voxels_packets(&volume->voxels, job->width, job->height);
    range.watch = &self->caster->watch;
    if (self->space.channel->mode->shares_ray) return launch_mates(self, range, target, job, err);
    if (self->is_swept)
        return SPIM_LAUNCH(self->kernel, range, err, volume->voxels.memory, volume->grid, cuts,
                           target, SPIM_STRUCT(cast_job, job),
                           SPIM_STRUCT(sweep_job, &self->sweep));
    return SPIM_LAUNCH(self->kernel, range, err, volume->voxels.memory, volume->grid, cuts, target,
                       SPIM_STRUCT(cast_job, job));
}

/* Patches of at most `most_rays`, and of even size, over `size` rays. */
static spim_tiling patches_over(const casting *self, const int64_t size[2], int64_t most_rays)
{
    const spim_device *device = self->caster->device;
    bool must_yield = (self->caster->params.flags & SPIM_RENDER_PROGRESSIVE) &&
                      device->facts.type == SPIM_DEVICE_CPU;
    bool is_quick =
        self->is_swept || (!device->facts.shares_host_memory &&
                           spim_voxels_are_filtered(&self->space.volume->voxels, false));
    int64_t visits = spim_launch_limit(device) * (is_quick ? QUICK_GAIN : 1);
    visits /= self->space.channel->mate_count;
    most_rays = spim_min(most_rays, visits / (must_yield ? 8 : 1) / self->rays.longest);
    int64_t width = spim_clamp(most_rays / PACKET / PACKET * PACKET, PACKET, WIDEST_PATCH);
    width = spim_round_up(spim_ceil_div(size[0], spim_ceil_div(size[0], width)), PACKET);
    int64_t height = spim_max(most_rays / width / PACKET * PACKET, PACKET);
    height = spim_round_up(spim_ceil_div(size[1], spim_ceil_div(size[1], height)), PACKET);
    return spim_tiling_of((spim_box){.stop = {size[0], size[1], 1}},
                          (const int64_t[]){width, height, 1});
}

static spim_status cast_directly(casting *self, spim_progress progress, spim_error *err)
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
        SPIM_TRY(
            launch_rays(self, self->caster->framebuffer->buffers[SPIM_BUFFER_LAYERS], &job, err));
    }
    return SPIM_OK;
}

static spim_status launch_pool(casting *self, const char *name, const pool_job *job,
                               spim_error *err)
{
    spim_memory *const *buffers = self->caster->framebuffer->buffers;
    spim_range range = {{job->width, job->height}, {32, 4}, &self->caster->watch};
    spim_kernel *kernel;
    SPIM_TRY(spim_kernel_get(self->caster->device, "pool.cl", "", name, &kernel, err));
    return SPIM_LAUNCH(kernel, range, err, buffers[SPIM_BUFFER_POOL], buffers[SPIM_BUFFER_LAYERS],
                       SPIM_STRUCT(pool_job, job));
}

/* Rays are numbered here from the tile's corner, and rows of rays among those of the row set. */
static spim_status cast_patch(casting *self, pool_job pool, spim_box patch, spim_error *err)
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

    SPIM_TRY(launch_rays(self, self->caster->framebuffer->buffers[SPIM_BUFFER_POOL], &job, err));
    return launch_pool(self, "pool", &pool, err);
}

/* How many of the row set's rays along one side come before ray number `ray` of the picture. */
static int64_t rays_before(const casting *self, const pool_job *pool, int side, int64_t ray)
{
    int64_t each = self->rays.grid.per_pixel[side], pixels = side ? pool->height : pool->width;
    int64_t period = each * (side ? pool->row_step : 1);
    ray = spim_max(ray - each * (self->rect.start[side] + (side ? pool->first_row : 0)), 0);
    return spim_min(ray / period * each + spim_min(ray % period, each), pixels * each);
}

static spim_status cast_pooled(casting *self, row_set rows, spim_progress progress, spim_error *err)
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
                     .sign = self->space.channel->mode->extreme < 0 ? -1.0F : 1.0F};
    if (!self->adds) SPIM_TRY(launch_pool(self, "clear", &pool, err));

    int64_t start[2], size[2];
    for (int side = 0; side < 2; side++) {
        start[side] = rays_before(self, &pool, side, rays->grid.start[side]);
        size[side] = rays_before(self, &pool, side, rays->grid.stop[side]) - start[side];
        if (size[side] <= 0) return SPIM_OK;
    }
    spim_tiling patches = patches_over(self, size, self->caster->framebuffer->pool_rays);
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

static spim_status cast_parts(casting *self, int first_part, int last_part, spim_progress progress,
                              spim_error *err)
{
    int parts = self->parts;
    if (parts == 1 && !self->adds && spim_is_one_ray_a_pixel(&self->rays.grid))
        return cast_directly(self, progress, err);
    for (int part = first_part; part <= last_part; part++)
        SPIM_TRY(cast_pooled(
            self, rows_of_part(part, parts),
            spim_progress_share(progress, part - first_part, last_part + 1 - first_part), err));
    return SPIM_OK;
}

static bool is_along(cl_float4 v, int axis)
{
    for (int i = 0; i < 3; i++)
        if (v.s[i] != (i == axis ? 1.0F : 0.0F)) return false;
    return true;
}

/* The view that a bare `render` gives, the maximum along z with a pixel on each voxel, is what the
 * statistics gathered while the volume streamed in. It is copied, sparing a second pass over
 * memory. */
static bool is_front_view(const spim_voxel_space *space, const spim_rays *rays)
{
    const spim_statistics *statistics = &space->volume->statistics;
    const cast_job *job = &rays->job;
    bool same_voxels = !spim_is_reduced(space->volume->spec.factors) && statistics->stride == 1 &&
                       spim_box_holds(space->instance->region.box, statistics->box) && !job->cuts &&
                       !space->instance->is_skewed;
    bool same_rays = !space->camera->perspective && spim_is_one_ray_a_pixel(&rays->grid) &&
                     is_along(job->origin_u, 0) && is_along(job->origin_v, 1) &&
                     is_along(job->direction, 2);
    for (int axis = 0; axis < 2; axis++)
        same_rays &= fabsf(remainderf(job->origin.s[axis], 1)) < TOLERANCE &&
                     fabsf(job->origin.s[axis]) < 1e6F;
    return spim_mode_is_maximum(space->channel->mode) && job->planes == 1 && same_voxels &&
           same_rays;
}

static spim_status copy_front_view(const spim_statistics *statistics, const spim_rays *rays,
                                   spim_rect rect, spim_framebuffer *framebuffer, spim_error *err)
{
    const cast_job *job = &rays->job;
    int64_t first[2]; /* the statistics's column and row under the tile's corner */
    for (int side = 0; side < 2; side++)
        first[side] = lroundf(job->origin.s[side] - job->voxels.first.s[side]) + rect.start[side] -
                      rays->grid.reference[side];

    size_t bytes = (size_t)framebuffer->row * (size_t)rect.size[1] * sizeof(float);
    float *values = malloc(bytes), *next = values;
    if (!values) return spim_fail_memory(err, "a layer");
    for (int64_t y = first[1]; y < first[1] + rect.size[1]; y++)
        for (int64_t x = first[0]; x < first[0] + framebuffer->row; x++) {
            bool inside = x >= 0 && x < statistics->width && y >= 0 && y < statistics->height;
            float peak = inside ? statistics->peaks[y * statistics->width + x] : -INFINITY;
            *next++ = peak > -INFINITY ? peak : NAN;
        }
    spim_status status = spim_buffer_write(framebuffer->buffers[SPIM_BUFFER_LAYERS],
                                           (size_t)job->target * sizeof(float), values, bytes, err);
    free(values);
    return status;
}

/* Sets only what the mode reads, so that other changes do not count as new rays. */
static void set_mode(casting *self, const double window[2])
{
    const spim_channel_desc *channel = self->space.channel;
    const spim_statistics *statistics = &self->space.volume->statistics;
    cast_job *job = &self->rays.job;
    job->peak = channel->mode->extreme < 0 ? -statistics->min : statistics->max;
    job->target_row = self->caster->framebuffer->row;
    job->target_plane = self->caster->framebuffer->plane;
    if (channel->mode->shows == SPIM_SHOWS_SURFACE && !channel->is_labels) {
        job->iso = (float)spim_iso_level(channel, window);
        job->smooth = self->space.desc->smooth;
    }
    if (channel->mode->absorbs) {
        job->window_low = (float)window[0];
        job->window_half = (float)((window[1] - window[0]) / 2);
        job->density = (float)channel->density;
    }
}

static void set_defines(casting *self)
{
    const spim_channel_desc *channel = self->space.channel;
    const spim_mode_row *mode = channel->mode;
    const int place = self->space.instance->channel;
    /* Occlusion needs a depth even of a mode that has none to show. */
    const bool with_depth = mode->extreme
                                ? self->rays.job.planes > PLANE_DEPTH
                                : !mode->has_depth && spim_is_occluded(self->space.desc, place);
    spim_voxels all = self->space.volume->voxels;
    for (int i = 1; i < channel->mate_count; i++) {
        all.has_gaps |= self->volumes[i]->voxels.has_gaps;
        all.fine_steps |= self->volumes[i]->voxels.fine_steps;
    }
    char sharing[40] = "";
    if (mode->shares_ray)
        spim_format(sharing, sizeof sharing, " -DCHANNELS=%d -DSHADES=%d", channel->mate_count,
                    spim_casts_shadows(self->space.desc, place));
    spim_format(self->defines.text, sizeof self->defines.text,
                "%s %s -DMINIMUM=%d -DWITH_DEPTH=%d%s%s",
                spim_voxels_defines(&all, channel->nearest).text, mode->defines, mode->extreme < 0,
                with_depth, self->space.instance->is_skewed ? " -DSKEWED" : "", sharing);
}

static void warn_of_thin_slab(const casting *self)
{
    const spim_mode_row *mode = self->space.channel->mode;
    const float *depth = self->rays.job.depth.s,
                *direction = self->rays.job.direction.s; /* one voxel long */
    const double step = fabs((double)depth[0] * direction[0] + (double)depth[1] * direction[1] +
                             (double)depth[2] * direction[2]);
    if (!mode->is_plane && !mode->shares_ray && mode->shows != SPIM_SHOWS_SURFACE &&
        self->space.desc->slab < 0.999 * step)
        spim_log(self->caster->logger, SPIM_LOG_WARNING,
                 "the slab is thinner than a voxel, so rays may take no sample in it; --mode slice "
                 "shows a single plane");
}

/* For a casting whose caster, view, volumes and rectangle are set. */
static spim_status aim(casting *self, const spim_brick *brick, int planes, spim_error *err)
{
    const spim_view *view = self->view;
    const spim_instance *instance = &view->instances[brick->instance];
    self->space = (spim_voxel_space){view->desc, instance, self->volumes[0],
                                     brick->is_whole ? NULL : &brick->owned,
                                     self->caster->params.flags & SPIM_RENDER_DRAFT};
    SPIM_TRY(spim_rays_build(&self->space, self->caster->logger, &self->rays, err));
    self->rays.job.planes = planes;
    set_mode(self, view->windows[instance->channel]);
    set_defines(self);
    warn_of_thin_slab(self);
    return SPIM_OK;
}

static spim_status get_kernel(casting *self, spim_error *err)
{
    const spim_mode_row *mode = self->space.channel->mode;
    const char *traversal = self->is_swept ? "sweep" : "cast";
    char files[64];
    spim_format(files, sizeof files, "%s %s.cl", mode->step, traversal);
    return spim_kernel_get(self->caster->device, mode->shares_ray ? mode->step : files,
                           self->defines.text, traversal, &self->kernel, err);
}

static spim_status cast_rays(casting *self, int first_part, int last_part, spim_progress progress,
                             spim_error *err)
{
    const spim_rays *rays = &self->rays;
    spim_framebuffer *framebuffer = self->caster->framebuffer;
    const int channel = self->space.instance->channel;
    if (!spim_stops_of(self->view, channel) && is_front_view(&self->space, rays))
        return copy_front_view(&self->space.volume->statistics, rays, self->rect, framebuffer, err);

    const spim_mode_row *mode = self->space.channel->mode;
    const double *slant = self->space.slant.at;
    const cl_int4 reach = {
        {(cl_int)spim_slant_reach(slant[0]), (cl_int)spim_slant_reach(slant[1])}};
    self->is_swept = !mode->shares_ray && spim_sweep_plan(&self->space, &rays->job, &self->sweep);
    for (int i = 0; i < self->space.channel->mate_count && mode->skips; i++)
        SPIM_TRY(spim_volume_prepare_grid(self->volumes[i], mode->extreme < 0, reach,
                                          self->is_swept ? 1 : 2, err));
    if (mode->shares_ray)
        SPIM_TRY(spim_lit_prepare(self->caster, self->view, &self->space, &self->lit, err));
    SPIM_TRY(spim_framebuffer_upload(framebuffer, SPIM_BUFFER_CUTS, rays->cuts,
                                     (size_t)rays->job.cuts * sizeof *rays->cuts, 0, err));
    SPIM_TRY(spim_stops_upload(self->caster, self->view, channel, self->rect, &self->rays, err));
    if (self->is_swept) spim_log(self->caster->logger, SPIM_LOG_DEBUG, "sweeping the rays");
    SPIM_TRY(get_kernel(self, err));
    return cast_parts(self, first_part, last_part, progress, err);
}

/* In perspective, denser rays follow where the first have spread too far apart. */
static spim_status cast(casting *self, int first_part, int last_part, spim_progress progress,
                        spim_error *err)
{
    if (isinf(self->rays.grid.sure_depth))
        return cast_rays(self, first_part, last_part, progress, err);

    spim_render_desc behind = *self->space.desc;
    behind.dense_rays = true;
    spim_camera_cut_at_depth(&behind.camera, self->rays.grid.sure_depth, -behind.camera.facing);
    casting more = *self;
    more.space.desc = &behind;
    more.adds = true;
    SPIM_TRY(spim_rays_build(&more.space, self->caster->logger, &more.rays, err));
    const cast_job *first = &self->rays.job;
    cast_job *job = &more.rays.job;
    job->planes = first->planes;
    job->target = first->target;
    job->threshold = first->threshold;
    set_mode(&more, self->view->windows[self->space.instance->channel]);
    /* A part also fills the rows of those after it, so it must be whole before they begin. */
    const int count = 2 * (last_part + 1 - first_part);
    for (int i = 0; i < count; i++)
        SPIM_TRY(cast_rays(i % 2 ? &more : self, first_part + i / 2, first_part + i / 2,
                           spim_progress_share(progress, i, count), err));
    return SPIM_OK;
}

static uint64_t key_of(const casting *self)
{
    const spim_rays *rays = &self->rays;
    const char *step = self->space.channel->mode->step;
    const int64_t others[] = {
        (int64_t)self->space.volume->serial, self->parts, self->caster->framebuffer->needs.margin,
        (int64_t)spim_lit_key(self->caster, self->view, self->space.instance->channel),
        (int64_t)spim_stops_key(self->view, self->space.instance->channel)};
    uint64_t key =
        spim_hash(0, rays, offsetof(spim_rays, cuts) + (size_t)rays->job.cuts * sizeof *rays->cuts);
    key = spim_hash(spim_hash(key, &self->rect, sizeof self->rect), others, sizeof others);
    return spim_hash(spim_hash(key, step, strlen(step)), self->defines.text,
                     strlen(self->defines.text));
}

spim_status spim_cast_tile(spim_caster *caster, const spim_view *view, int channel, int64_t tile,
                           int last_part, float threshold, spim_progress progress, bool *is_new,
                           spim_error *err)
{
    const spim_channel_desc *own = &view->desc->channels[channel];
    spim_film *film = &view->films[channel];
    casting self = {caster, view, .rect = spim_framebuffer_tile(caster->framebuffer, tile, true),
                    .parts = caster->params.parts};
    for (int i = 0; i < own->mate_count; i++)
        self.volumes[i] = view->supply->volumes[spim_cast_instance(view->desc, own, i)];
    const spim_brick whole = {own->first, true};
    SPIM_TRY(aim(&self, &whole, film->planes - spim_is_occluded(view->desc, channel), err));
    self.rays.job.target = film->first_plane * caster->framebuffer->plane;
    const uint64_t key = key_of(&self);
    if (film->key != key || film->threshold > threshold) {
        /* The same rays are cast once more for a lower gamma, and then serve any. */
        film->threshold =
            film->key == key ? fminf(threshold, (float)view->windows[channel][0]) : threshold;
        film->parts_done = 0;
    }
    *is_new = film->parts_done <= last_part;
    if (!*is_new) return SPIM_OK;

    film->key = 0;
    self.rays.job.threshold = film->threshold;
    SPIM_TRY(cast(&self, film->parts_done, last_part, progress, err));
    film->key = key;
    film->parts_done = last_part + 1;
    return SPIM_OK;
}

spim_status spim_cast_brick(spim_caster *caster, const spim_view *view, const spim_brick *brick,
                            spim_volume *const *volumes, const spim_host_layers *patch,
                            spim_progress progress, spim_error *err)
{
    spim_framebuffer *framebuffer = caster->framebuffer;
    casting self = {caster, view, .rect = patch->rect, .parts = 1};
    for (int i = 0; i < view->desc->channels[view->instances[brick->instance].channel].mate_count;
         i++)
        self.volumes[i] = volumes[i];
    SPIM_TRY(aim(&self, brick, patch->planes, err));
    self.rays.job.threshold = view->films[self.space.instance->channel].threshold;
    spim_framebuffer_forget(framebuffer);
    SPIM_TRY(cast(&self, 0, 0, progress, err));
    for (size_t plane = 0; plane < (size_t)patch->planes; plane++) {
        const spim_rows rows = {.offset = sizeof(float) * plane * (size_t)framebuffer->plane,
                                .pitch = sizeof(float) * (size_t)framebuffer->row,
                                .host_pitch = sizeof(float) * patch->row,
                                .length = sizeof(float) * patch->row,
                                .count = (size_t)patch->rect.size[1]};
        SPIM_TRY(spim_buffer_read_rows(framebuffer->buffers[SPIM_BUFFER_LAYERS], rows,
                                       patch->data + plane * patch->plane, err));
    }
    return SPIM_OK;
}

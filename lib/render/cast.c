/* Casting one channel over one tile, in launches that are short enough for a watchdog.
 *
 * With one ray a pixel, the rays go straight into the layers. With more, or with interleaved
 * parts, patches of rays go into the pool, and each pixel then takes its own from there. */
#include <string.h>

#include "render/front_view.h"
#include "render/shot.h"
#include "source/tiling.h"

enum { PACKET = 8, WIDEST_PATCH = 2048 };

typedef struct {
    spim_shot *shot;
    spim_volume *volume;
    spim_rays rays;
    spim_rect rect;
    spim_kernel *kernel;
    float sign;
} caster;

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

static spim_status launch_rays(caster *self, spim_memory *target, const cast_job *job,
                               spim_error *err)
{
    spim_range range = spim_voxels_packets(&self->volume->voxels, job->width, job->height);
    range.watch = &self->shot->watch;
    return SPIM_LAUNCH(self->kernel, range, err, self->volume->voxels.memory, self->volume->grid,
                       self->shot->canvas->buffers[SPIM_CANVAS_CUTS], target,
                       SPIM_STRUCT(cast_job, job));
}

/* Patches of at most `most_rays`, and of even size, over `size` rays. */
static spim_tiling patches_over(const caster *self, const int64_t size[2], int64_t most_rays)
{
    most_rays = spim_min(most_rays, spim_launch_limit(self->shot->device) / self->rays.longest);
    int64_t width = spim_clamp(most_rays / PACKET / PACKET * PACKET, PACKET, WIDEST_PATCH);
    width = spim_round_up(spim_ceil_div(size[0], spim_ceil_div(size[0], width)), PACKET);
    int64_t height = spim_max(most_rays / width / PACKET * PACKET, PACKET);
    height = spim_round_up(spim_ceil_div(size[1], spim_ceil_div(size[1], height)), PACKET);
    return spim_tiling_of((spim_box){.stop = {size[0], size[1], 1}},
                          (const int64_t[]){width, height, 1});
}

static spim_status cast_directly(caster *self, spim_progress progress, spim_error *err)
{
    spim_rect rect = self->rect;
    spim_tiling patches =
        patches_over(self, (const int64_t[]){rect.size[0], rect.size[1]}, INT64_MAX);
    for (int64_t i = 0; i < patches.count; i++) {
        SPIM_TRY(spim_progress_report(progress, (double)i / (double)patches.count, err));
        spim_box patch = spim_tiling_at(&patches, i);
        cast_job job = self->rays.job;
        job.first_u = (int)(rect.start[0] + patch.start[0] - self->rays.reference[0]);
        job.first_v = (int)(rect.start[1] + patch.start[1] - self->rays.reference[1]);
        job.width = (int)spim_box_side(patch, 0);
        job.height = (int)spim_box_side(patch, 1);
        job.target += (int)(patch.start[1] * job.target_row + patch.start[0]);
        SPIM_TRY(launch_rays(self, self->shot->canvas->buffers[SPIM_CANVAS_LAYERS], &job, err));
    }
    return SPIM_OK;
}

static spim_status launch_pool(caster *self, const char *name, const pool_job *job, spim_error *err)
{
    spim_memory *const *buffers = self->shot->canvas->buffers;
    spim_range range = {{job->width, job->height}, {32, 4}, &self->shot->watch};
    spim_kernel *kernel;
    SPIM_TRY(spim_kernel_get(self->shot->device, "pool.cl", "", name, &kernel, err));
    return SPIM_LAUNCH(kernel, range, err, buffers[SPIM_CANVAS_POOL], buffers[SPIM_CANVAS_LAYERS],
                       SPIM_STRUCT(pool_job, job));
}

/* Rays are numbered here from the tile's corner, and rows of rays among those of the row set. */
static spim_status cast_patch(caster *self, pool_job pool, spim_box patch, spim_error *err)
{
    const spim_rays *rays = &self->rays;
    int64_t pixel[2];
    for (int side = 0; side < 2; side++) pixel[side] = patch.start[side] / rays->per_pixel[side];
    pool.width = (int)(spim_ceil_div(patch.stop[0], pool.across) - pixel[0]);
    pool.height = (int)(spim_ceil_div(patch.stop[1], pool.down) - pixel[1]);
    pool.lead_u = (int)(patch.start[0] % pool.across);
    pool.lead_v = (int)(patch.start[1] % pool.down);
    pool.target += (int)pixel[0];
    pool.first_row += (int)pixel[1] * pool.row_step;

    cast_job job = rays->job;
    job.first_u =
        (int)((int64_t)self->rect.start[0] * pool.across + patch.start[0] - rays->reference[0]);
    job.first_v = (int)((int64_t)(self->rect.start[1] + pool.first_row) * pool.down + pool.lead_v -
                        rays->reference[1]);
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
static int64_t rays_before(const caster *self, const pool_job *pool, int side, int64_t ray)
{
    int64_t each = self->rays.per_pixel[side], pixels = side ? pool->height : pool->width;
    int64_t period = each * (side ? pool->row_step : 1);
    ray = spim_max(ray - each * (self->rect.start[side] + (side ? pool->first_row : 0)), 0);
    return spim_min(ray / period * each + spim_min(ray % period, each), pixels * each);
}

static spim_status cast_pooled(caster *self, row_set rows, spim_progress progress, spim_error *err)
{
    const spim_rays *rays = &self->rays;
    if (rows.first >= self->rect.size[1]) return SPIM_OK;
    pool_job pool = {.width = self->rect.size[0],
                     .height = (int)spim_ceil_div(self->rect.size[1] - rows.first, rows.step),
                     .across = (int)rays->per_pixel[0],
                     .down = (int)rays->per_pixel[1],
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
        start[side] = rays_before(self, &pool, side, rays->start[side]);
        size[side] = rays_before(self, &pool, side, rays->stop[side]) - start[side];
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

/* Sets only what the mode reads, so that other changes do not count as new rays. */
static void set_mode(const spim_shot *shot, int channel, cast_job *job)
{
    const spim_shown *shown = &shot->layout.channels[channel];
    const spim_survey *survey = &shot->volumes[channel]->survey;
    const double *window = shot->windows[channel];
    job->peak = shown->mode == SPIM_MODE_MIN ? -survey->min : survey->max;
    job->target = shot->planes[channel].first * shot->canvas->plane;
    job->target_row = shot->canvas->row;
    job->target_plane = shot->canvas->plane;
    job->planes = (int)spim_min(shot->planes[channel].count, PLANE_OCCLUSION);
    if (shown->mode == SPIM_MODE_ISO) {
        job->iso = (float)(isnan(shown->iso) ? (window[0] + window[1]) / 2 : shown->iso);
        job->smooth = (int)ceil(spim_scene_number(shot->scene, SPIM_OPT_SMOOTH, 0));
    }
    if (shown->mode == SPIM_MODE_BLEND || shown->mode == SPIM_MODE_ATTENUATED) {
        job->window_low = (float)window[0];
        job->window_half = (float)((window[1] - window[0]) / 2);
        job->density = (float)shown->density;
    }
}

/* A maximum at or below the window's low end looks like no hit at all, if that end is black. */
static float least_of_interest(const spim_shot *shot, int channel, bool exact_values)
{
    const spim_shown *shown = &shot->layout.channels[channel];
    float bottom[3] = {0};
    if (shown->mode == SPIM_MODE_MAX && shown->color.map)
        spim_color_map_at(shown->color.map, 0, bottom);
    bool is_maximum = shown->mode == SPIM_MODE_MAX || shown->mode == SPIM_MODE_DEPTH;
    bool hidden = is_maximum && !exact_values && bottom[0] + bottom[1] + bottom[2] == 0;
    return hidden ? (float)shot->windows[channel][0] : -INFINITY;
}

static spim_phrase defines_for(spim_view_of_volume view, const cast_job *job)
{
    static const char *const modes[] = {
        [SPIM_MODE_MAX] = "EXTREME", [SPIM_MODE_ATTENUATED] = "ATTENUATED",
        [SPIM_MODE_ISO] = "ISO",     [SPIM_MODE_BLEND] = "BLEND",
        [SPIM_MODE_MEAN] = "MEAN",   [SPIM_MODE_SUM] = "SUM",
        [SPIM_MODE_MIN] = "EXTREME", [SPIM_MODE_DEPTH] = "EXTREME",
        [SPIM_MODE_SLICE] = "SLICE"};
    spim_mode mode = view.shown->mode;
    spim_phrase defines;
    spim_format(defines.text, sizeof defines.text, "%s -DMODE_%s -DMINIMUM=%d -DWITH_DEPTH=%d",
                spim_voxels_defines(&view.volume->voxels, view.nearest).text, modes[mode],
                mode == SPIM_MODE_MIN, spim_mode_is_extreme(mode) && job->planes > PLANE_DEPTH);
    return defines;
}

static uint64_t key_of(const caster *self, int channel, const char *defines)
{
    const spim_rays *rays = &self->rays;
    const int64_t others[] = {(int64_t)self->volume->serial, self->shot->params.parts,
                              self->shot->planes[channel].count, self->shot->canvas->needs.margin};
    uint64_t key =
        spim_hash(0, rays, offsetof(spim_rays, cuts) + (size_t)rays->job.cuts * sizeof *rays->cuts);
    key = spim_hash(key, &self->rect, sizeof self->rect);
    return spim_hash(spim_hash(key, others, sizeof others), defines, strlen(defines));
}

static void note_thin_slab(spim_shot *shot, const cast_job *job, spim_mode mode)
{
    const float *direction = job->direction.s; /* one voxel long */
    double step =
        fabs((double)job->depth.s[0] * direction[0] + (double)job->depth.s[1] * direction[1] +
             (double)job->depth.s[2] * direction[2]);
    if (spim_scene_has(shot->scene, SPIM_OPT_SLAB) && mode != SPIM_MODE_SLICE &&
        mode != SPIM_MODE_ISO && spim_scene_number(shot->scene, SPIM_OPT_SLAB, 0) < 0.999 * step)
        spim_log(shot->logger, SPIM_LOG_NOTE,
                 "the slab is thinner than a voxel, so rays may take no sample in it; --mode slice "
                 "shows a single plane");
}

static spim_status cast_parts(caster *self, spim_mode mode, const char *defines, int first_part,
                              int last_part, spim_progress progress, spim_error *err)
{
    const spim_rays *rays = &self->rays;
    bool skips = mode != SPIM_MODE_MEAN && mode != SPIM_MODE_SUM && mode != SPIM_MODE_SLICE;
    if (skips) SPIM_TRY(spim_volume_prepare_grid(self->volume, mode == SPIM_MODE_MIN, err));
    SPIM_TRY(spim_canvas_upload(self->shot->canvas, SPIM_CANVAS_CUTS, rays->cuts,
                                (size_t)rays->job.cuts * sizeof *rays->cuts, err));
    SPIM_TRY(spim_kernel_get(self->shot->device, "cast.cl", defines, "cast", &self->kernel, err));

    int parts = self->shot->params.parts;
    if (parts == 1 && rays->per_pixel[0] == 1 && rays->per_pixel[1] == 1)
        return cast_directly(self, progress, err);
    for (int part = first_part; part <= last_part; part++)
        SPIM_TRY(cast_pooled(
            self, rows_of_part(part, parts),
            spim_progress_share(progress, part - first_part, last_part + 1 - first_part), err));
    return SPIM_OK;
}

spim_status spim_shot_cast(spim_shot *shot, int channel, int64_t tile, int last_part,
                           bool exact_values, spim_progress progress, spim_error *err)
{
    const spim_shown *shown = &shot->layout.channels[channel];
    bool nearest =
        spim_scene_number(shot->scene, SPIM_OPT_INTERPOLATION, 0) == SPIM_INTERPOLATION_NEAREST;
    spim_view_of_volume view = {&shot->camera, &shot->layout, shown, shot->volumes[channel],
                                nearest};
    caster self = {.shot = shot,
                   .volume = shot->volumes[channel],
                   .rect = spim_canvas_tile(shot->canvas, tile, true),
                   .sign = shown->mode == SPIM_MODE_MIN ? -1.0F : 1.0F};
    SPIM_TRY(spim_rays_build(view, shot->logger, &self.rays, err));
    set_mode(shot, channel, &self.rays.job);
    note_thin_slab(shot, &self.rays.job, shown->mode);
    spim_phrase defines = defines_for(view, &self.rays.job);

    spim_canvas_slot *slot = &shot->canvas->slots[channel];
    spim_canvas_slot now = {key_of(&self, channel, defines.text), self.rays.job.target,
                            shot->planes[channel].count * shot->canvas->plane, 0,
                            least_of_interest(shot, channel, exact_values)};
    if (slot->key == now.key && slot->least <= now.least) now = *slot;
    if (now.parts_done > last_part) return SPIM_OK;
    spim_canvas_evict(shot->canvas, now);

    self.rays.job.least = now.least;
    if (spim_is_front_view(view, &self.rays))
        SPIM_TRY(
            spim_front_view_copy(&self.volume->survey, &self.rays, self.rect, shot->canvas, err));
    else
        SPIM_TRY(
            cast_parts(&self, shown->mode, defines.text, now.parts_done, last_part, progress, err));
    SPIM_TRY(spim_shot_occlude(shot, channel, tile, err));
    now.parts_done = last_part + 1;
    *slot = now;
    return SPIM_OK;
}

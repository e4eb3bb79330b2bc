/* What to cast for a channel, and whether its layers already hold that. */
#include <string.h>

#include "base/deskew.h"
#include "render/front_view.h"
#include "render/patches.h"
#include "scene/look.h"

/* Sets only what the mode reads, so that other changes do not count as new rays. */
static void set_mode(const spim_shot *shot, int channel, const spim_survey *survey, cast_job *job)
{
    const spim_shown *shown = &shot->layout.channels[channel];
    const double *window = shot->windows[channel];
    job->peak = shown->mode == SPIM_MODE_MIN ? -survey->min : survey->max;
    job->target_row = shot->canvas->row;
    job->target_plane = shot->canvas->plane;
    if (shown->mode == SPIM_MODE_ISO) {
        job->iso = (float)spim_shot_iso(shot, channel);
        job->smooth = (int)ceil(spim_scene_number(shot->scene, SPIM_OPT_SMOOTH, 0));
    }
    if (spim_mode_absorbs(shown->mode)) {
        job->window_low = (float)window[0];
        job->window_half = (float)((window[1] - window[0]) / 2);
        job->density = (float)shown->density;
    }
}

float spim_shot_black(const spim_shot *shot, int channel)
{
    const spim_shown *shown = &shot->layout.channels[channel];
    const double *window = shot->windows[channel];
    if (shown->mode != SPIM_MODE_MAX || shown->color.map || spim_shot_bits(shot) > 8)
        return -INFINITY;
    return (float)(window[0] + (window[1] - window[0]) * pow(0.499 / 255, 1 / shown->gamma));
}

float spim_shot_least(const spim_shot *shot, int channel)
{
    const spim_shown *shown = &shot->layout.channels[channel];
    spim_look look = spim_look_of(shot->scene);
    bool hidden = shown->mode == SPIM_MODE_DEPTH ||
                  (shown->mode == SPIM_MODE_MAX && spim_look_hides_low_end(&look, &shown->color));
    /* Otherwise a lower gamma may follow, which must not cast again. */
    bool is_passing =
        shot->is_one_of_many || (shot->params.flags & (SPIM_RENDER_DRAFT | SPIM_RENDER_ONCE));
    if (!hidden) return -INFINITY;
    return fmaxf((float)shot->windows[channel][0],
                 is_passing ? spim_shot_black(shot, channel) : -INFINITY);
}

static spim_phrase defines_for(const spim_voxel_space *space, const cast_job *job, int planes)
{
    static const char *const modes[] = {
        [SPIM_MODE_MAX] = "EXTREME", [SPIM_MODE_ATTENUATED] = "ATTENUATED",
        [SPIM_MODE_ISO] = "ISO",     [SPIM_MODE_BLEND] = "BLEND",
        [SPIM_MODE_MEAN] = "MEAN",   [SPIM_MODE_SUM] = "SUM",
        [SPIM_MODE_MIN] = "EXTREME", [SPIM_MODE_DEPTH] = "EXTREME",
        [SPIM_MODE_SLICE] = "SLICE", [SPIM_MODE_FIRST_LABEL] = "FIRST_LABEL"};
    spim_mode mode = space->shown->mode;
    bool with_depth = mode == SPIM_MODE_BLEND
                          ? planes > PLANE_OCCLUSION
                          : spim_mode_is_extreme(mode) && job->planes > PLANE_DEPTH;
    spim_phrase defines;
    spim_format(defines.text, sizeof defines.text, "%s -DMODE_%s -DMINIMUM=%d -DWITH_DEPTH=%d%s",
                spim_voxels_defines(&space->volume->voxels, space->shown->nearest).text,
                modes[mode], mode == SPIM_MODE_MIN, with_depth,
                space->shown->is_skewed ? " -DSKEWED" : "");
    return defines;
}

static uint64_t key_of(const spim_caster *self, int channel, const char *defines)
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
        spim_log(shot->logger, SPIM_LOG_WARNING,
                 "the slab is thinner than a voxel, so rays may take no sample in it; --mode slice "
                 "shows a single plane");
}

/* A caster with all that decides its rays. */
typedef struct {
    spim_caster caster;
    spim_voxel_space space;
    spim_phrase defines;
} aimed;

static spim_status aim(spim_shot *shot, const spim_portion *portion, spim_rect rect, aimed *self,
                       spim_error *err)
{
    const spim_shown *shown = &shot->layout.channels[portion->piece];
    int channel = portion->piece % shot->layout.count;
    self->space =
        (spim_voxel_space){&shot->camera,   &shot->layout,  shown,
                           portion->volume, portion->owned, shot->params.flags & SPIM_RENDER_DRAFT};
    spim_voxel_space_place(&self->space);
    self->caster = (spim_caster){.shot = shot,
                                 .volume = portion->volume,
                                 .rect = rect,
                                 .parts = 1,
                                 .sign = shown->mode == SPIM_MODE_MIN ? -1.0F : 1.0F};
    cast_job *job = &self->caster.rays.job;
    SPIM_TRY(spim_rays_build(&self->space, shot->logger, &self->caster.rays, err));
    set_mode(shot, channel, &portion->volume->survey, job);
    job->planes = portion->planes;
    note_thin_slab(shot, job, shown->mode);
    self->defines = defines_for(&self->space, job, shot->planes[channel].count);
    return SPIM_OK;
}

static spim_status cast_parts(aimed *self, int first_part, int last_part, spim_progress progress,
                              spim_error *err)
{
    spim_caster *caster = &self->caster;
    const spim_rays *rays = &caster->rays;
    spim_canvas *canvas = caster->shot->canvas;
    if (spim_is_front_view(&self->space, rays))
        return spim_front_view_copy(&caster->volume->survey, rays, caster->rect, canvas, err);

    spim_mode mode = self->space.shown->mode;
    const double *slant = self->space.slant.at;
    cl_int4 reach = {{(cl_int)spim_slant_reach(slant[0]), (cl_int)spim_slant_reach(slant[1])}};
    if (mode != SPIM_MODE_MEAN && mode != SPIM_MODE_SUM && mode != SPIM_MODE_SLICE)
        SPIM_TRY(spim_volume_prepare_grid(caster->volume, mode == SPIM_MODE_MIN, reach, err));
    SPIM_TRY(spim_canvas_upload(canvas, SPIM_CANVAS_CUTS, rays->cuts,
                                (size_t)rays->job.cuts * sizeof *rays->cuts, err));
    bool swept = caster->is_swept = spim_sweep_plan(&self->space, &rays->job, &caster->sweep);
    if (swept) spim_log(caster->shot->logger, SPIM_LOG_DEBUG, "sweeping the rays");
    SPIM_TRY(spim_kernel_get(caster->shot->device, swept ? "sweep.cl" : "cast.cl",
                             self->defines.text, swept ? "sweep" : "cast", &caster->kernel, err));
    return spim_caster_run(caster, first_part, last_part, progress, err);
}

spim_status spim_shot_cast_portion(spim_shot *shot, const spim_portion *portion, spim_rect rect,
                                   spim_progress progress, spim_error *err)
{
    aimed self;
    SPIM_TRY(aim(shot, portion, rect, &self, err));
    self.caster.rays.job.least = portion->least;
    spim_canvas_evict(shot->canvas, (spim_canvas_slot){.count = INT32_MAX});
    return cast_parts(&self, 0, 0, progress, err);
}

static spim_status copy_sheet(spim_shot *shot, int channel, int64_t tile, spim_canvas_slot place,
                              spim_error *err)
{
    const spim_sheet *sheet = &shot->sheets.at[channel];
    spim_canvas_evict(shot->canvas, place);
    for (int plane = 0; plane < spim_min(sheet->planes, shot->planes[channel].count); plane++)
        SPIM_TRY(spim_canvas_write_tile(shot->canvas, shot->planes[channel].first + plane, tile,
                                        spim_sheet_plane(sheet, plane), err));
    return spim_shot_occlude(shot, channel, tile, err);
}

spim_status spim_shot_cast(spim_shot *shot, int channel, int64_t tile, int last_part,
                           bool exact_values, spim_progress progress, spim_error *err)
{
    spim_canvas *canvas = shot->canvas;
    spim_planes planes = shot->planes[channel];
    spim_canvas_slot now = {.first = planes.first * canvas->plane,
                            .count = planes.count * canvas->plane,
                            .least = exact_values ? -INFINITY : spim_shot_least(shot, channel)};
    if (channel < shot->sheets.count && shot->sheets.at[channel].data)
        return copy_sheet(shot, channel, tile, now, err);

    aimed self;
    spim_portion all = {channel, shot->volumes[channel], NULL,
                        (int)spim_min(planes.count, PLANE_OCCLUSION)};
    SPIM_TRY(aim(shot, &all, spim_canvas_tile(canvas, tile, true), &self, err));
    self.caster.parts = shot->params.parts;
    self.caster.rays.job.target = now.first;
    now.key = key_of(&self.caster, channel, self.defines.text);

    spim_canvas_slot *slot = &canvas->slots[channel];
    if (slot->key == now.key && slot->least <= now.least) now = *slot;
    if (now.parts_done > last_part) return SPIM_OK;
    spim_canvas_evict(canvas, now);
    self.caster.rays.job.least = now.least;
    SPIM_TRY(cast_parts(&self, now.parts_done, last_part, progress, err));
    SPIM_TRY(spim_shot_occlude(shot, channel, tile, err));
    now.parts_done = last_part + 1;
    *slot = now;
    return SPIM_OK;
}

/* What to cast for a channel, and whether its layers already hold that. */
#include <string.h>

#include "render/front_view.h"
#include "render/patches.h"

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
    if (shown->mode == SPIM_MODE_MAX && shown->color.map) spim_color_at(&shown->color, 0, bottom);
    bool is_maximum = shown->mode == SPIM_MODE_MAX || shown->mode == SPIM_MODE_DEPTH;
    bool hidden = is_maximum && !exact_values && bottom[0] + bottom[1] + bottom[2] == 0;
    return hidden ? (float)shot->windows[channel][0] : -INFINITY;
}

static spim_phrase defines_for(const spim_voxel_space *space, const cast_job *job)
{
    static const char *const modes[] = {
        [SPIM_MODE_MAX] = "EXTREME", [SPIM_MODE_ATTENUATED] = "ATTENUATED",
        [SPIM_MODE_ISO] = "ISO",     [SPIM_MODE_BLEND] = "BLEND",
        [SPIM_MODE_MEAN] = "MEAN",   [SPIM_MODE_SUM] = "SUM",
        [SPIM_MODE_MIN] = "EXTREME", [SPIM_MODE_DEPTH] = "EXTREME",
        [SPIM_MODE_SLICE] = "SLICE"};
    spim_mode mode = space->shown->mode;
    spim_phrase defines;
    spim_format(defines.text, sizeof defines.text, "%s -DMODE_%s -DMINIMUM=%d -DWITH_DEPTH=%d",
                spim_voxels_defines(&space->volume->voxels, space->nearest).text, modes[mode],
                mode == SPIM_MODE_MIN, spim_mode_is_extreme(mode) && job->planes > PLANE_DEPTH);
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
        spim_log(shot->logger, SPIM_LOG_NOTE,
                 "the slab is thinner than a voxel, so rays may take no sample in it; --mode slice "
                 "shows a single plane");
}

static spim_status cast_parts(spim_caster *self, spim_mode mode, const char *defines,
                              int first_part, int last_part, spim_progress progress,
                              spim_error *err)
{
    const spim_rays *rays = &self->rays;
    bool skips = mode != SPIM_MODE_MEAN && mode != SPIM_MODE_SUM && mode != SPIM_MODE_SLICE;
    if (skips) SPIM_TRY(spim_volume_prepare_grid(self->volume, mode == SPIM_MODE_MIN, err));
    SPIM_TRY(spim_canvas_upload(self->shot->canvas, SPIM_CANVAS_CUTS, rays->cuts,
                                (size_t)rays->job.cuts * sizeof *rays->cuts, err));
    SPIM_TRY(spim_kernel_get(self->shot->device, "cast.cl", defines, "cast", &self->kernel, err));

    return spim_caster_run(self, first_part, last_part, progress, err);
}

spim_status spim_shot_cast(spim_shot *shot, int channel, int64_t tile, int last_part,
                           bool exact_values, spim_progress progress, spim_error *err)
{
    const spim_shown *shown = &shot->layout.channels[channel];
    bool nearest =
        spim_scene_number(shot->scene, SPIM_OPT_INTERPOLATION, 0) == SPIM_INTERPOLATION_NEAREST;
    spim_voxel_space space = {&shot->camera, &shot->layout, shown, shot->volumes[channel], nearest};
    spim_voxel_space_place(&space);
    spim_caster self = {.shot = shot,
                        .volume = shot->volumes[channel],
                        .rect = spim_canvas_tile(shot->canvas, tile, true),
                        .sign = shown->mode == SPIM_MODE_MIN ? -1.0F : 1.0F};
    SPIM_TRY(spim_rays_build(&space, shot->logger, &self.rays, err));
    set_mode(shot, channel, &self.rays.job);
    note_thin_slab(shot, &self.rays.job, shown->mode);
    spim_phrase defines = defines_for(&space, &self.rays.job);

    spim_canvas_slot *slot = &shot->canvas->slots[channel];
    spim_canvas_slot now = {key_of(&self, channel, defines.text), self.rays.job.target,
                            shot->planes[channel].count * shot->canvas->plane, 0,
                            least_of_interest(shot, channel, exact_values)};
    if (slot->key == now.key && slot->least <= now.least) now = *slot;
    if (now.parts_done > last_part) return SPIM_OK;
    spim_canvas_evict(shot->canvas, now);

    self.rays.job.least = now.least;
    if (spim_is_front_view(&space, &self.rays))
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

#include "render/exact.h"

#include <stdlib.h>

#include "render/team.h"
#include "source/boxes.h"
#include "volume/reduction.h"

typedef struct {
    spim_renderer *renderer;
    spim_shot *const *shots;
    int count;
    spim_collage *collages; /* room for one a shot */
} streaming;

bool spim_exact_can_share(const spim_shot *a, const spim_shot *b)
{
    bool same = a->layout.count == b->layout.count && a->layout.series == b->layout.series;
    for (int i = 0; i < spim_layout_pieces(&a->layout) && same; i++) {
        spim_volume_spec first = spim_spec_for(&a->layout.channels[i], a->factors);
        spim_volume_spec second = spim_spec_for(&b->layout.channels[i], b->factors);
        same = spim_specs_agree(&first, &second) &&
               spim_box_equal(first.region.box, second.region.box) &&
               (first.keep == second.keep || !spim_is_reduced(a->factors));
    }
    return same;
}

/* Gives the shots their surveys, from the renderer's censuses. */
static spim_status attach(spim_renderer *renderer, spim_shot *const *shots, int count,
                          spim_error *err)
{
    int pieces = spim_layout_pieces(&shots[0]->layout);
    if (renderer->census_count != pieces) {
        spim_renderer_forget_censuses(renderer);
        renderer->censuses = calloc((size_t)pieces, sizeof *renderer->censuses);
        if (!renderer->censuses) return spim_fail_memory(err, "the surveys");
        renderer->census_count = pieces;
    }
    for (int i = 0; i < pieces; i++) {
        spim_census *census = &renderer->censuses[i];
        spim_volume_spec spec = spim_spec_for(&shots[0]->layout.channels[i], shots[0]->factors);
        if (spim_census_renew(census, &spec)) census->serial = ++renderer->residency.serials;
        for (int s = 0; s < count; s++) {
            shots[s]->volumes[i] = NULL;
            shots[s]->surveys[i] = (spim_surveyed){
                &census->survey, shots[s]->layout.channels[i].world_from_voxel, census->serial};
        }
    }
    return SPIM_OK;
}

static bool window_needs_survey(const spim_shown *shown)
{
    return !spim_window_is_given(shown) && !spim_mode_windows_itself(shown->mode) &&
           !spim_box_is_empty(shown->region.box);
}

static bool lacks_survey(const streaming *self, int piece)
{
    bool needed = false;
    for (int s = 0; s < self->count; s++)
        needed |= window_needs_survey(&self->shots[s]->layout.channels[piece]);
    return needed && !self->renderer->censuses[piece].is_complete;
}

static bool knows_windows(const streaming *self)
{
    for (int piece = 0; piece < self->renderer->census_count; piece++)
        if (lacks_survey(self, piece)) return false;
    return true;
}

static bool rays_need_automatic_window(const streaming *self)
{
    for (int s = 0; s < self->count; s++)
        for (int c = 0; c < self->shots[s]->layout.count; c++) {
            const spim_shown *shown = &self->shots[s]->layout.channels[c];
            bool uses_window = spim_mode_absorbs(shown->mode) ||
                               (shown->mode == SPIM_MODE_ISO && isnan(shown->iso));
            if (uses_window && !spim_window_is_given(shown)) return true;
        }
    return false;
}

static spim_status choose_windows(const streaming *self, spim_error *err)
{
    for (int s = 0; s < self->count; s++) {
        spim_shot *shot = self->shots[s];
        SPIM_TRY(spim_windows_from_surveys(&shot->layout, shot->surveys, &self->renderer->windows,
                                           shot->windows, err));
    }
    return SPIM_OK;
}

/* Sets *misjudged if the rays were cast on wrong assumptions about the voxels. */
static spim_status pass_over(const streaming *self, int piece, int cameras, spim_progress progress,
                             bool *misjudged, spim_error *err)
{
    spim_renderer *renderer = self->renderer;
    const spim_shot *first = self->shots[0];
    spim_census *census = &renderer->censuses[piece];
    spim_pass pass = {&renderer->residency,      census,        piece, self->collages, cameras,
                      lacks_survey(self, piece), census->traits};
    if (spim_box_is_empty(census->spec.region.box) || !(cameras || pass.surveys)) return SPIM_OK;
    spim_box blocks =
        spim_pass_prepare(&pass, spim_spec_for(&first->layout.channels[piece], first->factors));
    renderer->windows.key = 0;
    if (pass.surveys) SPIM_TRY(spim_census_open(census, err));
    SPIM_TRY(first->is_shared ? spim_team_run(renderer, first, &pass, blocks, progress, err)
                              : spim_pass_run(&pass, blocks, progress, err));
    if (pass.surveys)
        spim_census_close(census, spim_survey_thinning(&census->survey, first->layout.series));
    *misjudged |= first->device->form == SPIM_FORM_IMAGE && cameras &&
                  (pass.assumed.has_gaps != census->traits.has_gaps ||
                   pass.assumed.fine_steps != census->traits.fine_steps);
    return SPIM_OK;
}

static spim_status survey_all(const streaming *self, spim_error *err)
{
    spim_progress progress = spim_shot_progress(self->shots[0], "surveying");
    spim_log(self->shots[0]->logger, SPIM_LOG_NOTE,
             "the data is read twice, first for the automatic window; --window saves that");
    bool misjudged = false;
    for (int piece = 0, pieces = self->renderer->census_count; piece < pieces; piece++)
        SPIM_TRY(pass_over(self, piece, 0, spim_progress_share(progress, piece, pieces), &misjudged,
                           err));
    return SPIM_OK;
}

/* Empties the sheets that do not serve their shots, and counts them. */
static spim_status begin_collages(const streaming *self, int channel, int *cameras, spim_error *err)
{
    bool known = knows_windows(self);
    *cameras = 0;
    for (int s = 0; s < self->count; s++) {
        spim_shot *shot = self->shots[s];
        bool may_skip = !shot->params.layers &&
                        (known || spim_window_is_given(&shot->layout.channels[channel]));
        float least = may_skip ? spim_shot_least(shot, channel) : -INFINITY;
        if (spim_collage_is_done(shot, channel, least)) continue;
        SPIM_TRY(spim_collage_begin(shot, channel, least, self->renderer->for_canvas,
                                    &self->collages[(*cameras)++], err));
    }
    return SPIM_OK;
}

static spim_status stream_channel(const streaming *self, int channel, spim_progress progress,
                                  spim_error *err)
{
    const spim_layout *layout = &self->shots[0]->layout;
    int cameras = 0;
    for (bool again = true; again;) {
        again = false;
        SPIM_TRY(begin_collages(self, channel, &cameras, err));
        for (int s = 0; s < layout->series; s++)
            SPIM_TRY(pass_over(self, s * layout->count + channel, cameras,
                               spim_progress_share(progress, s, layout->series), &again, err));
        if (again)
            spim_log(self->shots[0]->logger, SPIM_LOG_NOTE,
                     "'%s' is too faint or has gaps for the device's texture units; streaming it "
                     "again without them",
                     layout->channels[channel].source->name);
    }
    for (int i = 0; i < cameras; i++)
        self->collages[i].sheet->key = spim_collage_key(self->collages[i].shot, channel);
    return SPIM_OK;
}

static spim_status stream_all(const streaming *self, spim_error *err)
{
    const spim_shot *first = self->shots[0];
    spim_progress progress = spim_shot_progress(first, "streaming");
    if (!knows_windows(self) && rays_need_automatic_window(self)) SPIM_TRY(survey_all(self, err));
    for (int c = 0; c < first->layout.count; c++) {
        SPIM_TRY(choose_windows(self, err));
        SPIM_TRY(
            stream_channel(self, c, spim_progress_share(progress, c, first->layout.count), err));
    }
    return choose_windows(self, err);
}

spim_status spim_exact_fill(spim_renderer *renderer, spim_shot *const *shots, int count,
                            spim_error *err)
{
    SPIM_TRY(attach(renderer, shots, count, err));
    streaming self = {renderer, shots, count, calloc((size_t)count, sizeof *self.collages)};
    if (!self.collages) return spim_fail_memory(err, "the cameras");
    spim_status status = stream_all(&self, err);
    free(self.collages);
    return status;
}

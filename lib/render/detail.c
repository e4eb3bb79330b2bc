#include "render/detail.h"

#include <stdlib.h>

#include "render/renderer.h"
#include "scene/sight.h"
#include "source/boxes.h"
#include "volume/reduction.h"

#define FIRST_READ (96 * SPIM_MIB) /* about a second from a slow disk */
enum { MOST_RUNGS = 10 };

typedef struct {
    spim_residency *residency;
    spim_detail *detail;
    spim_shot *shot;
    spim_stand_in_maker maker;
    uint64_t allowance; /* for an overview that is not the volume itself, and for a close-up */
    spim_box *boxes;    /* room for one a piece */
    spim_stand_in rungs[MOST_RUNGS];
    int count;
    spim_wishes kept;
} climb;

void spim_detail_clear(spim_detail *detail)
{
    spim_stand_in_clear(&detail->shown);
    spim_stand_in_clear(&detail->coming);
    spim_stand_in_sources_prune(&detail->sources, NULL);
}

static int finest_level_within(const climb *self, uint64_t bytes)
{
    int level = 0;
    while (level + 1 < self->maker.levels &&
           spim_stand_in_read_bytes(&self->maker, self->boxes, level) > bytes)
        level++;
    return level;
}

static spim_status build_ladder(climb *self, spim_error *err)
{
    const spim_shot *shot = self->shot;
    for (int i = 0; i < spim_layout_pieces(&shot->layout); i++)
        self->boxes[i] = shot->layout.channels[i].region.box;
    uint64_t budget = self->residency->budget;
    uint64_t whole = spim_reduction_bytes(shot->device, &shot->layout, shot->factors);
    bool fits = whole <= budget;
    int last = fits ? 0 : finest_level_within(self, self->allowance / 8 * 7);
    uint64_t all = spim_stand_in_read_bytes(&self->maker, self->boxes, last);
    uint64_t spare = spim_size_min(fits ? (budget - whole) / 2 : budget, self->allowance);
    for (uint64_t limit = FIRST_READ;
         limit < all / 3 && spare >= SPIM_MIB && self->count + 1 < MOST_RUNGS; limit *= 8)
        SPIM_TRY(spim_stand_in_make(&self->maker, self->boxes, finest_level_within(self, limit),
                                    limit, spare, &self->rungs[self->count++], err));
    return spim_stand_in_make(&self->maker, self->boxes, last, UINT64_MAX,
                              fits ? budget : self->allowance, &self->rungs[self->count++], err);
}

static double readiness(const climb *self, const spim_stand_in *stand_in)
{
    const spim_wishes *wishes = &stand_in->wishes;
    return wishes->count ? spim_residency_readiness(self->residency, wishes->at, wishes->count)
                         : -1;
}

static spim_status require(const climb *self, const spim_stand_in *stand_in, spim_progress progress,
                           spim_error *err)
{
    return spim_residency_require(self->residency, stand_in->wishes.at, stand_in->wishes.count,
                                  progress, self->shot->volumes, err);
}

/* Keeps these resident or loading, and no other stand-ins. Only viewport 0 decides that. */
static spim_status keep(climb *self, const spim_stand_in *const *list, int count, spim_error *err)
{
    if (self->shot->params.viewport) return SPIM_OK;
    spim_wishes_clear(&self->kept);
    for (int i = 0; i < count; i++)
        SPIM_TRY(spim_wishes_append(&self->kept, &list[i]->wishes, err));
    spim_residency_foresee(self->residency, SPIM_FOR_DETAIL, self->kept.at, self->kept.count);
    return SPIM_OK;
}

/* Requires the highest rung that is ready, and starts on the next. */
static spim_status climb_ladder(climb *self, int *rung, spim_progress progress, spim_error *err)
{
    *rung = self->count - 1;
    while (*rung > 0 && readiness(self, &self->rungs[*rung]) < 1) --*rung;
    for (;; ++*rung) {
        SPIM_TRY(require(self, &self->rungs[*rung], progress, err));
        if (*rung + 1 == self->count) return SPIM_OK;
        const spim_stand_in *pair[] = {&self->rungs[*rung], &self->rungs[*rung + 1]};
        if (self->shot->params.flags & SPIM_RENDER_STOP_LOADING) return keep(self, pair, 1, err);
        SPIM_TRY(keep(self, pair, 2, err));
        double next = readiness(self, pair[1]);
        if (next < 0 && !self->shot->params.viewport) continue; /* there is no room for both */
        self->shot->stand_in.loaded =
            fmin(pow(8, *rung + 2 - self->count) * (1 + 7 * fmax(next, 0)) / 8, 0.999);
        return SPIM_OK;
    }
}

static double voxel_bulk(const spim_stand_in *stand_in)
{
    return stand_in->coarseness[0] * stand_in->coarseness[1] * stand_in->coarseness[2];
}

/* What the camera sees of a piece, in its own voxels. */
static spim_box sight_of(const climb *self, int piece)
{
    const spim_shown *shown = &self->shot->layout.channels[piece];
    if (spim_box_is_empty(shown->region.box)) return shown->region.box;
    return spim_box_in_sight(&self->shot->camera, shown, shown->region.box,
                             (const int64_t[]){4, 4, 4});
}

static bool covers_sight(const climb *self, const spim_stand_in *close_up)
{
    for (int i = 0; i < close_up->wishes.count; i++) {
        spim_box sight = sight_of(self, i);
        if (!spim_box_is_empty(sight) && !spim_box_holds(close_up->covered[i], sight)) return false;
    }
    return close_up->wishes.count > 0;
}

/* With a margin, so that a small move needs no new one; and no finer than the pixels can show. */
static spim_status plan_close_up(climb *self, spim_stand_in *plan, spim_error *err)
{
    const spim_layout *layout = &self->shot->layout;
    for (int i = 0; i < spim_layout_pieces(layout); i++) {
        spim_box sight = sight_of(self, i);
        int64_t margin[3];
        for (int axis = 0; axis < 3; axis++) margin[axis] = spim_box_side(sight, axis) / 8;
        self->boxes[i] = spim_box_grown(sight, margin, layout->channels[i].region.box);
    }
    int level = finest_level_within(self, self->allowance / 8 * 7);
    double voxels_a_pixel = self->shot->camera.pixel_size[0] / layout->world.finest_pixel;
    while (level + 1 < self->maker.levels &&
           layout->channels->source->levels[level + 1].factor[0] <= voxels_a_pixel)
        level++;
    return spim_stand_in_make(&self->maker, self->boxes, level, UINT64_MAX, self->allowance, plan,
                              err);
}

static bool is_as_good(const climb *self, const spim_stand_in *close_up, const spim_stand_in *plan)
{
    for (int i = 0; i < close_up->wishes.count; i++) {
        const spim_volume_spec *spec = &close_up->wishes.at[i].spec;
        if (spim_is_reduced(spec->factors) && spec->keep != plan->wishes.at[i].spec.keep)
            return false;
    }
    return covers_sight(self, close_up) && voxel_bulk(close_up) <= 1.01 * voxel_bulk(plan);
}

static void replace(spim_stand_in *old, spim_stand_in *with)
{
    spim_stand_in_clear(old);
    *old = *with;
    *with = (spim_stand_in){0};
}

static spim_status update_close_ups(climb *self, const spim_stand_in *overview, spim_error *err)
{
    spim_detail *detail = self->detail;
    if (readiness(self, &detail->coming) == 1) replace(&detail->shown, &detail->coming);
    if (self->shot->params.flags & SPIM_RENDER_STOP_LOADING) {
        spim_stand_in_clear(&detail->coming);
    } else if (!(self->shot->params.flags & SPIM_RENDER_DRAFT)) {
        spim_stand_in plan = {0};
        spim_status status = plan_close_up(self, &plan, err);
        if (!status && (voxel_bulk(&plan) > 0.99 * voxel_bulk(overview) ||
                        is_as_good(self, &detail->shown, &plan)))
            spim_stand_in_clear(&detail->coming);
        else if (!status && !is_as_good(self, &detail->coming, &plan))
            replace(&detail->coming, &plan);
        spim_stand_in_clear(&plan);
        SPIM_TRY(status);
    }
    SPIM_TRY(
        keep(self, (const spim_stand_in *[]){overview, &detail->shown, &detail->coming}, 3, err));
    double coming = readiness(self, &detail->coming);
    if (coming >= 0) self->shot->stand_in.loaded = fmin(coming, 0.999);
    return SPIM_OK;
}

/* The crop counts too, since an overview of a larger one may go on serving. */
static uint64_t key_of(const spim_shot *shot)
{
    uint64_t key = 0;
    for (int i = 0; i < spim_layout_pieces(&shot->layout); i++) {
        const spim_surveyed *overview = &shot->surveys[i];
        key = spim_hash(key, &shot->layout.channels[i].region.box, sizeof(spim_box));
        key = spim_hash(key, &overview->serial, sizeof overview->serial);
        key = spim_hash(key, &overview->world_from_voxel, sizeof overview->world_from_voxel);
    }
    return key;
}

/* Sets *chosen to a close-up, if one serves. The windows stay those of the overview. */
static spim_status look_closer(climb *self, const spim_stand_in **chosen, spim_progress progress,
                               spim_error *err)
{
    spim_detail *detail = self->detail;
    spim_shot *shot = self->shot;
    bool wanted = voxel_bulk(*chosen) > 1.01 && !spim_scene_has(shot->scene, SPIM_OPT_REDUCE);
    if (!shot->params.viewport && (!wanted || detail->key != key_of(shot))) {
        spim_stand_in_clear(&detail->shown);
        spim_stand_in_clear(&detail->coming);
        detail->key = key_of(shot);
    }
    if (!wanted) return keep(self, NULL, 0, err);
    if (!shot->params.viewport) SPIM_TRY(update_close_ups(self, *chosen, err));
    if (detail->key != key_of(shot) || !covers_sight(self, &detail->shown) ||
        readiness(self, &detail->shown) < 1)
        return SPIM_OK;
    *chosen = &detail->shown;
    spim_status status = require(self, *chosen, progress, err);
    if (status) spim_stand_in_clear(&detail->shown);
    return status;
}

static void adopt(spim_shot *shot, const spim_stand_in *stand_in)
{
    for (int i = 0; i < spim_layout_pieces(&stand_in->layout); i++) {
        spim_shown *own = &shot->layout.channels[i];
        const spim_shown *other = &stand_in->layout.channels[i];
        spim_source_hold(other->source);
        spim_source_destroy(own->source);
        own->source = other->source;
        own->region = other->region;
        own->voxel_steps = other->voxel_steps;
        own->world_from_voxel = other->world_from_voxel;
    }
    for (int axis = 0; axis < 3; axis++)
        shot->factors[axis] = spim_max(llround(stand_in->coarseness[axis]), 1);
    shot->stand_in.is_used = !stand_in->is_whole || spim_is_reduced(stand_in->factors);
    shot->stand_in.skips_voxels = stand_in->skips_voxels;
}

static spim_status supply(climb *self, spim_wishes *playing, spim_progress progress,
                          spim_error *err)
{
    int rung;
    SPIM_TRY(build_ladder(self, err));
    SPIM_TRY(climb_ladder(self, &rung, progress, err));
    const spim_stand_in *chosen = &self->rungs[rung];
    spim_shot_note_surveys(self->shot, &chosen->layout);
    if (rung + 1 == self->count) SPIM_TRY(look_closer(self, &chosen, progress, err));
    adopt(self->shot, chosen);
    if (self->shot->params.viewport) return SPIM_OK;
    spim_wishes_clear(playing);
    return spim_wishes_append(playing, &self->rungs[self->count - 1].wishes, err);
}

spim_status spim_detail_supply(spim_renderer *renderer, spim_shot *shot, spim_progress progress,
                               spim_error *err)
{
    const spim_layout *layout = &shot->layout;
    const spim_source *first = layout->channels->source;
    bool may_choose = !spim_scene_has(shot->scene, SPIM_OPT_LEVEL) &&
                      !spim_scene_has(shot->scene, SPIM_OPT_REDUCE) &&
                      spim_scene_number(shot->scene, SPIM_OPT_EXACT, 0) == 0 && !first->input;
    /* More than this would take long to load, and be slow to turn. */
    uint64_t most = (shot->device->facts.type == SPIM_DEVICE_CPU ? 1024 : 4096) * SPIM_MIB;
    climb self = {&renderer->residency,
                  &renderer->detail,
                  shot,
                  {renderer->ctx, shot->device, &renderer->detail.sources, layout,
                   may_choose ? first->info.level_count : 1, shot->factors,
                   shot->params.viewport > 0},
                  spim_size_min(renderer->residency.budget / 3, most),
                  malloc((size_t)spim_layout_pieces(layout) * sizeof *self.boxes)};
    spim_stand_in_sources_prune(&renderer->detail.sources, layout);
    spim_status status = self.boxes ? supply(&self, &renderer->playing, progress, err)
                                    : spim_fail_memory(err, "a preview");
    for (int i = 0; i < self.count; i++) spim_stand_in_clear(&self.rungs[i]);
    spim_wishes_clear(&self.kept);
    free(self.boxes);
    return status;
}

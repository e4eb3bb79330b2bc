#include "volume/lod.h"

#include <stdlib.h>

#include "scene/sight.h"
#include "source/boxes.h"
#include "volume/reduction.h"

#define FIRST_READ (96 * SPIM_MIB) /* about a second from a slow disk */
enum { MOST_LEVELS = 10 };

typedef struct {
    spim_lod *lod;
    const spim_render_desc *desc;
    const spim_render_params *params;
    spim_supply *supply;
    spim_lod_maker maker;
    uint64_t allowance; /* for an overview that is not the volume itself, and for a close-up */
    spim_box *boxes;    /* room for one an instance */
    spim_lod_level levels[MOST_LEVELS];
    int count;

} choice;

void spim_lod_clear(spim_lod *lod)
{
    spim_lod_level_clear(&lod->shown);
    spim_lod_level_clear(&lod->coming);
    spim_glimpse_clear(&lod->glimpse);
    spim_lod_sources_prune(&lod->sources, NULL);
}

static int finest_level_within(const choice *self, uint64_t bytes)
{
    int level = 0;
    while (level + 1 < self->maker.levels &&
           spim_lod_read_bytes(&self->maker, self->boxes, level) > bytes)
        level++;
    return level;
}

static bool is_slow(const choice *self)
{
    return self->lod->glimpse.key == spim_glimpse_key(self->desc);
}

static spim_status plan_glimpses(choice *self, uint64_t allowance, spim_error *err)
{
    const size_t count = (size_t)self->desc->instance_count;
    const spim_box *boxes = self->lod->glimpse.boxes;
    const size_t levels = memcmp(boxes, boxes + count, count * sizeof *boxes) == 0 ? 1 : 2;
    for (size_t i = 0; i < levels; i++) {
        spim_lod_level *level = &self->levels[self->count++];
        SPIM_TRY(spim_lod_level_make(&self->maker, boxes + i * count, 0, UINT64_MAX, allowance,
                                     level, err));
        level->skips_voxels = true;
        for (spim_volume_request *each = level->selection.requests;
             each < level->selection.requests + count; each++) {
            each->spec.is_urgent = spim_source_is_filtered(each->spec.source);
            each->may_be_larger &= !each->spec.is_urgent;
        }
    }
    return SPIM_OK;
}

static spim_status plan_levels(choice *self, spim_error *err)
{
    const spim_render_desc *desc = self->desc;
    while (self->count) spim_lod_level_clear(&self->levels[--self->count]);
    for (int i = 0; i < desc->instance_count; i++) self->boxes[i] = desc->instances[i].region.box;
    uint64_t budget = self->lod->cache->budget;
    uint64_t whole = spim_reduction_bytes(self->maker.device, desc, desc->reduce);
    bool fits = whole <= budget;
    int last = fits ? 0 : finest_level_within(self, self->allowance / 8 * 7);
    uint64_t all = spim_lod_read_bytes(&self->maker, self->boxes, last);
    uint64_t spare = spim_size_min(fits ? (budget - whole) / 2 : budget, self->allowance);
    const bool has_glimpses = is_slow(self) && spare >= SPIM_MIB;
    if (has_glimpses) SPIM_TRY(plan_glimpses(self, spare, err));
    for (uint64_t limit = FIRST_READ;
         !has_glimpses && limit < all / 3 && spare >= SPIM_MIB && self->count + 1 < MOST_LEVELS;
         limit *= 8)
        SPIM_TRY(spim_lod_level_make(&self->maker, self->boxes, finest_level_within(self, limit),
                                     limit, spare, &self->levels[self->count++], err));
    return spim_lod_level_make(&self->maker, self->boxes, last, UINT64_MAX,
                               fits ? budget : self->allowance, &self->levels[self->count++], err);
}

static double readiness(const choice *self, const spim_lod_level *level)
{
    const spim_selection *selection = &level->selection;
    return selection->count
               ? spim_brick_cache_readiness(self->lod->cache, selection->requests, selection->count)
               : -1;
}

static spim_status require(const choice *self, const spim_lod_level *level, spim_progress progress,
                           spim_error *err)
{
    return spim_supply_require(self->supply, &level->selection, self->lod->cache, progress, err);
}

/* Keeps these resident or loading, and no other levels. Only viewport 0 decides that. */
static spim_status keep(choice *self, const spim_lod_level *const *list, int count, spim_error *err)
{
    if (self->params->viewport) return SPIM_OK;
    spim_volume_request *all =
        calloc((size_t)count * (size_t)self->desc->instance_count + 1, sizeof *all);
    if (!all) return spim_fail_memory(err, "the volumes");
    int kept = 0;
    for (int i = 0; i < count; i++)
        for (int j = 0; j < spim_min(list[i]->selection.count, self->desc->instance_count); j++)
            all[kept++] = list[i]->selection.requests[j];
    spim_brick_cache_prefetch(self->lod->cache, SPIM_FOR_DETAIL, all, kept);
    free(all);
    return SPIM_OK;
}

/* Requires the highest level that is ready, and starts on the next. */
static spim_status take_best_level(choice *self, int *level, spim_progress progress,
                                   spim_error *err)
{
    *level = self->count - 1;
    while (*level > 0 && readiness(self, &self->levels[*level]) < 1) --*level;
    /* What loads for other levels would hold on to the pipeline. */
    if (readiness(self, &self->levels[*level]) < 0 && !self->params->viewport &&
        spim_filtered_voxels(self->desc->instances, self->desc->instance_count) > 0) {
        SPIM_TRY(keep(self, NULL, 0, err));
        spim_brick_cache_prefetch(self->lod->cache, SPIM_FOR_NEXT, NULL, 0);
    }
    for (;; ++*level) {
        SPIM_TRY(require(self, &self->levels[*level], progress, err));
        if (*level + 1 == self->count) return SPIM_OK;
        const spim_lod_level *pair[] = {&self->levels[*level], &self->levels[*level + 1]};
        if (self->params->flags & SPIM_RENDER_STOP_LOADING) return keep(self, pair, 1, err);
        SPIM_TRY(keep(self, pair, 2, err));
        double next = readiness(self, pair[1]);
        if (next < 0 && !self->params->viewport) continue; /* there is no room for both */
        self->supply->loaded =
            fmin(pow(8, *level + 2 - self->count) * (1 + 7 * fmax(next, 0)) / 8, 0.999);
        return SPIM_OK;
    }
}

/* Begins again with a glimpse if filters prove slow, or if the view has left the last one while
 * most of the work is still to do. */
static spim_status take_level_soon(choice *self, int *level, spim_progress progress,
                                   spim_error *err)
{
    spim_glimpse *glimpse = &self->lod->glimpse;
    SPIM_TRY(plan_levels(self, err));
    if (self->params->viewport) return take_best_level(self, level, progress, err);
    if (!is_slow(self)) {
        spim_patience patience;
        const spim_status status =
            take_best_level(self, level, spim_patience_begin(&patience, progress), err);
        if (status != SPIM_ERR_CANCELLED || patience.share == 0) return status;
        const spim_selection *tried = &self->levels[*level].selection;
        glimpse->voxels = patience.share * spim_filtered_voxels(tried->instances, tried->count);
    } else if (self->params->flags & (SPIM_RENDER_DRAFT | SPIM_RENDER_STOP_LOADING) ||
               readiness(self, &self->levels[self->count - 1]) > 0.5 ||
               !spim_glimpse_misses(glimpse, self->desc)) {
        return take_best_level(self, level, progress, err);
    }
    SPIM_TRY(spim_glimpse_aim(glimpse, self->desc, err));
    SPIM_TRY(plan_levels(self, err));
    return take_best_level(self, level, progress, err);
}

static double voxel_bulk(const spim_lod_level *level)
{
    return level->coarseness[0] * level->coarseness[1] * level->coarseness[2];
}

/* What the camera sees of an instance, in its own voxels. */
static spim_box sight_of(const choice *self, int index)
{
    const spim_instance *instance = &self->desc->instances[index];
    if (spim_box_is_empty(instance->region.box)) return instance->region.box;
    return spim_box_in_sight(self->desc, instance, instance->region.box,
                             (const int64_t[]){4, 4, 4});
}

static bool covers_sight(const choice *self, const spim_lod_level *close_up)
{
    for (int i = 0; i < close_up->selection.count; i++) {
        spim_box sight = sight_of(self, i);
        if (!spim_box_is_empty(sight) && !spim_box_holds(close_up->covered[i], sight)) return false;
    }
    return close_up->selection.count > 0;
}

/* With a margin, so that a small move needs no new one; and no finer than the pixels can show. */
static spim_status plan_close_up(choice *self, spim_lod_level *plan, spim_error *err)
{
    const spim_render_desc *desc = self->desc;
    for (int i = 0; i < desc->instance_count; i++) {
        spim_box sight = sight_of(self, i);
        int64_t margin[3];
        for (int axis = 0; axis < 3; axis++) margin[axis] = spim_box_side(sight, axis) / 8;
        self->boxes[i] = spim_box_grown(sight, margin, desc->instances[i].region.box);
    }
    int level = finest_level_within(self, self->allowance / 8 * 7);
    double voxels_a_pixel = desc->camera.pixel_size[0] / desc->world.finest_pixel;
    while (level + 1 < self->maker.levels &&
           desc->instances->source->levels[level + 1].factor[0] <= voxels_a_pixel)
        level++;
    return spim_lod_level_make(&self->maker, self->boxes, level, UINT64_MAX, self->allowance, plan,
                               err);
}

static bool is_as_good(const choice *self, const spim_lod_level *close_up,
                       const spim_lod_level *plan)
{
    for (int i = 0; i < close_up->selection.count; i++) {
        const spim_volume_spec *spec = &close_up->selection.requests[i].spec;
        if (spim_is_reduced(spec->factors) && spec->keep != plan->selection.requests[i].spec.keep)
            return false;
    }
    return covers_sight(self, close_up) && voxel_bulk(close_up) <= 1.01 * voxel_bulk(plan);
}

static void replace(spim_lod_level *old, spim_lod_level *with)
{
    spim_lod_level_clear(old);
    *old = *with;
    *with = (spim_lod_level){0};
}

static spim_status update_close_ups(choice *self, const spim_lod_level *overview, spim_error *err)
{
    spim_lod *lod = self->lod;
    if (readiness(self, &lod->coming) == 1) replace(&lod->shown, &lod->coming);
    if (self->params->flags & SPIM_RENDER_STOP_LOADING) {
        spim_lod_level_clear(&lod->coming);
    } else if (!(self->params->flags & SPIM_RENDER_DRAFT)) {
        spim_lod_level plan = {0};
        spim_status status = plan_close_up(self, &plan, err);
        if (!status && (voxel_bulk(&plan) > 0.99 * voxel_bulk(overview) ||
                        is_as_good(self, &lod->shown, &plan)))
            spim_lod_level_clear(&lod->coming);
        else if (!status && !is_as_good(self, &lod->coming, &plan))
            replace(&lod->coming, &plan);
        spim_lod_level_clear(&plan);
        SPIM_TRY(status);
    }
    SPIM_TRY(keep(self, (const spim_lod_level *[]){overview, &lod->shown, &lod->coming}, 3, err));
    double coming = readiness(self, &lod->coming);
    if (coming >= 0) self->supply->loaded = fmin(coming, 0.999);
    return SPIM_OK;
}

/* The crop counts too, since an overview of a larger one may go on serving. */
static uint64_t key_of(const choice *self)
{
    uint64_t key = 0;
    for (int i = 0; i < self->desc->instance_count; i++) {
        const spim_known *overview = &self->supply->known[i];
        key = spim_hash(key, &self->desc->instances[i].region.box, sizeof(spim_box));
        key = spim_hash(key, &overview->serial, sizeof overview->serial);
        key = spim_hash(key, &overview->world_from_voxel, sizeof overview->world_from_voxel);
    }
    return key;
}

/* Sets *chosen to a close-up, if one serves. The windows stay those of the overview. */
static spim_status look_closer(choice *self, const spim_lod_level **chosen, spim_progress progress,
                               spim_error *err)
{
    spim_lod *lod = self->lod;
    bool wanted = voxel_bulk(*chosen) > 1.01 && !self->desc->has_reduce;
    if (!self->params->viewport && (!wanted || lod->key != key_of(self))) {
        spim_lod_level_clear(&lod->shown);
        spim_lod_level_clear(&lod->coming);
        lod->key = key_of(self);
    }
    if (!wanted) return keep(self, NULL, 0, err);
    if (!self->params->viewport) SPIM_TRY(update_close_ups(self, *chosen, err));
    if (lod->key != key_of(self) || !covers_sight(self, &lod->shown) ||
        readiness(self, &lod->shown) < 1)
        return SPIM_OK;
    *chosen = &lod->shown;
    spim_status status = require(self, *chosen, progress, err);
    if (status) spim_lod_level_clear(&lod->shown);
    return status;
}

static spim_status choose(choice *self, spim_selection *overview, spim_error *err)
{
    spim_progress progress =
        spim_progress_begin(self->params->progress, self->params->progress_user, "loading");
    spim_supply *supply = self->supply;
    int level;
    SPIM_TRY(take_level_soon(self, &level, progress, err));
    spim_supply_learn(supply);
    const spim_lod_level *chosen = &self->levels[level];
    if (level + 1 == self->count) SPIM_TRY(look_closer(self, &chosen, progress, err));
    for (int axis = 0; axis < 3; axis++)
        supply->reduction[axis] = spim_max(llround(chosen->coarseness[axis]), 1);
    supply->is_preview = !chosen->is_whole || spim_is_reduced(chosen->selection.factors);
    supply->skips_voxels = chosen->skips_voxels;
    return overview ? spim_selection_copy(&self->levels[self->count - 1].selection, overview, err)
                    : SPIM_OK;
}

spim_status spim_lod_supply(spim_lod *lod, const spim_render_desc *desc,
                            const spim_render_params *params, spim_supply *supply,
                            spim_selection *overview, spim_error *err)
{
    const spim_device *device = lod->cache->device;
    const spim_source *first = desc->instances->source;
    const bool may_choose = !desc->has_level && !desc->has_reduce && !desc->exact &&
                            !first->input && !spim_mates_differ_in_source(desc);
    /* More than this would take long to load, and be slow to turn. */
    const uint64_t most = (device->facts.type == SPIM_DEVICE_CPU ? 1024 : 4096) * SPIM_MIB;
    choice self = {
        lod,
        desc,
        params,
        supply,
        {lod->ctx, device, &lod->sources, desc, may_choose ? first->info.level_count : 1},
        spim_size_min(lod->cache->budget / 3, most),
        malloc((size_t)desc->instance_count * sizeof *self.boxes)};
    spim_lod_sources_prune(&lod->sources, desc);
    spim_status status =
        self.boxes ? choose(&self, overview, err) : spim_fail_memory(err, "a preview");
    for (int i = 0; i < self.count; i++) spim_lod_level_clear(&self.levels[i]);
    free(self.boxes);
    return status;
}

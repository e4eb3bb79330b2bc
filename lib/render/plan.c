#include "render/plan.h"

#include "base/growing.h"
#include "math/deskew.h"
#include "render/film.h"
#include "scene/sight.h"
#include "source/boxes.h"
#include "volume/bricks.h"

#define MOST_FOR_FILMS (256 * SPIM_MIB)
#define GLANCE_BYTES (48 * SPIM_MIB)

static bool has_filters(const spim_render_desc *desc)
{
    for (int i = 0; i < desc->input_count; i++)
        if (desc->inputs[i]->input) return true;
    return false;
}

/* The films' share does not depend on the picture's size, so a resized window loads nothing. */
static spim_status share_memory(const spim_render_desc *desc, spim_plan *plan, spim_error *err)
{
    const spim_plan_terms *terms = &plan->terms;
    const spim_framebuffer_needs needs =
        spim_needs_of(desc, terms->params.layers, terms->params.parts);
    const uint64_t least = spim_needs_least_bytes(&needs);
    if (least >= terms->budget)
        return spim_fail(err, SPIM_ERR_MEMORY,
                         "this picture needs more than %s of device memory, and %s is available; "
                         "raise --device-memory",
                         spim_bytes_phrase(least).text, spim_bytes_phrase(terms->budget).text);
    plan->for_films = spim_size_min(terms->budget / 8, MOST_FOR_FILMS);
    if (plan->for_films < least) plan->for_films = least;
    plan->for_voxels = terms->budget - plan->for_films;
    if (has_filters(desc)) plan->for_voxels -= plan->for_voxels / 4;
    return SPIM_OK;
}

/* A front view is copied from the statistics, and casts no ray. Small bricks that pass through the
 * same memory then save a CPU the page faults of a whole volume, which take longer than reading it.
 */
static bool is_a_glance(const spim_plan_terms *terms, const spim_render_desc *desc)
{
    const spim_camera *camera = &desc->camera;
    bool is = (terms->params.flags & SPIM_RENDER_ONCE) && terms->starts_cold &&
              terms->device->form == SPIM_FORM_BUFFER && !has_filters(desc) &&
              !spim_is_reduced(desc->reduce) && desc->instance_count == desc->channel_count &&
              !camera->cut_count && camera->forward.at[2] == 1;
    for (int c = 0; c < desc->channel_count && is; c++) {
        const spim_vec *sides = desc->instances[c].world_from_voxel.column;
        is = spim_mode_is_maximum(desc->channels[c].mode) &&
             spim_film_planes(desc, c, terms->params.layers) == 1 &&
             camera->origin.per_u.at[0] == sides[0].at[0] &&
             camera->origin.per_v.at[1] == sides[1].at[1];
    }
    return is;
}

static bool rays_need_survey(const spim_render_desc *desc)
{
    for (int c = 0; c < desc->channel_count; c++) {
        const spim_channel_desc *each = &desc->channels[c];
        const bool goes_by_window =
            each->mode->absorbs || (each->mode->shows == SPIM_SHOWS_SURFACE && isnan(each->iso));
        if ((goes_by_window && !spim_window_is_given(each)) || spim_casts_shadows(desc, c))
            return true;
    }
    return false;
}

spim_status spim_plan_make(const spim_plan_terms *terms, const spim_render_desc *desc,
                           spim_plan *plan, spim_error *err)
{
    *plan = (spim_plan){*terms, .factors = {desc->reduce[0], desc->reduce[1], desc->reduce[2]}};
    SPIM_TRY(share_memory(desc, plan, err));
    for (int i = 0; i < desc->input_count && desc->exact; i++)
        if (spim_source_may_be_averaged(desc->inputs[i]))
            return spim_fail(err, SPIM_ERR_ARGUMENT,
                             "option 'exact' never uses a pyramid that may be averaged; leave out "
                             "--level, and downsample with --reduce if you must");

    const uint64_t bytes = spim_reduction_bytes(terms->device, desc, plan->factors);
    const bool fits = bytes <= plan->for_voxels,
               is_progressive = terms->params.flags & SPIM_RENDER_PROGRESSIVE;
    const bool glances = fits && bytes > 2 * GLANCE_BYTES && is_a_glance(terms, desc);
    if (glances) plan->for_voxels = GLANCE_BYTES;
    plan->streams = glances || terms->ranks || (desc->exact && !fits && !is_progressive);
    plan->statistics_first = plan->streams && rays_need_survey(desc);
    /* A progressive picture takes its factors from its level of detail. */
    if (plan->streams || is_progressive) return SPIM_OK;
    return spim_reduction_choose(terms->device, desc, plan->for_voxels, plan->factors, err);
}

bool spim_plan_join(spim_plan *plan, const spim_render_desc *first, const spim_render_desc *other)
{
    spim_plan own;
    bool same = plan->streams && !spim_plan_make(&plan->terms, other, &own, NULL) && own.streams &&
                first->channel_count == other->channel_count &&
                first->instance_count == other->instance_count;
    for (int c = 0; c < first->channel_count && same; c++)
        same = first->channels[c].lead == other->channels[c].lead;
    for (int i = 0; i < first->instance_count && same; i++) {
        const spim_volume_spec a = spim_spec_for(first, &first->instances[i], plan->factors),
                               b = spim_spec_for(other, &other->instances[i], own.factors);
        same = spim_specs_agree(&a, &b) && spim_box_equal(a.region.box, b.region.box) &&
               (a.keep == b.keep || !spim_is_reduced(a.factors));
    }
    if (!same) return false;
    if (own.for_films > plan->for_films) plan->for_films = own.for_films;
    plan->for_voxels = spim_size_min(plan->for_voxels, own.for_voxels);
    plan->statistics_first |= own.statistics_first;
    return true;
}

uint64_t spim_plan_brick_bytes(const spim_plan *plan)
{
    /* Larger bricks would save little, and delay the first cast. */
    const bool on_cpu = plan->terms.device->facts.type == SPIM_DEVICE_CPU;
    return spim_size_min(plan->for_voxels, (on_cpu ? 512 : 2048) * SPIM_MIB);
}

/* One instance on its way into bricks. */
typedef struct {
    const spim_render_desc *const *descs;
    spim_pass *pass;
    int instance;
    spim_bricks bricks;
} cutting;

/* A surface is looked for a step before the brick, refined over another, and shaded from further
 * off still. */
static void widen_halo(cutting *self, const spim_render_desc *desc)
{
    const spim_instance *instance = &desc->instances[self->instance];
    const int64_t *factors = self->bricks.whole.factors;
    const spim_mode_row *mode = desc->channels[instance->channel].mode;
    const bool is_surface = mode->shows == SPIM_SHOWS_SURFACE || mode->shares_ray;
    const int64_t stencil =
        spim_casts_shadows(desc, instance->channel) ? (int64_t)ceil(spim_stencil_radius(desc))
        : is_surface
            ? spim_max(desc->smooth, desc->channels[instance->channel].is_labels ? LABEL_REACH : 1)
            : 0;
    const spim_vec slant =
        instance->is_skewed ? spim_deskew_slant(&instance->world_from_voxel) : (spim_vec){{0}};
    for (int axis = 0; axis < 3; axis++) {
        int64_t reach =
            spim_slant_reach(slant.at[axis] * (double)factors[2] / (double)factors[axis]);
        self->bricks.halo[axis] =
            spim_max(self->bricks.halo[axis], (1 + stencil) * (1 + reach) + is_surface);
    }
}

/* The part of some blocks that has to be read. */
static spim_box wanted_of(const cutting *self, spim_box blocks)
{
    if (self->pass->gathers_statistics) return blocks;
    const spim_volume_spec *whole = &self->bricks.whole;
    const int64_t margin[3] = {2 * whole->factors[0], 2 * whole->factors[1], 2 * whole->factors[2]};
    spim_box wanted = {0};
    for (int view = 0; view < self->pass->view_count; view++) {
        const spim_render_desc *desc = self->descs[view];
        spim_box seen = spim_box_in_sight(
            desc, &desc->instances[self->instance],
            spim_voxels_within(blocks, whole->factors, whole->region.box), margin);
        if (!spim_box_is_empty(seen))
            wanted = spim_box_join(wanted, spim_blocks_covering(seen, whole->factors));
    }
    return wanted;
}

static spim_box share_of_rank(const spim_plan_terms *terms, cutting *self, spim_box blocks)
{
    const int axis = self->pass->sharing_axis =
        spim_bricks_sharing_axis(&self->bricks, blocks, terms->ranks);
    const int64_t start = blocks.start[axis], side = spim_box_side(blocks, axis);
    blocks.start[axis] = start + side * terms->rank / terms->ranks;
    blocks.stop[axis] = start + side * (terms->rank + 1) / terms->ranks;
    return blocks;
}

static spim_status add_brick(spim_pass *pass, spim_brick brick, spim_error *err)
{
    SPIM_TRY(SPIM_RESERVE(pass->bricks, pass->capacity, pass->brick_count, err));
    pass->bricks[pass->brick_count++] = brick;
    return SPIM_OK;
}

static spim_status cut_into_bricks(const spim_plan *plan, cutting *self, spim_error *err)
{
    spim_pass *pass = self->pass;
    const spim_render_desc *first = self->descs[0];
    self->bricks.whole = spim_spec_for(first, &first->instances[self->instance], plan->factors);
    for (int view = 0; view < pass->view_count; view++) widen_halo(self, self->descs[view]);
    spim_box blocks = wanted_of(
        self, spim_blocks_covering(self->bricks.whole.region.box, self->bricks.whole.factors));
    if (plan->terms.ranks && !spim_box_is_empty(blocks))
        blocks = share_of_rank(&plan->terms, self, blocks);
    if (spim_box_is_empty(blocks)) return SPIM_OK;

    /* One loads while the other is cast. */
    SPIM_TRY(spim_bricks_plan(&self->bricks, plan->terms.device, blocks,
                              spim_plan_brick_bytes(plan) / 2 /
                                  (uint64_t)first->channels[pass->channel].mate_count,
                              err));
    const spim_tiling *tiling = &self->bricks.tiling;
    const int64_t runs[2] = {tiling->counts[0], tiling->counts[0] * tiling->counts[1]};
    for (int64_t i = 0, before = -1; i < tiling->count; i++) {
        const spim_box owned = spim_tiling_at(tiling, i);
        if (spim_box_is_empty(wanted_of(self, owned))) continue;
        for (int axis = 0; axis < 2 && before >= 0; axis++)
            pass->bricks[pass->brick_count - 1].ends[axis] = before / runs[axis] != i / runs[axis];
        SPIM_TRY(add_brick(pass,
                           (spim_brick){self->instance,
                                        false,
                                        owned,
                                        spim_brick_spec(&self->bricks, owned).region.box,
                                        {true, true}},
                           err));
        before = i;
    }
    for (int axis = 0; axis < 3; axis++)
        pass->counts[axis] = spim_max(pass->counts[axis], tiling->counts[axis]);
    return SPIM_OK;
}

spim_status spim_plan_pass(const spim_plan *plan, const spim_render_desc *const *descs,
                           spim_pass *pass, spim_error *err)
{
    const spim_channel_desc *channel = &descs[0]->channels[pass->channel];
    for (int i = channel->first; i < channel->first + channel->count; i++) {
        if (spim_box_is_empty(descs[0]->instances[i].region.box)) continue;
        SPIM_TRY(plan->streams ? cut_into_bricks(plan, &(cutting){descs, pass, i}, err)
                               : add_brick(pass, (spim_brick){i, true}, err));
    }
    return SPIM_OK;
}

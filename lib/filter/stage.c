/* A stage of a pipeline as a source. */
#include "filter/stage.h"

#include <stdlib.h>

#include "compute/context.h"
#include "compute/tile_cache.h"
#include "filter/work.h"
#include "source/stream.h"

#define CHEAP_RESULTS (256 * SPIM_MIB)
/* Boxes as deep and tall as this carry a usual halo at little cost. */
enum { CHUNK_SIDE = 64 };

/* With NULL, the pipeline ends: its stages have left the tile cache, and only the arena remains. */
static void move_to_device(spim_workshop *shop, spim_device *device)
{
    spim_lock_take(&shop->device_lock);
    if (shop->device != device) {
        if (shop->device) spim_tile_cache_clear(shop->device, device ? NULL : shop->device);
        spim_device_release(shop->device);
        shop->device = device ? spim_device_hold(device) : NULL;
    }
    spim_lock_give(&shop->device_lock);
}

spim_stage *spim_stage_after(spim_source *before)
{
    const spim_stage *previous = before->state;
    spim_stage *stage = malloc(sizeof *stage);
    if (stage) *stage = (spim_stage){previous->shop, spim_source_hold(before), previous->number};
    return stage;
}

void spim_stage_destroy(void *stage)
{
    spim_stage *self = stage;
    if (!self) return;
    spim_workshop *shop = self->shop;
    spim_lock_take(&shop->device_lock);
    if (shop->device) spim_parts_leave(&self->parts, shop->device);
    spim_lock_give(&shop->device_lock);
    spim_parts_clear(&self->parts);
    spim_step_clear(&self->step);
    free(self->text);
    if (!self->before) {
        move_to_device(shop, NULL);
        spim_lock_destroy(&shop->device_lock);
        spim_lock_destroy(&shop->running);
        spim_source_destroy(shop->data);
        spim_context_destroy(shop->ctx);
        free(shop);
    }
    spim_source_destroy(self->before);
    free(self);
}

void spim_pipeline_keep(const spim_source *source, spim_keeping keeping)
{
    spim_workshop *shop = ((const spim_stage *)source->state)->shop;
    if (keeping > shop->keeping) shop->keeping = keeping;
}

static uint64_t keep_limit(const spim_source *source, spim_device *device, spim_box box)
{
    const spim_stage *stage = source->state;
    spim_keeping keeping = stage->shop->keeping;
    if (keeping == SPIM_KEEP_ALL_RESULTS) return UINT64_MAX;
    if (keeping == SPIM_KEEP_NO_RESULTS || !spim_box_equal(box, spim_source_box(source))) return 0;
    /* A step may crop, and then less than all is computed of the steps before it. */
    uint64_t computed = spim_size_mul(spim_box_voxels(box), 2 * sizeof(double));
    if (!device->facts.shares_host_memory) return computed;
    uint64_t left = CHEAP_RESULTS - spim_size_min(spim_tile_cache_bytes(device), CHEAP_RESULTS);
    return spim_size_min(computed, left / (uint64_t)(stage->number + 1));
}

spim_node *spim_pipeline_start(const spim_source *source, spim_device *device, spim_region region,
                               spim_progress progress, spim_run *run)
{
    spim_stage *stage = source->state;
    spim_workshop *shop = stage->shop;
    spim_lock_take(&shop->running);
    const uint64_t state[] = {(uint64_t)region.time, spim_source_version(source)};
    *run = (spim_run){device ? spim_device_hold(device) : NULL,
                      region.time,
                      region.channel,
                      spim_hash(0, state, sizeof state),
                      &shop->serials,
                      ++shop->serials,
                      .progress = progress};
    if (!device) run->status = spim_context_device(shop->ctx, &run->device, &run->error);
    if (!run->status) {
        move_to_device(shop, run->device);
        run->keep_limit = keep_limit(source, run->device, region.box);
    }
    return stage->results[region.channel];
}

spim_status spim_pipeline_finish(const spim_source *source, spim_run *run, spim_error *err)
{
    spim_lock_give(&((const spim_stage *)source->state)->shop->running);
    free(run->slots);
    spim_device_release(run->device);
    return run->status ? spim_fail(err, run->status, "%s", run->error.message) : SPIM_OK;
}

static spim_status read_large(const spim_source *source, spim_region region, spim_block into,
                              spim_progress progress, spim_error *err)
{
    spim_run run;
    spim_node *node = spim_pipeline_start(source, NULL, region, progress, &run);
    spim_run_download(&run, node, region.box, into);
    return spim_pipeline_finish(source, &run, err);
}

static spim_status read_small(const spim_source *source, spim_region region, spim_block into,
                              spim_error *err)
{
    return read_large(source, region, into, (spim_progress){0}, err);
}

static spim_status pass_on(const spim_source *source, spim_region region, spim_block into,
                           spim_error *err)
{
    return source->input->ops->read(source->input, region, into, err);
}

static spim_status pass_on_large(const spim_source *source, spim_region region, spim_block into,
                                 spim_progress progress, spim_error *err)
{
    return spim_source_fill(source->input, region, into, progress, err);
}

static const spim_source_ops computing = {read_small, spim_stage_destroy, read_large};

bool spim_source_has_steps(const spim_source *source)
{
    return source->ops == &computing;
}

bool spim_pipeline_has_runs(const spim_source *source, int64_t channel)
{
    return spim_source_has_steps(source) &&
           ((const spim_stage *)source->state)->results[channel]->compute == spim_compute_labels;
}

spim_status spim_pipeline_of(spim_context *ctx, spim_source *source, spim_source **out,
                             spim_error *err)
{
    if (source->ops->close != spim_stage_destroy) return spim_pipeline_begin(ctx, source, out, err);
    *out = spim_source_hold(source);
    return SPIM_OK;
}

spim_source *spim_pipeline_data(const spim_source *source)
{
    return ((const spim_stage *)source->state)->shop->data;
}

static bool is_same_padding(const spim_padding *a, const spim_padding *b)
{
    if (a->count != b->count) return false;
    for (const spim_pad *one = a->pads, *other = b->pads; one < a->pads + a->count; one++, other++)
        for (int i = 0; i < one->side_count; i++)
            if (one->sides[i].offset != other->sides[i].offset ||
                spim_vec_length(spim_vec_sub(one->sides[i].normal, other->sides[i].normal)) != 0)
                return false;
    return true;
}

/* The channels' padding differs once a geometry step has taken only some of them. */
static spim_status declare_padding(spim_source *source, spim_node *const *results, spim_error *err)
{
    bool differs = false;
    for (int64_t c = 1; c < source->info.shape.c; c++)
        differs |= !is_same_padding(&results[c]->padding, &results[0]->padding);
    source->padding.count = 0;
    for (int64_t c = 0; c < (differs ? source->info.shape.c : 1); c++)
        for (int64_t i = 0; i < results[c]->padding.count; i++) {
            spim_pad pad = results[c]->padding.pads[i];
            if (differs && !spim_pad_applies(&pad, pad.time, c)) continue;
            if (differs) pad.channel = c;
            SPIM_TRY(spim_padding_add(&source->padding, pad, err));
        }
    return SPIM_OK;
}

static spim_status take_after(spim_source *source, const spim_source *like, spim_error *err)
{
    const spim_stage *stage = source->state;
    source->input = like;
    source->operand = stage->parts.operands[0];
    source->last_operand = stage->parts.operands[1];
    source->descent = stage->before
                          ? like->descent
                          : (spim_descent){like, spim_affine_identity(), spim_affine_identity()};

    for (int axis = 0; axis < 3; axis++)
        source->chunk[axis] = stage->before && axis ? spim_round_up(CHUNK_SIDE, like->chunk[axis])
                                                    : like->chunk[axis];
    SPIM_TRY(spim_source_inherit(source, like, err));
    for (int64_t c = 0; c < source->info.shape.c; c++)
        source->channels[c].is_labels = stage->results[c]->content == SPIM_LABELS;
    return declare_padding(source, stage->results, err);
}

spim_status spim_stage_source(spim_stage *stage, spim_source_info info, const spim_source *like,
                              spim_source **out, spim_error *err)
{
    static const spim_source_ops passing = {pass_on, spim_stage_destroy},
                                 passing_large = {pass_on, spim_stage_destroy, pass_on_large};
    const spim_source_ops *first = like->ops->read_large ? &passing_large : &passing;
    info.level_count = 1;
    SPIM_TRY(spim_source_create(info, stage->before ? &computing : first, stage, out, err));
    spim_status status = take_after(*out, like, err);
    if (status) {
        spim_source_destroy(*out);
        *out = NULL;
    }
    return status;
}

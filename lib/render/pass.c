#include "render/pass.h"

#include "base/deskew.h"
#include "scene/sight.h"
#include "source/boxes.h"

uint64_t spim_pass_device_bytes(const spim_residency *residency)
{
    /* Larger bricks would save little, and delay the first cast. */
    bool on_cpu = residency->device->facts.type == SPIM_DEVICE_CPU;
    return spim_size_min(residency->budget, (on_cpu ? 512 : 2048) * SPIM_MIB);
}

static const spim_shown *shown_in(const spim_pass *pass, int camera)
{
    return &pass->collages[camera].shot->layout.channels[pass->piece];
}

/* A surface is looked for a step before the brick, refined over another, and shaded from further
 * off still. */
static void widen_halo(spim_pass *pass, int camera)
{
    const spim_shown *shown = shown_in(pass, camera);
    const int64_t *factors = pass->bricks.whole.factors;
    double smooth = spim_scene_number(pass->collages[camera].shot->scene, SPIM_OPT_SMOOTH, 0);
    int64_t stencil = shown->mode == SPIM_MODE_ISO ? (int64_t)fmax(ceil(smooth), 1) : 0;
    spim_vec slant =
        shown->is_skewed ? spim_deskew_slant(&shown->world_from_voxel) : (spim_vec){{0}};
    for (int axis = 0; axis < 3; axis++) {
        int64_t reach =
            spim_slant_reach(slant.at[axis] * (double)factors[2] / (double)factors[axis]);
        pass->bricks.halo[axis] =
            spim_max(pass->bricks.halo[axis], (1 + stencil) * (1 + reach) + (stencil > 0));
    }
}

static spim_box blocks_in_sight(const spim_pass *pass, int camera, spim_box blocks)
{
    const spim_volume_spec *whole = &pass->bricks.whole;
    const int64_t margin[3] = {2 * whole->factors[0], 2 * whole->factors[1], 2 * whole->factors[2]};
    spim_box seen =
        spim_box_in_sight(&pass->collages[camera].shot->camera, shown_in(pass, camera),
                          spim_voxels_within(blocks, whole->factors, whole->region.box), margin);
    return spim_box_is_empty(seen) ? seen : spim_blocks_covering(seen, whole->factors);
}

spim_box spim_pass_prepare(spim_pass *pass, spim_volume_spec whole)
{
    pass->bricks = (spim_bricks){whole};
    spim_box all = spim_blocks_covering(whole.region.box, whole.factors), seen = {0};
    for (int camera = 0; camera < pass->count; camera++) {
        widen_halo(pass, camera);
        seen = spim_box_join(seen, blocks_in_sight(pass, camera, all));
    }
    return pass->surveys ? all : seen;
}

/* The first brick from `index` on that has to be read. */
static int64_t next_wanted(const spim_pass *pass, int64_t index)
{
    for (; index < pass->bricks.tiling.count && !pass->surveys; index++)
        for (int camera = 0; camera < pass->count; camera++)
            if (!spim_box_is_empty(
                    blocks_in_sight(pass, camera, spim_tiling_at(&pass->bricks.tiling, index))))
                return index;
    return index;
}

static spim_volume_wish wish_for(const spim_pass *pass, int64_t index)
{
    return (spim_volume_wish){
        spim_brick_spec(&pass->bricks, spim_tiling_at(&pass->bricks.tiling, index))};
}

static spim_status cast_brick(spim_pass *pass, spim_volume *volume, spim_box owned,
                              spim_progress progress, spim_error *err)
{
    spim_voxels *voxels = &volume->voxels;
    spim_traits own = {voxels->has_gaps, voxels->fine_steps};
    spim_census_add(pass->census, &volume->survey, own);
    voxels->has_gaps |= pass->assumed.has_gaps;
    voxels->fine_steps = pass->assumed.fine_steps;
    spim_status status = SPIM_OK;
    for (int camera = 0; camera < pass->count && !status; camera++)
        status = spim_collage_add(&pass->collages[camera], pass->piece, volume, &owned,
                                  spim_progress_share(progress, camera, pass->count), err);
    voxels->has_gaps = own.has_gaps;
    voxels->fine_steps = own.fine_steps;
    return status;
}

/* Wraps up the rows and slabs that end between two bricks. */
static spim_status wrap_between(spim_pass *pass, int64_t index, int64_t next, spim_error *err)
{
    int64_t run = 1;
    for (int axis = 0; axis < 2; axis++) {
        run *= pass->bricks.tiling.counts[axis];
        for (int camera = 0; camera < pass->count && index / run != next / run; camera++)
            SPIM_TRY(spim_collage_wrap(&pass->collages[camera], pass->piece, axis, err));
    }
    return SPIM_OK;
}

static spim_status take_bricks(spim_pass *pass, spim_progress progress, spim_error *err)
{
    const spim_tiling *tiling = &pass->bricks.tiling;
    for (int64_t index = next_wanted(pass, 0), next; index < tiling->count; index = next) {
        spim_progress own = spim_progress_share(progress, index, tiling->count);
        spim_volume_wish wish = wish_for(pass, index);
        spim_volume *volume;
        SPIM_TRY(spim_progress_report(own, 0, err));
        SPIM_TRY(spim_residency_require(pass->residency, &wish, 1, spim_progress_share(own, 0, 2),
                                        &volume, err));
        next = next_wanted(pass, index + 1);
        if (next < tiling->count) wish = wish_for(pass, next);
        spim_residency_foresee(pass->residency, SPIM_FOR_NEXT, &wish, next < tiling->count);
        SPIM_TRY(cast_brick(pass, volume, spim_tiling_at(tiling, index),
                            spim_progress_share(own, 1, 2), err));
        SPIM_TRY(wrap_between(pass, index, next, err));
    }
    return SPIM_OK;
}

spim_status spim_pass_run(spim_pass *pass, spim_box blocks, spim_progress progress, spim_error *err)
{
    if (spim_box_is_empty(blocks)) return SPIM_OK;
    spim_residency *residency = pass->residency;
    SPIM_TRY(spim_bricks_plan(&pass->bricks, residency->device, blocks,
                              spim_pass_device_bytes(residency) / 2, err));
    const int64_t *counts = pass->bricks.tiling.counts;
    spim_log(&residency->device->logger, SPIM_LOG_DEBUG, "streaming '%s' in %d x %d x %d bricks",
             pass->bricks.whole.source->name, (int)counts[0], (int)counts[1], (int)counts[2]);

    spim_status status = SPIM_OK;
    spim_residency_foresee(residency, SPIM_FOR_DETAIL, NULL, 0);
    for (int camera = 0; camera < pass->count && !status; camera++)
        status = spim_collage_expect(&pass->collages[camera], counts, err);
    if (!status) status = take_bricks(pass, progress, err);
    spim_residency_foresee(residency, SPIM_FOR_NEXT, NULL, 0);
    for (int camera = 0; camera < pass->count; camera++)
        spim_collage_clear(&pass->collages[camera]);
    return status;
}

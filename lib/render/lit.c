/* What a cast through channels that share a ray needs beside its rays: their transfer functions,
 * and the light. */
#include <float.h>
#include <stdlib.h>

#include "math/deskew.h"
#include "render/cast.h"

_Static_assert(MOST_LIT_CHANNELS == SPIM_MAX_MATES && MOST_RAMPS >= SPIM_MAX_CURVE_POINTS - 1,
               "the kernel takes all that a description may hold");

/* The first n past which the curve is not 0; negative if it is not 0 even there. */
static double clear_up_to(const spim_opacity_curve *curve)
{
    int zeros = 0;
    while (zeros < curve->count && curve->a[zeros] == 0) zeros++;
    return !curve->count ? 0 : zeros ? curve->n[zeros - 1] : -INFINITY;
}

static void describe(const spim_view *view, int channel, lit_channel *into)
{
    const spim_channel_desc *own = &view->desc->channels[channel];
    const spim_opacity_curve *curve = &own->curve;
    const double *window = view->windows[channel], width = window[1] - window[0];
    const double clear = clear_up_to(curve), density = spim_density_shown(view->desc, channel);
    into->half_low = (float)(window[0] / 2);
    into->twice_scale = (float)fmin(2 / width, FLT_MAX);
    into->gamma = (float)own->gamma;
    into->density = (float)density;
    into->base = curve->a[0];
    into->clear_x = (float)clear;
    into->clear = density == 0 ? INFINITY
                  : clear < 0  ? -INFINITY
                               : (float)(window[0] + width * pow(clear, 1 / own->gamma));
    into->ramp_count = curve->count - 1;
    for (int i = 0; i < into->ramp_count; i++) {
        const float run = fmaxf(curve->n[i + 1] - curve->n[i], 1e-4F);
        into->ramps[i] =
            (cl_float4){{fminf(curve->n[i], 1 - run), 1 / run, curve->a[i + 1] - curve->a[i]}};
    }
    memcpy(into->tint.s, own->color.rgb, sizeof own->color.rgb);
    into->tint.s[3] = own->color.map ? 1.0F : 0.0F;
    for (int entry = 0; entry < MAP_ENTRIES && own->color.map; entry++) {
        float rgb[3];
        spim_color_at(&own->color, entry / (MAP_ENTRIES - 1.0), rgb);
        for (int part = 0; part < 3; part++) into->map[part * MAP_ENTRIES + entry] = rgb[part];
    }
}

static spim_vec key_light_of(const spim_render_desc *desc)
{
    const spim_camera *camera = &desc->camera;
    const double *key = desc->lighting.key.at;
    return spim_vec_move(spim_vec_move(spim_vec_scale(camera->right, key[0]), key[1], camera->down),
                         key[2] * camera->facing, camera->forward);
}

/* Two steps a voxel, or more where a voxel is a large part of the picture. */
static float batch_for(const spim_voxel_space *space)
{
    const spim_vec sides = spim_affine_sides(&space->world_from_voxel);
    spim_vec step = spim_affine_direction(&space->voxel_from_world, space->camera->forward);
    const double main = fmax(fmax(fabs(step.at[0]), fabs(step.at[1])), fabs(step.at[2]));
    step = spim_vec_move(step, step.at[2], space->slant);
    const double voxels = fmax(fmax(fabs(step.at[0]), fabs(step.at[1])), fabs(step.at[2])) / main;
    const double coarsest = fmax(fmax(sides.at[0], sides.at[1]), sides.at[2]);
    const bool is_coarse = 100 * coarsest > spim_bounds_longest_side(space->desc->world.whole);
    const double steps = 2 * voxels * (is_coarse && !space->draft ? 2 : 1);
    return (float)(LIT_BATCH / exp2(fmin(fmax(round(log2(steps)), 1), 4)));
}

static void set_stencil(const spim_voxel_space *space, lit_job *job)
{
    /* The axes of a deskewed stack's stencil lie along its planes, and at right angles to them. */
    spim_affine world_from_stencil = space->world_from_voxel, stencil_from_world;
    world_from_stencil.column[2] =
        spim_vec_sub(world_from_stencil.column[2],
                     spim_affine_direction(&space->world_from_voxel, space->slant));
    const spim_vec sides = spim_affine_sides(&world_from_stencil);
    const double finest = fmin(fmin(sides.at[0], sides.at[1]), sides.at[2]);
    const double reach = spim_stencil_radius(space->desc) * finest;
    for (int axis = 0; axis < 3; axis++) {
        job->radius.s[axis] = (float)fmax(reach / sides.at[axis], 0.75);
        world_from_stencil.column[axis] =
            spim_vec_scale(world_from_stencil.column[axis], job->radius.s[axis]);
    }
    spim_affine_invert(&world_from_stencil, &stencil_from_world);
    for (int axis = 0; axis < 3; axis++)
        for (int i = 0; i < 3; i++)
            job->slope[axis].s[i] = (float)(stencil_from_world.column[i].at[axis] * reach);
    const double side = spim_bounds_longest_side(space->desc->world.whole);
    job->cap_depth = (float)fmax(2 * finest / side, 0.01);
}

static void place_light(const spim_voxel_space *space, const spim_light *light, lit_job *job)
{
    spim_affine cell_from_world;
    spim_affine_invert(&light->world_from_cell, &cell_from_world);
    const spim_affine cell_from_voxel =
        spim_affine_compose(&cell_from_world, &space->world_from_voxel);
    job->cell_shift = spim_float4(cell_from_voxel.shift, 0);
    for (int axis = 0; axis < 3; axis++) {
        job->cells.s[axis] = (cl_int)light->size[axis];
        job->cell_scale.s[axis] = (float)cell_from_voxel.column[axis].at[axis];
        job->lift[axis] =
            spim_float4(spim_vec_scale(cell_from_world.column[axis], 1.5 * light->cell_side), 0);
    }
}

static bool finds_depths(const spim_caster *caster, const spim_render_desc *desc)
{
    bool hides = desc->has_annotations;
    for (int c = 0; c < desc->channel_count; c++) hides |= !desc->channels[c].mode->shares_ray;
    return hides || (caster->params.layers & SPIM_LAYER_DEPTH);
}

uint64_t spim_lit_key(const spim_caster *caster, const spim_view *view, int channel)
{
    const spim_render_desc *desc = view->desc;
    const spim_channel_desc *lead = &desc->channels[channel];
    if (!lead->mode->shares_ray) return 0;
    const spim_vec light = key_light_of(desc);
    const double facts[] = {desc->lighting.is_flat,
                            desc->smooth,
                            finds_depths(caster, desc),
                            caster->params.flags & SPIM_RENDER_DRAFT,
                            light.at[0],
                            light.at[1],
                            light.at[2]};
    uint64_t key = spim_hash(0, facts, sizeof facts);
    for (int i = 0; i < lead->mate_count; i++) {
        const int c = lead->mates[i];
        const spim_color *color = &desc->channels[c].color;
        const uint64_t which[] = {view->supply->known[desc->channels[c].first].serial,
                                  (uintptr_t)color->map};
        key = spim_hash(spim_opacity_hash(key, desc, c, view->windows[c]), which, sizeof which);
        key =
            spim_hash(spim_hash(key, color->rgb, sizeof color->rgb), color->lut, sizeof color->lut);
    }
    return key;
}

static spim_status upload_light(spim_caster *caster, const spim_view *view,
                                const spim_voxel_space *space, lit_job *job, spim_error *err)
{
    spim_light *light = caster->light;
    const spim_matter matter = {
        view->desc, space->channel, view->supply->lattices, view->windows,
        spim_world_from_lattice(&view->supply->lattices[space->instance->channel], space->instance,
                                space->volume->spec.factors)};
    SPIM_TRY(spim_light_update(light, &matter, key_light_of(view->desc), err));
    job->key = spim_float4(key_light_of(view->desc), 0);
    set_stencil(space, job);
    place_light(space, light, job);
    return spim_framebuffer_upload(caster->framebuffer, SPIM_BUFFER_LIGHT, light->cells,
                                   spim_size_product(light->size) * sizeof *light->cells,
                                   light->key, err);
}

spim_status spim_lit_prepare(spim_caster *caster, const spim_view *view,
                             const spim_voxel_space *space, lit_job *job, spim_error *err)
{
    const spim_channel_desc *lead = space->channel;
    *job = (lit_job){.batch = batch_for(space), .finds_depths = finds_depths(caster, view->desc)};
    if (!view->desc->lighting.is_flat) SPIM_TRY(upload_light(caster, view, space, job, err));

    lit_channel *channels = calloc((size_t)lead->mate_count, sizeof *channels);
    if (!channels) return spim_fail_memory(err, "the channels' colours");
    for (int i = 0; i < lead->mate_count; i++) describe(view, lead->mates[i], &channels[i]);
    const spim_status status =
        spim_framebuffer_upload(caster->framebuffer, SPIM_BUFFER_TRANSFER, channels,
                                (size_t)lead->mate_count * sizeof *channels, 0, err);
    free(channels);
    return status;
}

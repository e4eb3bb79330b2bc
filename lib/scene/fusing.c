#include "scene/fusing.h"

#include <stdlib.h>

#include "source/boxes.h"
#include "source/fusion/fusion.h"

/* Takes the caller's hold on the source. */
static void put_first(spim_fusions *fusions, int place, spim_source *source, uint64_t key)
{
    memmove(fusions->kept + 1, fusions->kept, (size_t)place * sizeof *fusions->kept);
    fusions->kept->source = source;
    fusions->kept->key = key;
}

spim_source *spim_fusions_find(spim_fusions *fusions, uint64_t key)
{
    for (int i = 0; fusions && i < fusions->count; i++) {
        if (fusions->kept[i].key != key) continue;
        put_first(fusions, i, fusions->kept[i].source, key);
        return spim_source_hold(fusions->kept->source);
    }
    return NULL;
}

void spim_fusions_keep(spim_fusions *fusions, uint64_t key, spim_source *source)
{
    if (!fusions) return;
    if (fusions->count == SPIM_KEPT_FUSIONS)
        spim_source_destroy(fusions->kept[--fusions->count].source);
    put_first(fusions, fusions->count++, spim_source_hold(source), key);
}

static spim_status make(spim_fusions *fusions, uint64_t key, const spim_fusion *fusion,
                        spim_source **out, spim_error *err)
{
    SPIM_TRY(spim_source_fused(fusion, fusions ? fusions->logger : &(spim_logger){0}, out, err));
    spim_fusions_keep(fusions, key, *out);
    return SPIM_OK;
}

static const spim_source *first_part(const spim_source *source)
{
    return source->parts ? source->parts[0] : source->input;
}

void spim_fusions_prune(spim_fusions *fusions, bool (*is_open)(void *user, const spim_source *),
                        void *user)
{
    int count = 0;
    for (int i = 0; i < fusions->count; i++) {
        const spim_source *first = first_part(fusions->kept[i].source);
        if (is_open && !is_open(user, first) && first->parts) first = first_part(first);
        if (is_open && is_open(user, first))
            fusions->kept[count++] = fusions->kept[i];
        else
            spim_source_destroy(fusions->kept[i].source);
    }
    fusions->count = count;
}

static uint64_t key_with(uint64_t key, const spim_part *part)
{
    return spim_hash(spim_source_hash(key, part->source), &part->world_from_voxel,
                     sizeof part->world_from_voxel);
}

static spim_affine of_finest(const spim_affine *world_from_voxel, const spim_source *source)
{
    const spim_affine finest_from_level = spim_finest_from_level(source);
    spim_affine level_from_finest;
    spim_affine_invert(&finest_from_level, &level_from_finest);
    return spim_affine_compose(world_from_voxel, &level_from_finest);
}

/* ---- The tiles of an input ---- */

typedef struct {
    const spim_scene *scene;
    const spim_sources *sources;
    int input;
    spim_fusion fusion;
} mosaic;

static spim_affine place_of(const mosaic *self, int64_t series, int64_t time, int64_t channel)
{
    spim_affine map = spim_placement_of_finest(self->scene, self->sources,
                                               (int)series * self->scene->input_count + self->input,
                                               time, channel);
    map.shift = spim_vec_move(map.shift, 1, self->fusion.zero);
    return map;
}

/* A tile may follow the registrations of its series' first input. */
static spim_status place_volumes(mosaic *self, spim_error *err)
{
    for (int64_t series = 0; series < self->fusion.count; series++) {
        spim_part *part = &self->fusion.parts[series];
        const spim_axes shape = part->source->info.shape;
        if (!part->source->placements &&
            !self->sources->at[series * self->scene->input_count]->placements)
            continue;
        part->placements = malloc((size_t)(shape.t * shape.c) * sizeof *part->placements);
        if (!part->placements) return spim_fail_memory(err, "the places of the volumes");
        for (int64_t i = 0; i < shape.t * shape.c; i++)
            part->placements[i] = place_of(self, series, i / shape.c, i % shape.c);
    }
    return SPIM_OK;
}

static spim_status fuse_tiles(mosaic *self, spim_source **out, spim_error *err)
{
    spim_fusion *fusion = &self->fusion;
    uint64_t key = spim_hash(spim_hash(0, fusion->in_um, sizeof fusion->in_um), &fusion->zero,
                             sizeof fusion->zero);
    for (int64_t series = 0; series < fusion->count; series++) {
        fusion->parts[series] =
            (spim_part){self->sources->at[series * self->scene->input_count + self->input],
                        place_of(self, series, 0, 0)};
        key = key_with(key, &fusion->parts[series]);
    }
    *out = spim_fusions_find(self->sources->fusions, key);
    if (*out) return SPIM_OK;
    SPIM_TRY(place_volumes(self, err));
    fusion->grid = spim_fusion_grid(fusion);
    return make(self->sources->fusions, key, fusion, out, err);
}

spim_status spim_fuse_tiles(const spim_scene *scene, const spim_sources *sources, int input,
                            spim_source **out, spim_error *err)
{
    *out = NULL;
    const int count = spim_series_of_input(scene, sources, input);
    const spim_pose first = spim_layout_pose(scene, sources, 0),
                    own = spim_layout_pose(scene, sources, input);
    mosaic self = {scene,
                   sources,
                   input,
                   {calloc((size_t)count, sizeof(spim_part)), count,
                    .is_skewed = spim_placement_skews(scene, sources, input), .has_levels = true,
                    .position = first.position ? first.position : SPIM_POSITION_RELATIVE,
                    .zero = spim_placement_zero(scene, sources)}};
    if (!self.fusion.parts) return spim_fail_memory(err, "the tiles");
    for (int axis = 0; axis < 3; axis++)
        self.fusion.in_um[axis] =
            own.is_known[axis] || sources->at[input]->info.voxel_size_um[axis] > 0;
    const spim_status status = fuse_tiles(&self, out, err);
    for (int i = 0; i < count; i++) free(self.fusion.parts[i].placements);
    free(self.fusion.parts);
    return status;
}

/* ---- Channels that share a ray ---- */

/* NULL for an instance that takes no part. */
static spim_instance *sharing(const spim_render_desc *desc, int index)
{
    spim_instance *instance = &desc->instances[index];
    return desc->channels[instance->channel].mode->shares_ray ? instance : NULL;
}

static double voxel_volume(const spim_instance *instance)
{
    const spim_vec *column = instance->world_from_voxel.column;
    return fabs(spim_vec_dot(column[0], spim_vec_cross(column[1], column[2])));
}

/* NULL if they share their grid already. */
static const spim_instance *finest_of(const spim_render_desc *desc)
{
    const spim_instance *finest = NULL;
    bool differ = false;
    for (int i = 0; i < desc->instance_count; i++) {
        const spim_instance *each = sharing(desc, i);
        if (!each) continue;
        differ |=
            finest && !(spim_box_equal(each->region.box, finest->region.box) &&
                        spim_affine_equal(&each->world_from_voxel, &finest->world_from_voxel));
        if (!finest || voxel_volume(each) < 0.99 * voxel_volume(finest)) finest = each;
    }
    return differ ? finest : NULL;
}

/* It spans the whole sources, so that another crop needs no other grid. */
static spim_voxel_grid common_grid(const spim_render_desc *desc, const spim_instance *finest)
{
    spim_affine world_from_frame = finest->world_from_voxel;
    for (int axis = 0; axis < 3; axis++)
        world_from_frame.column[axis] = spim_vec_unit(world_from_frame.column[axis]);
    spim_grid_survey survey = {0};
    for (int i = -1; i < desc->instance_count; i++) {
        const spim_instance *each = i < 0 ? finest : sharing(desc, i);
        if (!each) continue;
        const spim_affine map = spim_affine_between(&world_from_frame, &each->world_from_voxel);
        spim_survey_add(&survey, &map, spim_source_box(each->source), false);
    }
    spim_voxel_grid grid = spim_survey_grid(&survey);
    grid.world_from_voxel = spim_affine_compose(&world_from_frame, &grid.world_from_voxel);
    return grid;
}

static spim_status resample(spim_instance *instance, bool picks, const spim_voxel_grid *grid,
                            spim_fusions *fusions, spim_error *err)
{
    spim_part part = {instance->source, of_finest(&instance->world_from_voxel, instance->source)};
    const spim_fusion fusion = {&part, 1, *grid, instance->is_skewed, picks};
    const uint64_t key = key_with(spim_hash(1 + picks, grid, sizeof *grid), &part);
    spim_source *resampled = spim_fusions_find(fusions, key);
    if (!resampled) SPIM_TRY(make(fusions, key, &fusion, &resampled, err));
    spim_source_destroy(instance->source);
    instance->source = resampled;
    instance->version = spim_source_version(resampled);
    instance->world_from_voxel = grid->world_from_voxel;
    return SPIM_OK;
}

spim_status spim_desc_share_grid(spim_render_desc *desc, spim_fusions *fusions, spim_error *err)
{
    const spim_instance *finest = finest_of(desc);
    if (!finest) return SPIM_OK;
    const spim_instance model = *finest;
    const spim_voxel_grid grid = common_grid(desc, finest);
    spim_bounds kept = spim_bounds_empty();
    for (int i = 0; i < desc->instance_count; i++) {
        spim_instance *each = sharing(desc, i);
        if (!each) continue;
        const spim_affine map =
            spim_affine_between(&grid.world_from_voxel, &each->world_from_voxel);
        if (!spim_box_is_empty(each->region.box))
            kept = spim_bounds_join_mapped(kept, &map, spim_box_bounds(each->region.box));
        SPIM_TRY(resample(each, desc->channels[each->channel].nearest, &grid, fusions, err));
    }
    for (int i = 0; i < desc->instance_count; i++) {
        spim_instance *each = sharing(desc, i);
        if (!each) continue;
        each->region.box = spim_box_around(kept, -1e-3, spim_source_box(each->source));
        each->voxel_steps = model.voxel_steps;
        each->is_skewed = model.is_skewed;
    }
    return SPIM_OK;
}

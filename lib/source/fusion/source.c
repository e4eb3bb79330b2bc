/* Making a fused source: its shape, its pyramid, and where each part lies on it. */
#include <stdlib.h>

#include "os/system.h"
#include "source/fusion/state.h"

/* A centre on a part's face lies in the later voxel, whatever the rounding. */
static const double nudge = 1e-6;
/* A part that is off the grid by less than this many voxels lies on it. */
static const double negligible = 1e-3;

static double snapped(double value, double within)
{
    return fabs(value - round(value)) < within ? round(value) : value;
}

static spim_cover cover_of(const spim_fused *self, const spim_source *source,
                           const spim_affine *world_from_finest)
{
    const spim_affine finest_from_level = spim_finest_from_level(source),
                      world_from_voxel = spim_affine_compose(world_from_finest, &finest_from_level);
    spim_cover cover = {source,
                        spim_affine_between(&world_from_voxel, &self->grid.world_from_voxel)};
    spim_affine *map = &cover.own_from_grid, grid_from_own;
    for (int row = 0; row < 3; row++) {
        bool steps_whole = true;
        for (int axis = 0; axis < 3; axis++) {
            double *step = &map->column[axis].at[row];
            *step = snapped(*step, 1e-9);
            steps_whole &= *step == round(*step);
        }
        if (steps_whole) map->shift.at[row] = snapped(map->shift.at[row], negligible);
    }
    if (self->fusion.is_skewed) cover.slant = spim_deskew_slant(&world_from_voxel);
    cover.inside =
        spim_cover_pad(&cover, spim_pad_of_box(SPIM_EVERY, SPIM_EVERY, spim_source_box(source)));
    const int64_t *size = self->grid.size;
    if (spim_affine_invert(map, &grid_from_own)) {
        spim_bounds bounds = spim_bounds_join_mapped(spim_bounds_empty(), &grid_from_own,
                                                     spim_box_bounds(spim_source_box(source)));
        cover.reach =
            spim_box_around(bounds, -0.5 + 1e-4, (spim_box){.stop = {size[0], size[1], size[2]}});
    }
    return cover;
}

spim_pad spim_cover_pad(const spim_cover *cover, spim_pad own)
{
    spim_affine map = cover->own_from_grid;
    map.shift = spim_vec_move(map.shift, nudge, (spim_vec){{1, 1, 1}});
    return spim_pad_before(&map, own);
}

spim_cover spim_fused_cover(const spim_fused *self, int64_t part, int64_t time, int64_t channel)
{
    const spim_part *own = &self->fusion.parts[part];
    const spim_axes shape = own->source->info.shape;
    if (time >= shape.t || channel >= shape.c) return (spim_cover){own->source};
    return own->placements ? cover_of(self, own->source, &own->placements[time * shape.c + channel])
                           : self->covers[part];
}

static void close_fused(void *state)
{
    spim_fused *self = state;
    for (int64_t i = 0; i < self->fusion.count; i++) {
        spim_source_destroy(self->sources[i]);
        free(self->fusion.parts[i].placements);
    }
    spim_lock_destroy(&self->computing);
    free(self->fusion.parts);
    free(self->sources);
    free(self->covers);
    free(self);
}

uint64_t spim_fused_hash(uint64_t hash, const spim_source *source)
{
    if (source->ops->close != close_fused) return hash;
    const spim_fusion *fusion = &((const spim_fused *)source->state)->fusion;
    hash = spim_hash(hash, (const bool[]){fusion->is_skewed, fusion->picks}, 2);
    for (const spim_part *part = fusion->parts; part < fusion->parts + fusion->count; part++) {
        const spim_axes shape = part->source->info.shape;
        hash = spim_hash(hash, part->placements ? part->placements : &part->world_from_voxel,
                         (size_t)(part->placements ? shape.t * shape.c : 1) * sizeof(spim_affine));
    }
    return hash;
}

/* NULL if memory runs out. `sources` may take the place of the parts' own. */
static spim_fused *copy_of(const spim_fusion *fusion, spim_source *const *sources)
{
    const size_t count = (size_t)fusion->count;
    spim_fused *self = malloc(sizeof *self);
    if (!self) return NULL;
    *self = (spim_fused){*fusion, calloc(count, sizeof(void *)), fusion->grid,
                         calloc(count, sizeof *self->covers), spim_os_cores()};
    spim_lock_init(&self->computing);
    self->fusion.parts = calloc(count, sizeof *fusion->parts);
    self->fusion.count = 0;
    bool is_whole = self->sources && self->covers && self->fusion.parts;
    for (size_t i = 0; i < count && is_whole; i++, self->fusion.count++) {
        spim_part *part = memcpy(&self->fusion.parts[i], &fusion->parts[i], sizeof *part);
        part->source = self->sources[i] = spim_source_hold(sources ? sources[i] : part->source);
        if (!part->placements) continue;
        const spim_axes shape = part->source->info.shape;
        const size_t bytes = (size_t)(shape.t * shape.c) * sizeof *part->placements;
        part->placements = malloc(bytes);
        is_whole = part->placements;
        if (is_whole) memcpy(part->placements, fusion->parts[i].placements, bytes);
    }
    if (is_whole) return self;
    close_fused(self);
    return NULL;
}

/* Its levels shrink as those of the first part do. */
static int plan_levels(spim_fused *self, spim_level *levels, int *level)
{
    const spim_source *first = self->sources[0];
    int count = self->fusion.has_levels ? SPIM_MAX_LEVELS : 1;
    for (int64_t i = 0; i < self->fusion.count; i++)
        count = self->sources[i]->container && !self->sources[i]->input
                    ? (int)spim_min(count, self->sources[i]->info.level_count)
                    : 1;
    for (int i = 0; i < count; i++) {
        levels[i] = i ? first->levels[i] : (spim_level){.factor = {1, 1, 1}};
        for (int axis = 0; axis < 3; axis++)
            levels[i].size[axis] = (int64_t)fmax(
                ceil((double)self->grid.size[axis] / levels[i].factor[axis] - 0.5 - nudge), 1);
    }
    *level = count > 1 ? first->opened_as.level : 0;
    const spim_affine finest_from_level = spim_level_map(&levels[*level]);
    self->grid.world_from_voxel =
        spim_affine_compose(&self->grid.world_from_voxel, &finest_from_level);
    memcpy(self->grid.size, levels[*level].size, sizeof self->grid.size);
    return count;
}

static spim_source_info describe(const spim_fused *self, const spim_source **model)
{
    *model = self->sources[0];
    spim_dtype dtype = (*model)->info.dtype;
    for (int64_t i = 1; i < self->fusion.count; i++) {
        const spim_source_info *own = &self->sources[i]->info, *best = &(*model)->info;
        if (own->shape.c > best->shape.c ||
            (own->shape.c == best->shape.c && own->shape.t > best->shape.t))
            *model = self->sources[i];
        const bool are_narrow =
            (spim_dtype_size(dtype) < 4 || dtype == SPIM_DTYPE_FLOAT32) &&
            (spim_dtype_size(own->dtype) < 4 || own->dtype == SPIM_DTYPE_FLOAT32);
        if (own->dtype != dtype) dtype = are_narrow ? SPIM_DTYPE_FLOAT32 : SPIM_DTYPE_FLOAT64;
    }
    const spim_source_info *like = &(*model)->info;
    const int64_t *size = self->grid.size;
    spim_source_info info = {like->name,
                             "fused",
                             {like->shape.t, like->shape.c, size[2], size[1], size[0]},
                             dtype,
                             .time_interval_s = like->time_interval_s};
    const spim_vec sides = spim_affine_sides(&self->fusion.grid.world_from_voxel);
    for (int axis = 0; axis < 3; axis++)
        info.voxel_size_um[axis] = self->fusion.in_um[axis] ? sides.at[axis] : 0;
    return info;
}

/* A box decodes the chunks of the parts that its faces cut, so it should hold several. */
static void suit_chunks(const spim_fused *self, spim_source *source)
{
    enum { ROWS = 64, DECODED_PLANES = 8 };
    const int64_t *own = self->sources[0]->chunk;
    bool is_turned = false, mixes_planes = false;
    for (const spim_cover *cover = self->covers; cover < self->covers + self->fusion.count;
         cover++) {
        const spim_affine *map = &cover->own_from_grid;
        is_turned |= fabs(map->column[0].at[2]) + fabs(map->column[1].at[2]) > 0.01;
        mixes_planes |= map->shift.at[2] != round(map->shift.at[2]) || map->column[2].at[2] != 1;
    }
    const int64_t planes = is_turned ? ROWS : (mixes_planes && own[1] > 1 ? DECODED_PLANES : 1),
                  least[3] = {is_turned ? 4 * ROWS : 1, ROWS, planes};
    for (int axis = 0; axis < 3; axis++)
        source->chunk[axis] = spim_min(spim_max(own[axis] > 1 ? 2 * own[axis] : 1, least[axis]),
                                       self->grid.size[axis]);
}

static spim_status take_after(spim_source *source, const spim_source *model, spim_error *err)
{
    const spim_fused *self = source->state;
    SPIM_TRY(spim_source_inherit(source, model, err));
    free(source->placements);
    source->placements = NULL;
    source->padding.count = 0;
    source->series_zero = self->fusion.zero;
    spim_source_move_to(source, &self->fusion.grid.world_from_voxel, self->fusion.position);
    source->parts = self->sources;
    source->part_count = self->fusion.count;
    source->input = model->input ? model : NULL;
    source->descent.has_moved = true;
    source->series_was_chosen = true;
    return SPIM_OK;
}

static spim_status fuse(const spim_fusion *fusion, spim_source *const *sources, spim_logger *logger,
                        spim_source **out, spim_error *err)
{
    static const spim_source_ops ops = {spim_fused_read, close_fused};
    *out = NULL;
    const int64_t *size = fusion->grid.size;
    if (spim_max(spim_max(size[0], size[1]), size[2]) > SPIM_MAX_SIDE ||
        spim_size_product(size) > SPIM_MAX_VOXELS)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "by their positions, the parts of '%s' span %g x %g x %g voxels, which is "
                         "too many to fuse; check the positions and the voxel size",
                         fusion->parts->source->name, (double)size[0], (double)size[1],
                         (double)size[2]);
    spim_fused *self = copy_of(fusion, sources);
    if (!self) return spim_fail_memory(err, "a fused volume");
    spim_level levels[SPIM_MAX_LEVELS];
    int level;
    const int count = plan_levels(self, levels, &level);
    for (int64_t i = 0; i < fusion->count; i++)
        self->covers[i] = cover_of(self, self->sources[i], &fusion->parts[i].world_from_voxel);
    const spim_source *model;
    SPIM_TRY(spim_source_create(describe(self, &model), &ops, self, out, err));
    suit_chunks(self, *out);
    (*out)->opened_as.level = level;
    spim_status status = take_after(*out, model, err);
    if (!status) status = spim_source_set_levels(*out, levels, count, level, err);
    if (!status) status = spim_fused_pad_gaps(*out, logger, err);
    if (!status) return SPIM_OK;
    spim_source_destroy(*out);
    *out = NULL;
    return status;
}

spim_status spim_source_fused(const spim_fusion *fusion, spim_logger *logger, spim_source **out,
                              spim_error *err)
{
    return fuse(fusion, NULL, logger, out, err);
}

spim_status spim_source_fused_like(const spim_source *fused, spim_source *const *parts,
                                   spim_logger *logger, spim_source **out, spim_error *err)
{
    return fuse(&((const spim_fused *)fused->state)->fusion, parts, logger, out, err);
}

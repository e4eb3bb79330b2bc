#include "volume/lod_level.h"

#include <stdlib.h>

#include "formats/format.h"
#include "source/boxes.h"
#include "source/sparse_planes.h"
#include "volume/reduction.h"

typedef struct spim_lod_source {
    struct spim_lod_source *next;
    spim_source *original, *source; /* both held */
    int level;
    int64_t step;
} entry;

void spim_lod_sources_prune(spim_lod_sources *sources, const spim_render_desc *desc)
{
    for (entry **link = &sources->first; *link;) {
        entry *each = *link;
        bool in_use = false;
        for (int i = 0; desc && i < desc->instance_count; i++)
            in_use |= desc->instances[i].source == each->original;
        if (in_use) {
            link = &each->next;
            continue;
        }
        *link = each->next;
        spim_source_destroy(each->original);
        spim_source_destroy(each->source);
        free(each);
    }
}

static spim_status open_new(const spim_lod_maker *maker, const entry *asked, spim_source **out,
                            spim_error *err)
{
    spim_source *level = spim_source_hold(asked->level ? NULL : asked->original);
    if (!level)
        SPIM_TRY(spim_source_open_beside(maker->ctx, asked->original,
                                         asked->original->opened_as.series, asked->level, &level,
                                         err));
    *out = level;
    if (asked->step == 1) return SPIM_OK;
    spim_status status = spim_source_sparse_planes(level, asked->step, out, err);
    spim_source_destroy(level);
    return status;
}

/* *out is borrowed. It stays the same from frame to frame, so that its volumes are found again. */
static spim_status source_for(const spim_lod_maker *maker, entry asked, spim_source **out,
                              spim_error *err)
{
    *out = asked.original;
    if (!asked.level && asked.step == 1) return SPIM_OK;
    entry *found = maker->sources->first;
    while (found && (found->original != asked.original || found->level != asked.level ||
                     found->step != asked.step))
        found = found->next;
    if (!found) {
        SPIM_TRY(open_new(maker, &asked, &asked.source, err));
        found = malloc(sizeof *found);
        if (!found) {
            spim_source_destroy(asked.source);
            return spim_fail_memory(err, "a preview");
        }
        *found = asked;
        spim_source_hold(found->original);
        found->next = maker->sources->first;
        maker->sources->first = found;
    }
    *out = found->source;
    return SPIM_OK;
}

static int level_within(const spim_source *source, int level)
{
    bool has_pyramid = !source->input && !source->opened_as.level;
    return has_pyramid ? (int)spim_min(level, source->info.level_count - 1) : 0;
}

uint64_t spim_lod_read_bytes(const spim_lod_maker *maker, const spim_box *boxes, int level)
{
    double bytes = 0;
    for (int i = 0; i < maker->desc->instance_count; i++) {
        const spim_source *source = maker->desc->instances[i].source;
        const double *factor = source->levels[level_within(source, level)].factor;
        double shrink = level_within(source, level) ? factor[0] * factor[1] * factor[2] : 1;
        bytes += (double)(spim_box_voxels(boxes[i]) * spim_dtype_size(source->info.dtype)) / shrink;
    }
    return (uint64_t)fmin(bytes, 1e19);
}

/* Moves an instance to a source whose voxels lie in its own by `own_from_other`. */
static void move_to(spim_instance *instance, spim_source *other, const spim_affine *own_from_other)
{
    spim_affine other_from_own;
    spim_affine_invert(own_from_other, &other_from_own);
    spim_bounds kept = spim_bounds_join_mapped(spim_bounds_empty(), &other_from_own,
                                               spim_box_bounds(instance->region.box));
    instance->region.box = spim_box_around(kept, -1e-3, spim_source_box(other));
    instance->world_from_voxel = spim_affine_compose(&instance->world_from_voxel, own_from_other);
    for (int axis = 0; axis < 3; axis++)
        instance->voxel_steps.at[axis] *= own_from_other->column[axis].at[axis];
    instance->source = other;
    instance->version = spim_source_version(other);
}

/* Halves the longest side about the middle, until about `share` of the chunks are left. */
static spim_box middle_of(spim_box box, const int64_t chunk[3], double share)
{
    for (int halvings = (int)ceil(-log2(share)); halvings > 0; halvings--) {
        int longest = -1;
        for (int axis = 0; axis < 3; axis++)
            if (spim_box_side(box, axis) >= 2 * chunk[axis] &&
                (longest < 0 || spim_box_side(box, axis) >= spim_box_side(box, longest)))
                longest = axis;
        if (longest < 0) break;
        int64_t side = spim_box_side(box, longest), unit = chunk[longest];
        box.start[longest] =
            spim_max((box.start[longest] + side / 4) / unit * unit, box.start[longest]);
        box.stop[longest] = box.start[longest] + side / 2;
    }
    return box;
}

/* Planes can be skipped only where they are stored one by one. Otherwise the middle is shown. */
static spim_status place_instance(const spim_lod_maker *maker, spim_instance *instance, int level,
                                  double share, spim_error *err)
{
    entry asked = {
        .original = instance->source, .level = level_within(instance->source, level), .step = 1};
    spim_source *source;
    if (spim_box_is_empty(instance->region.box)) return SPIM_OK;
    SPIM_TRY(source_for(maker, asked, &source, err));
    spim_affine own_from_other = spim_finest_from_level(source);
    if (asked.level) move_to(instance, source, &own_from_other);
    if (share >= 1) return SPIM_OK;

    asked.step = (int64_t)exp2(ceil(-log2(share)));
    const bool keeps_grid = spim_mates_differ_in_source(maker->desc);
    if (keeps_grid || source->chunk[2] > 1 || source->input ||
        asked.step > spim_box_side(instance->region.box, 2)) {
        const int64_t *chunk = (keeps_grid ? maker->desc->instances->source : source)->chunk;
        instance->region.box = middle_of(instance->region.box, chunk, share);
        return SPIM_OK;
    }
    SPIM_TRY(source_for(maker, asked, &source, err));
    own_from_other = spim_affine_scaling((spim_vec){{1, 1, (double)asked.step}});
    move_to(instance, source, &own_from_other);
    return SPIM_OK;
}

spim_status spim_lod_level_make(const spim_lod_maker *maker, const spim_box *boxes, int level,
                                uint64_t read_limit, uint64_t allowance, spim_lod_level *out,
                                spim_error *err)
{
    const spim_render_desc *own = maker->desc;
    const size_t count = (size_t)own->instance_count;
    double share = (double)read_limit / fmax((double)spim_lod_read_bytes(maker, boxes, level), 1);
    *out = (spim_lod_level){.is_whole = share >= 1 && !level,
                            .skips_voxels = share < 1,
                            .covered = malloc(count * sizeof *boxes)};
    spim_render_desc other = *own;
    other.instances = malloc(count * sizeof *own->instances);
    spim_status status =
        other.instances && out->covered ? SPIM_OK : spim_fail_memory(err, "a preview");
    for (size_t i = 0; i < count && !status; i++) {
        spim_instance *instance = &other.instances[i];
        *instance = own->instances[i];
        out->is_whole &= spim_box_equal(instance->region.box, boxes[i]);
        out->covered[i] = instance->region.box = boxes[i];
        status = place_instance(maker, instance, level, share, err);
    }
    int64_t factors[3] = {own->reduce[0], own->reduce[1], own->reduce[2]};
    const spim_vec finest = status ? (spim_vec){{0}} : spim_desc_compare_voxels(&other);
    if (!status) status = spim_reduction_choose(maker->device, &other, allowance, factors, err);
    /* The finest instance may be another at this level: one without a pyramid. */
    for (int axis = 0; axis < 3 && !status; axis++)
        out->coarseness[axis] =
            fmax((double)factors[axis] * finest.at[axis] * own->instances->coarseness.at[axis],
                 spim_vec_length(other.instances->world_from_voxel.column[axis])) /
            spim_vec_length(own->instances->world_from_voxel.column[axis]);
    if (!status) status = spim_selection_make(&other, factors, &out->selection, err);
    free(other.instances);
    return status;
}

void spim_lod_level_clear(spim_lod_level *level)
{
    spim_selection_clear(&level->selection);
    free(level->covered);
    *level = (spim_lod_level){0};
}

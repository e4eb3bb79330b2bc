#include "render/stand_in.h"

#include <stdlib.h>

#include "formats/format.h"
#include "source/boxes.h"
#include "source/sparse_planes.h"
#include "volume/reduction.h"

typedef struct spim_stand_in_source {
    struct spim_stand_in_source *next;
    spim_source *original, *source; /* both held */
    int level;
    int64_t step;
} entry;

void spim_stand_in_sources_prune(spim_stand_in_sources *sources, const spim_layout *layout)
{
    for (entry **link = &sources->first; *link;) {
        entry *each = *link;
        bool in_use = false;
        for (int i = 0; layout && i < spim_layout_pieces(layout); i++)
            in_use |= layout->channels[i].source == each->original;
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

static spim_status open_new(const spim_stand_in_maker *maker, const entry *asked, spim_source **out,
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
static spim_status source_for(const spim_stand_in_maker *maker, entry asked, spim_source **out,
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

uint64_t spim_stand_in_read_bytes(const spim_stand_in_maker *maker, const spim_box *boxes,
                                  int level)
{
    double bytes = 0;
    for (int i = 0; i < spim_layout_pieces(maker->layout); i++) {
        const spim_source *source = maker->layout->channels[i].source;
        const double *factor = source->levels[level_within(source, level)].factor;
        double shrink = level_within(source, level) ? factor[0] * factor[1] * factor[2] : 1;
        bytes += (double)(spim_box_voxels(boxes[i]) * spim_dtype_size(source->info.dtype)) / shrink;
    }
    return (uint64_t)fmin(bytes, 1e19);
}

/* Moves a piece to a source whose voxels lie in its own by `own_from_other`. */
static void move_to(spim_shown *shown, spim_source *other, const spim_affine *own_from_other)
{
    spim_affine other_from_own;
    spim_affine_invert(own_from_other, &other_from_own);
    spim_bounds kept = spim_bounds_join_mapped(spim_bounds_empty(), &other_from_own,
                                               spim_box_bounds(shown->region.box));
    shown->region.box = spim_box_around(kept, -1e-3, spim_source_box(other));
    shown->world_from_voxel = spim_affine_compose(&shown->world_from_voxel, own_from_other);
    for (int axis = 0; axis < 3; axis++)
        shown->voxel_steps.at[axis] *= own_from_other->column[axis].at[axis];
    shown->source = other;
    shown->version = spim_source_version(other);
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
static spim_status place_piece(const spim_stand_in_maker *maker, spim_shown *shown, int level,
                               double share, spim_error *err)
{
    entry asked = {
        .original = shown->source, .level = level_within(shown->source, level), .step = 1};
    spim_source *source;
    if (spim_box_is_empty(shown->region.box)) return SPIM_OK;
    SPIM_TRY(source_for(maker, asked, &source, err));
    spim_affine own_from_other = spim_finest_from_level(source);
    if (asked.level) move_to(shown, source, &own_from_other);
    if (share >= 1) return SPIM_OK;

    asked.step = (int64_t)exp2(ceil(-log2(share)));
    if (source->chunk[2] > 1 || source->input || asked.step > spim_box_side(shown->region.box, 2)) {
        shown->region.box = middle_of(shown->region.box, source->chunk, share);
        return SPIM_OK;
    }
    SPIM_TRY(source_for(maker, asked, &source, err));
    own_from_other = spim_affine_scaling((spim_vec){{1, 1, (double)asked.step}});
    move_to(shown, source, &own_from_other);
    return SPIM_OK;
}

spim_status spim_stand_in_make(const spim_stand_in_maker *maker, const spim_box *boxes, int level,
                               uint64_t read_limit, uint64_t allowance, spim_stand_in *out,
                               spim_error *err)
{
    const spim_layout *own = maker->layout;
    size_t pieces = (size_t)spim_layout_pieces(own);
    double share =
        (double)read_limit / fmax((double)spim_stand_in_read_bytes(maker, boxes, level), 1);
    *out = (spim_stand_in){
        .layout = *own, .is_whole = share >= 1 && !level, .skips_voxels = share < 1};
    out->layout.inputs = NULL;
    out->layout.input_count = 0;
    out->layout.channels = malloc(pieces * sizeof *own->channels);
    out->covered = malloc(pieces * sizeof *boxes);
    if (!out->layout.channels || !out->covered) return spim_fail_memory(err, "a preview");
    for (size_t i = 0; i < pieces; i++) {
        spim_shown *shown = &out->layout.channels[i];
        *shown = own->channels[i];
        out->is_whole &= spim_box_equal(shown->region.box, boxes[i]);
        out->covered[i] = shown->region.box = boxes[i];
        SPIM_TRY(place_piece(maker, shown, level, share, err));
    }
    memcpy(out->factors, maker->least_factors, sizeof out->factors);
    SPIM_TRY(spim_reduction_choose(maker->device, &out->layout, allowance, out->factors, err));
    for (int axis = 0; axis < 3; axis++)
        out->coarseness[axis] =
            (double)out->factors[axis] *
            spim_vec_length(out->layout.channels->world_from_voxel.column[axis]) /
            spim_vec_length(own->channels->world_from_voxel.column[axis]);
    return spim_wishes_for(&out->layout, out->factors, maker->any_keep, &out->wishes, err);
}

void spim_stand_in_clear(spim_stand_in *stand_in)
{
    spim_wishes_clear(&stand_in->wishes);
    free(stand_in->layout.channels);
    free(stand_in->covered);
    *stand_in = (spim_stand_in){0};
}

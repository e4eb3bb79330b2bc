/* What the parts of a fusion leave uncovered, as pads. Each part in turn cuts the space into the
 * convex cells beyond its faces and within its own pads, and the other parts cut those further. */
#include <stdlib.h>

#include "math/polytope.h"
#include "source/fusion/state.h"

enum { MOST_SLOPES = 24, MOST_DEPTH = 200, MOST_CELLS = 1 << 22 };

/* The voxels of a box whose centres lie in some half-spaces, none of which is a wall. */
typedef struct {
    int64_t time, channel;
    spim_box box;
    int count;
    spim_half_space slopes[MOST_SLOPES];
} cell;

typedef struct {
    spim_box whole;
    spim_cover *covers;
    const spim_cover **order; /* those that a cell may meet come first */
    int64_t count, cells;
    spim_padding *padding;
    bool has_overflowed;
    spim_error *err;
} search;

static spim_half_space beyond(spim_half_space side, double margin)
{
    return (spim_half_space){spim_vec_scale(side.normal, -1),
                             -side.offset - margin * spim_vec_length(side.normal)};
}

static void cut(search *self, cell *own, spim_half_space side)
{
    const double *normal = side.normal.at;
    for (int axis = 0; axis < 3; axis++) {
        if (normal[(axis + 1) % 3] != 0 || normal[(axis + 2) % 3] != 0) continue;
        const double last = fmax(fmin(floor(side.offset / normal[axis] - 0.5), 1e15), -1e15);
        if (normal[axis] > 0)
            own->box.stop[axis] = spim_min(own->box.stop[axis], (int64_t)last + 1);
        if (normal[axis] < 0)
            own->box.start[axis] = spim_max(own->box.start[axis], (int64_t)last + 1);
        if (normal[axis] != 0) return;
    }
    self->has_overflowed |= own->count == MOST_SLOPES;
    if (own->count < MOST_SLOPES) own->slopes[own->count++] = side;
}

/* The box around its voxels; it may be empty. */
static spim_box box_of(const cell *own)
{
    if (!own->count || spim_box_is_empty(own->box)) return own->box;
    spim_bounds centres = spim_box_bounds(own->box);
    for (int axis = 0; axis < 3; axis++) {
        centres.low.at[axis] += 0.499;
        centres.high.at[axis] -= 0.499;
    }
    centres = spim_bounds_cut(centres, own->slopes, own->count);
    return spim_bounds_are_empty(centres) ? (spim_box){0}
                                          : spim_box_around(centres, -0.498, own->box);
}

/* Touching a face does not count. */
static bool meets(search *self, cell own, const spim_cover *cover)
{
    if (spim_box_is_empty(spim_box_meet(own.box, cover->reach))) return false;
    const int before = own.count;
    for (int i = 0; i < cover->inside.side_count; i++) cut(self, &own, cover->inside.sides[i]);
    for (spim_half_space *side = own.slopes + before; side < own.slopes + own.count; side++)
        side->offset -= 1e-4 * spim_vec_length(side->normal);
    return !spim_box_is_empty(box_of(&own));
}

/* Pads may overlap, so a side can go if what it keeps out is a gap too. */
static bool can_spare(search *self, const spim_half_space *sides, int count, int index)
{
    cell more = {.box = self->whole};
    for (int i = 0; i < count; i++)
        cut(self, &more, i == index ? beyond(sides[i], 1e-4) : sides[i]);
    more.box = box_of(&more);
    for (int64_t i = 0; i < self->count; i++)
        if (meets(self, more, &self->covers[i])) return false;
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): each call halves the box */
static spim_status add_pad(search *self, cell own)
{
    own.box = box_of(&own);
    self->has_overflowed |= self->padding->count >= SPIM_MAX_PADS;
    if (spim_box_is_empty(own.box) || self->has_overflowed) return SPIM_OK;
    spim_pad pad = spim_pad_trimmed(spim_pad_of_box(own.time, own.channel, own.box), self->whole);
    spim_half_space sides[SPIM_PAD_SIDES + MOST_SLOPES];
    int count = pad.side_count;
    memcpy(sides, pad.sides, sizeof pad.sides);
    for (int i = 0; i < own.count; i++)
        if (spim_pad_trimmed((spim_pad){.side_count = 1, {own.slopes[i]}}, own.box).side_count)
            sides[count++] = own.slopes[i];
    for (int i = count - 1; i >= 0 && count > SPIM_PAD_SIDES; i--)
        if (can_spare(self, sides, count, i)) sides[i] = sides[--count];
    if (count <= SPIM_PAD_SIDES) {
        pad.side_count = count;
        memcpy(pad.sides, sides, sizeof pad.sides);
        return spim_padding_add(self->padding, pad, self->err);
    }
    int longest = 0;
    for (int axis = 1; axis < 3; axis++)
        if (spim_box_side(own.box, axis) > spim_box_side(own.box, longest)) longest = axis;
    if (spim_box_side(own.box, longest) == 1) return SPIM_OK;
    cell rest = own;
    rest.box.start[longest] = own.box.stop[longest] -= spim_box_side(own.box, longest) / 2;
    SPIM_TRY(add_pad(self, own));
    return add_pad(self, rest);
}

/* Moves those of the first `count` covers that meet the cell to the front, and counts them. The one
 * that covers most of it goes last, which leaves the fewest pieces. */
static int64_t gather(search *self, const cell *own, int64_t count)
{
    const spim_cover **order = self->order;
    int64_t kept = 0;
    uint64_t most = 0;
    for (int64_t i = 0; i < count; i++) {
        const spim_cover *cover = order[i];
        if (!meets(self, *own, cover)) continue;
        order[i] = order[kept];
        order[kept++] = cover;
        /* Among equals any will do, as long as it is not always the one at the edge. */
        const uint64_t share = spim_box_voxels(spim_box_meet(own->box, cover->reach)) / 2 * 2 * 64 +
                               spim_hash(0, &cover->reach, sizeof cover->reach) % 64;
        if (share >= most) {
            most = share;
        } else {
            order[kept - 1] = order[kept - 2];
            order[kept - 2] = cover;
        }
    }
    return kept;
}

static bool narrow(int64_t *own, int64_t other)
{
    if (*own == SPIM_EVERY) *own = other;
    return other == SPIM_EVERY || other == *own;
}

/* NOLINTNEXTLINE(misc-no-recursion): each call has fewer covers */
static spim_status find_gaps(search *self, cell own, int64_t count, int depth)
{
    own.box = box_of(&own);
    self->has_overflowed |= depth > MOST_DEPTH || ++self->cells > MOST_CELLS;
    if (spim_box_is_empty(own.box) || self->has_overflowed) return SPIM_OK;
    count = gather(self, &own, count);
    if (!count--) return add_pad(self, own);
    const spim_cover *cover = self->order[count];
    for (int i = 0; i < SPIM_PAD_SIDES; i++) {
        const spim_half_space side = cover->inside.sides[i / 2 + i % 2 * 3];
        if (!spim_pad_trimmed((spim_pad){.side_count = 1, {side}}, own.box).side_count) continue;
        cell outside = own;
        cut(self, &outside, beyond(side, 0));
        SPIM_TRY(find_gaps(self, outside, count, depth + 1));
        cut(self, &own, side);
    }
    const spim_padding *padding = &cover->source->padding;
    for (int64_t i = 0; i < padding->count; i++) {
        const spim_pad pad = spim_cover_pad(cover, padding->pads[i]);
        cell within = own;
        if (!narrow(&within.time, pad.time) || !narrow(&within.channel, pad.channel)) continue;
        for (int side = 0; side < pad.side_count; side++) cut(self, &within, pad.sides[side]);
        SPIM_TRY(find_gaps(self, within, count, depth + 1));
    }
    return SPIM_OK;
}

/* Whether some part lies otherwise, or is missing, at another time point (0) or channel (1). */
static bool varies(const spim_source *source, int along)
{
    const spim_fusion *fusion = &((const spim_fused *)source->state)->fusion;
    for (const spim_part *part = fusion->parts; part < fusion->parts + fusion->count; part++) {
        const spim_axes own = part->source->info.shape;
        if (along ? own.c < source->info.shape.c : own.t < source->info.shape.t) return true;
        for (int64_t i = 0; part->placements && i < own.t * own.c; i++)
            if (!spim_affine_equal(&part->placements[i],
                                   &part->placements[along ? i - i % own.c : i % own.c]))
                return true;
    }
    return false;
}

static spim_status search_volumes(search *self, const spim_source *source)
{
    const spim_axes shape = source->info.shape;
    const bool by_time = varies(source, 0), by_channel = varies(source, 1);
    for (int64_t t = 0; t < (by_time ? shape.t : 1) && !self->has_overflowed; t++)
        for (int64_t c = 0; c < (by_channel ? shape.c : 1); c++) {
            for (int64_t i = 0; i < self->count; i++) {
                self->covers[i] = spim_fused_cover(source->state, i, t, c);
                self->order[i] = &self->covers[i];
            }
            const cell all = {by_time ? t : SPIM_EVERY, by_channel ? c : SPIM_EVERY, self->whole};
            SPIM_TRY(find_gaps(self, all, self->count, 0));
        }
    return SPIM_OK;
}

spim_status spim_fused_pad_gaps(spim_source *source, spim_logger *logger, spim_error *err)
{
    const size_t count = (size_t)source->part_count;
    search self = {spim_source_box(source),        malloc(count * sizeof *self.covers),
                   malloc(count * sizeof(void *)), source->part_count,
                   .padding = &source->padding,    .err = err};
    const spim_status status = self.covers && self.order
                                   ? search_volumes(&self, source)
                                   : spim_fail_memory(err, "the gaps between tiles");
    if (self.has_overflowed)
        spim_log(
            logger, SPIM_LOG_WARNING,
            "the tiles of '%s' leave too many gaps to keep track of; some count as data of the "
            "value 0 in windows and statistics",
            source->name);
    free(self.covers);
    free(self.order);
    return status;
}

/* The padding of a geometry step's result. */
#include <stdlib.h>

#include "filter/padding.h"

void spim_build_pad(spim_build *build, spim_padding *list, spim_pad pad)
{
    if (!build->status) build->status = spim_padding_add(list, pad, build->err);
}

spim_padding spim_padding_kept(spim_build *build, spim_padding list, const int64_t size[3])
{
    const spim_box box = {.stop = {size[0], size[1], size[2]}};
    spim_padding kept = {spim_build_allocate(build, (uint64_t)list.count * sizeof *list.pads)};
    for (int64_t i = 0; kept.pads && i < list.count; i++) {
        spim_pad *pad = &list.pads[i];
        if (spim_padding_meets(&(spim_padding){pad, 1}, pad->time, pad->channel, box))
            kept.pads[kept.count++] = *pad;
    }
    free(list.pads);
    return kept;
}

bool spim_map_hits_centres(const spim_affine *map, int axis)
{
    const double first = spim_affine_point(map, (spim_vec){{0.5, 0.5, 0.5}}).at[axis] - 0.5;
    bool hits = first == floor(first);
    for (int i = 0; i < 3; i++) hits &= map->column[i].at[axis] == floor(map->column[i].at[axis]);
    return hits;
}

/* Moves a side out until it holds every sample that lies in one of its voxels. */
static spim_half_space around_voxels(spim_half_space side, const spim_affine *map)
{
    const double length = spim_vec_length(side.normal);
    for (int axis = 0; axis < 3; axis++) {
        const double slope = side.normal.at[axis];
        if (slope == 0 || spim_map_hits_centres(map, axis)) continue;
        /* A sample on the wall between two voxels goes to the later, whatever the rounding. */
        if (fabs(slope) == length)
            side.offset = length * floor(side.offset / length + 0.5) - 1e-6 * slope;
        else
            side.offset += 0.5 * fabs(slope);
    }
    return side;
}

static void add_sampled(spim_build *build, spim_padding *list, spim_pad pad, const spim_affine *map)
{
    for (int i = 0; i < pad.side_count; i++) pad.sides[i] = around_voxels(pad.sides[i], map);
    spim_build_pad(build, list, spim_pad_before(map, pad));
}

spim_padding spim_padding_sampled(spim_build *build, const spim_node *input, const spim_affine *map,
                                  const int64_t size[3], bool has_corners)
{
    spim_padding list = {0};
    for (int64_t i = 0; i < input->padding.count; i++)
        add_sampled(build, &list, input->padding.pads[i], map);
    const spim_pad inside = spim_pad_of_box(SPIM_EVERY, SPIM_EVERY, spim_node_box(input));
    for (int i = 0; i < inside.side_count && has_corners; i++) {
        spim_half_space beyond = {spim_vec_scale(inside.sides[i].normal, -1),
                                  -inside.sides[i].offset};
        add_sampled(build, &list, (spim_pad){SPIM_EVERY, SPIM_EVERY, 1, {beyond}}, map);
    }
    return spim_padding_kept(build, list, size);
}

/* The search for empty blocks, at the time and in the channel of one pad. */
typedef struct {
    const spim_node *input;
    const int64_t *sides, *size;
    const spim_pad *scope;
} search;

/* Narrows a span of a row to its first stretch of data; false if it has none. */
static bool find_data(const spim_padding *padding, const spim_pad *scope, int64_t y, int64_t z,
                      int64_t span[2])
{
    const int64_t stop = span[1];
    for (int64_t i = 0; i < padding->count && span[0] < stop; i++) {
        int64_t pad[2] = {span[0], stop};
        if (!spim_pad_applies(&padding->pads[i], scope->time, scope->channel) ||
            !spim_pad_span(&padding->pads[i], y, z, pad))
            continue;
        span[1] = spim_min(span[1], pad[0]);
        if (span[1] > span[0]) continue;
        span[0] = pad[1];
        span[1] = stop;
        i = -1;
    }
    return span[0] < stop;
}

/* How far along x, in blocks, data that starts in these blocks goes on; 0 if they hold none. */
static int64_t end_of_data(const search *self, spim_box blocks)
{
    const int64_t *sides = self->sides, *size = self->input->size;
    int64_t end = 0;
    for (int64_t z = blocks.start[2] * sides[2]; z < spim_min(blocks.stop[2] * sides[2], size[2]);
         z++)
        for (int64_t y = blocks.start[1] * sides[1];
             y < spim_min(blocks.stop[1] * sides[1], size[1]) && end < size[0]; y++) {
            int64_t span[2] = {blocks.start[0] * sides[0], size[0]};
            if (find_data(&self->input->padding, self->scope, y, z, span) &&
                span[0] < blocks.stop[0] * sides[0])
                end = spim_max(end, span[1]);
        }
    return spim_ceil_div(end, sides[0]);
}

static spim_box grown_while_empty(const search *self, spim_box blocks)
{
    for (int axis = 0; axis < 3; axis++)
        for (; blocks.stop[axis] < self->size[axis]; blocks.stop[axis]++) {
            spim_box layer = blocks;
            layer.start[axis] = layer.stop[axis]++;
            if (end_of_data(self, layer)) break;
        }
    return blocks;
}

/* Several pads may empty a block that none of them holds alone. */
static void add_empty_blocks(spim_build *build, const search *self, spim_padding *list)
{
    for (int64_t row = 0; row < self->size[1] * self->size[2]; row++) {
        const int64_t y = row % self->size[1], z = row / self->size[1];
        for (int64_t span[2] = {0, self->size[0]};
             !build->status && find_data(list, self->scope, y, z, span); span[1] = self->size[0]) {
            const spim_box block = {{span[0], y, z}, {span[0] + 1, y + 1, z + 1}};
            span[0] = end_of_data(self, block);
            if (span[0]) continue;
            const spim_box empty = grown_while_empty(self, block);
            spim_build_pad(build, list,
                           spim_pad_of_box(self->scope->time, self->scope->channel, empty));
            span[0] = empty.stop[0];
        }
    }
}

static bool starts_a_scope(const spim_padding *padding, const spim_pad *pad)
{
    for (const spim_pad *other = padding->pads; other < pad; other++)
        if (other->time == pad->time && other->channel == pad->channel) return false;
    return pad->side_count;
}

spim_padding spim_padding_pooled(spim_build *build, const spim_node *input, const int64_t sides[3],
                                 const int64_t size[3])
{
    const spim_padding *padding = &input->padding;
    const spim_affine map =
        spim_affine_scaling((spim_vec){{(double)sides[0], (double)sides[1], (double)sides[2]}});
    spim_padding list = {0};
    for (int64_t i = 0; i < padding->count; i++) {
        spim_pad pad = padding->pads[i];
        for (spim_half_space *side = pad.sides; side < pad.sides + pad.side_count; side++)
            for (int axis = 0; axis < 3; axis++)
                side->offset -= fabs(side->normal.at[axis]) * 0.5 * (double)(sides[axis] - 1);
        spim_build_pad(build, &list, spim_pad_before(&map, pad));
    }
    for (int64_t i = 0; i < padding->count; i++)
        if (starts_a_scope(padding, &padding->pads[i]))
            add_empty_blocks(build, &(search){input, sides, size, &padding->pads[i]}, &list);
    return spim_padding_kept(build, list, size);
}

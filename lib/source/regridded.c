#include "source/regridded.h"

#include <stdlib.h>

#include "source/boxes.h"
#include "source/stream.h"

#define MOST_BYTES_AT_ONCE (64 * SPIM_MIB)

/* A centre on the wall between two voxels goes to the later, whatever the rounding. */
static const double nudge = 1e-6;

static spim_box box_under(const spim_sampler *self, spim_box wanted)
{
    const spim_bounds under = spim_bounds_join_mapped(spim_bounds_empty(), &self->own_from_wanted,
                                                      spim_box_bounds(wanted));
    spim_box box = spim_box_around(under, 0, self->whole);
    for (int axis = 0; axis < 3 && self->holds_faces; axis++)
        box.start[axis] = spim_min(box.start[axis], box.stop[axis] - 1);
    return box;
}

static void sample_row(const spim_sampler *self, spim_box under, spim_block from, spim_vec first,
                       int64_t count, char *row)
{
    const spim_vec start = spim_affine_point(&self->own_from_wanted, first);
    for (int64_t x = 0; x < count; x++, row += self->voxel_bytes) {
        const spim_vec place = spim_vec_move(start, (double)x, self->own_from_wanted.column[0]);
        int64_t voxel[3];
        bool is_inside = true;
        for (int axis = 0; axis < 3; axis++) {
            const double index = floor(place.at[axis] + nudge);
            voxel[axis] =
                (int64_t)fmin(fmax(index, (double)under.start[axis]), (double)under.stop[axis] - 1);
            is_inside &= (double)voxel[axis] == index;
        }
        if (is_inside || self->holds_faces)
            memcpy(row, spim_block_within(from, under, voxel, self->voxel_bytes).data,
                   self->voxel_bytes);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): each call halves the box */
spim_status spim_sample_nearest(const spim_sampler *sampler, spim_region region, spim_block into,
                                spim_error *err)
{
    const spim_box box = region.box, under = box_under(sampler, box);
    const uint64_t bytes = spim_size_mul(spim_box_voxels(under), sampler->voxel_bytes);
    if (bytes > MOST_BYTES_AT_ONCE && spim_box_voxels(box) > 1) {
        int longest = 2;
        for (int axis = 1; axis >= 0; axis--)
            if (spim_box_side(box, axis) > spim_box_side(box, longest)) longest = axis;
        spim_region rest = region;
        rest.box.start[longest] = region.box.stop[longest] -= spim_box_side(box, longest) / 2;
        SPIM_TRY(spim_sample_nearest(sampler, region, into, err));
        return spim_sample_nearest(
            sampler, rest, spim_block_within(into, box, rest.box.start, sampler->voxel_bytes), err);
    }
    spim_block_clear(into, box, sampler->voxel_bytes);
    if (!bytes) return SPIM_OK;
    const spim_block from = spim_block_dense(malloc(bytes), under, sampler->voxel_bytes);
    if (!from.data) return spim_fail_memory(err, "a box of voxels");
    region.box = under;
    const spim_status status = sampler->read(sampler->user, region, from, err);
    const spim_vec first = spim_vec_move(spim_box_bounds(box).low, 0.5, (spim_vec){{1, 1, 1}});
    for (int64_t z = 0; z < spim_box_side(box, 2) && !status; z++)
        for (int64_t y = 0; y < spim_box_side(box, 1); y++)
            sample_row(sampler, under, from,
                       spim_vec_move(first, 1, (spim_vec){{0, (double)y, (double)z}}),
                       spim_box_side(box, 0), spim_block_row(into, y, z));
    free(from.data);
    return status;
}

static spim_status read_input(const void *input, spim_region region, spim_block into,
                              spim_error *err)
{
    return spim_source_fill(input, region, into, (spim_progress){0}, err);
}

static spim_status read_regridded(const spim_source *source, spim_region region, spim_block into,
                                  spim_error *err)
{
    return spim_sample_nearest(source->state, region, into, err);
}

static spim_status read_large(const spim_source *source, spim_region region, spim_block into,
                              spim_progress progress, spim_error *err)
{
    SPIM_TRY(spim_progress_report(progress, 0, err));
    return read_regridded(source, region, into, err);
}

static void close_regridded(void *state)
{
    spim_source_destroy((spim_source *)((spim_sampler *)state)->user);
    free(state);
}

spim_status spim_source_regridded(spim_source *source, const spim_affine *source_from_voxel,
                                  const int64_t size[3], spim_source **out, spim_error *err)
{
    static const spim_source_ops ops = {read_regridded, close_regridded, read_large};
    *out = NULL;
    spim_sampler *self = malloc(sizeof *self);
    if (!self) return spim_fail_memory(err, "a source");
    *self = (spim_sampler){read_input, spim_source_hold(source), spim_source_box(source),
                           spim_dtype_size(source->info.dtype), *source_from_voxel};
    const spim_source_info *own = &source->info;
    const spim_source_info info = {own->name,
                                   own->format,
                                   {own->shape.t, own->shape.c, size[2], size[1], size[0]},
                                   own->dtype,
                                   .time_interval_s = own->time_interval_s};
    SPIM_TRY(spim_source_create(info, &ops, self, out, err));
    (*out)->input = source;
    const spim_status status = spim_source_inherit(*out, source, err);
    for (int64_t i = 0; i < (*out)->padding.count; i++)
        (*out)->padding.pads[i] = spim_pad_before(source_from_voxel, (*out)->padding.pads[i]);
    if (!status) return SPIM_OK;
    spim_source_destroy(*out);
    *out = NULL;
    return status;
}

#include "source/sparse_planes.h"

#include <stdlib.h>

typedef struct {
    spim_source *whole;
    int64_t step;
} sparse;

static spim_status read_planes(const spim_source *source, spim_region region, spim_block into,
                               spim_error *err)
{
    const sparse *self = source->state;
    for (int64_t z = region.box.start[2]; z < region.box.stop[2]; z++) {
        spim_region plane = region;
        plane.box.start[2] =
            spim_min(z * self->step + self->step / 2, self->whole->info.shape.z - 1);
        plane.box.stop[2] = plane.box.start[2] + 1;
        SPIM_TRY(self->whole->ops->read(self->whole, plane, into, err));
        into.data += into.plane_bytes;
    }
    return SPIM_OK;
}

static void close_planes(void *state)
{
    sparse *self = state;
    spim_source_destroy(self->whole);
    free(self);
}

/* The last plane may lie before the middle of its step, and then has pads of its own. */
static spim_status take_padding(spim_source *source, const sparse *self, spim_error *err)
{
    const spim_source *whole = self->whole;
    const int64_t last = source->info.shape.z - 1, middle = self->step / 2,
                  early = spim_max(last * self->step + middle - (whole->info.shape.z - 1), 0);
    spim_affine whole_from_own = spim_affine_scaling((spim_vec){{1, 1, (double)self->step}});
    source->padding.count = 0;
    for (int is_last = 0; is_last <= (early > 0); is_last++) {
        whole_from_own.shift.at[2] =
            (double)(middle - is_last * early) - (double)(self->step - 1) / 2;
        for (int64_t i = 0; i < whole->padding.count; i++) {
            spim_pad pad = spim_pad_before(
                &whole_from_own, spim_pad_trimmed(whole->padding.pads[i], spim_source_box(whole)));
            if (!early || spim_pad_cut(&pad, 2, (double)last, is_last) || !is_last)
                SPIM_TRY(spim_padding_add(&source->padding, pad, err));
        }
    }
    return SPIM_OK;
}

spim_status spim_source_sparse_planes(spim_source *whole, int64_t step, spim_source **out,
                                      spim_error *err)
{
    static const spim_source_ops ops = {read_planes, close_planes};
    *out = NULL;
    sparse *self = malloc(sizeof *self);
    if (!self) return spim_fail_memory(err, "a preview");
    *self = (sparse){spim_source_hold(whole), step};
    spim_source_info info = whole->info;
    info.shape.z = spim_ceil_div(info.shape.z, step);
    SPIM_TRY(spim_source_create(info, &ops, self, out, err));
    memcpy((*out)->chunk, whole->chunk, sizeof whole->chunk);
    (*out)->opened_as.level = whole->opened_as.level;
    (*out)->levels_keep_maxima = whole->levels_keep_maxima;
    spim_status status = spim_source_inherit(*out, whole, err);
    if (!status) status = take_padding(*out, self, err);
    if (!status) return SPIM_OK;
    spim_source_destroy(*out);
    *out = NULL;
    return status;
}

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
    return SPIM_OK;
}

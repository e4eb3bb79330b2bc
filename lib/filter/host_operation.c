#include "filter/host_operation.h"

#include <stdlib.h>

#include "source/dtype.h"

/* One plane of a tile, as dense doubles. */
typedef struct {
    spim_tile tile;
    double *values;
} plane;

static double *row_of(const plane *self, spim_box piece, int64_t y)
{
    const spim_box box = self->tile.box;
    return self->values + (piece.start[1] + y - box.start[1]) * spim_box_side(box, 0);
}

static spim_status fetch(void *user, spim_box piece, spim_block voxels, spim_progress progress,
                         spim_error *err)
{
    (void)progress, (void)err;
    const plane *self = user;
    for (int64_t y = 0; y < spim_box_side(piece, 1); y++)
        spim_row_to_double(self->tile.dtype, spim_block_row(voxels, y, 0), row_of(self, piece, y),
                           spim_box_side(piece, 0));
    return SPIM_OK;
}

static spim_status store(void *user, spim_box piece, spim_block voxels, spim_progress progress,
                         spim_error *err)
{
    (void)progress, (void)err;
    const plane *self = user;
    for (int64_t y = 0; y < spim_box_side(piece, 1); y++)
        spim_row_from_double(self->tile.dtype, row_of(self, piece, y), spim_block_row(voxels, y, 0),
                             spim_box_side(piece, 0));
    return SPIM_OK;
}

/* As in kernels/filter/filter_voxels.cl. */
static double operate(spim_operation how, double a, double b)
{
    switch (how.operation) {
    case VOXEL_MIX: return how.first * a + how.second * b;
    case VOXEL_RESCALE: return (a - how.first) / how.second;
    case VOXEL_CLIP: return a < how.first ? how.first : a > how.second ? how.second : a;
    case VOXEL_FLATTEN: return b > 0 && isfinite(b) ? a * (how.first / b) : a;
    case VOXEL_ABOVE: return a > how.first;
    case VOXEL_DIFFERENT: return a != how.first;
    case VOXEL_EQUAL: return a == b;
    default: return a;
    }
}

void spim_tile_operate_on_host(spim_run *run, spim_operation operation, spim_tile a, spim_tile b,
                               spim_tile out)
{
    const int64_t count = spim_box_side(out.box, 0) * spim_box_side(out.box, 1);
    double *values = spim_run_is_live(run) ? calloc(2 * (size_t)count, sizeof *values) : NULL;
    if (spim_run_is_live(run) && !values) run->status = spim_fail_memory(&run->error, "a plane");
    plane planes[3] = {{a, values}, {b, values ? values + count : NULL}, {out, values}};
    for (int64_t z = out.box.start[2]; z < out.box.stop[2] && !run->status; z++) {
        for (int i = 0; i < 3; i++)
            planes[i].tile.box =
                spim_box_padded(out.box, 2, out.box.start[2] - z, z + 1 - out.box.stop[2]);
        for (int i = 0; i < (b.dtype ? 2 : 1); i++)
            spim_tile_read(run, planes[i].tile, fetch, &planes[i]);
        for (int64_t i = 0; values && i < count; i++)
            values[i] = spim_saturate(out.dtype, operate(operation, values[i], values[count + i]));
        spim_tile_write(run, planes[2].tile, NULL, store, &planes[2]);
    }
    free(values);
}

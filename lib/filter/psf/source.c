/* PSFs as sources, to be looked at and saved. */
#include <stdlib.h>

#include "base/abi.h"
#include "compute/context.h"
#include "filter/psf/psf.h"
#include "spimray/psf.h"

typedef struct {
    spim_source *beads; /* held, so that saving the PSF cannot replace them; or NULL */
    float voxels[];
} state;

static void close_psf(void *self)
{
    spim_source_destroy(((state *)self)->beads);
    free(self);
}

static spim_status read_voxels(const spim_source *source, spim_region region, spim_block into,
                               spim_error *err)
{
    (void)err;
    const spim_axes *shape = &source->info.shape;
    const int64_t *start = region.box.start;
    for (int64_t z = start[2]; z < region.box.stop[2]; z++)
        for (int64_t y = start[1]; y < region.box.stop[1]; y++)
            memcpy(spim_block_row(into, y - start[1], z - start[2]),
                   ((const state *)source->state)->voxels +
                       ((region.channel * shape->z + z) * shape->y + y) * shape->x + start[0],
                   (size_t)spim_box_side(region.box, 0) * sizeof(float));
    return SPIM_OK;
}

/* The channels are filled up to one size. */
static spim_status publish(spim_psf *psfs, int64_t count, const double voxel_size_um[3],
                           spim_source **out, spim_error *err)
{
    static const spim_source_ops ops = {read_voxels, close_psf};
    int64_t size[3] = {1, 1, 1};
    for (int64_t i = 0; i < 3 * count; i++)
        size[i % 3] = spim_max(size[i % 3], psfs[i / 3].size[i % 3]);
    for (int64_t c = 0; c < count; c++) SPIM_TRY(spim_psf_resize(&psfs[c], size, err));
    const size_t voxels = spim_size_product(size);
    state *self = calloc(1, sizeof *self + (size_t)count * voxels * sizeof(float));
    if (!self) return spim_fail_memory(err, "a PSF");
    for (int64_t c = 0; c < count; c++)
        memcpy(self->voxels + (size_t)c * voxels, psfs[c].values, voxels * sizeof(float));
    spim_source_info info = {
        "psf", "array", {1, count, size[2], size[1], size[0]}, SPIM_DTYPE_FLOAT32};
    memcpy(info.voxel_size_um, voxel_size_um, sizeof info.voxel_size_um);
    return spim_source_create(info, &ops, self, out, err);
}

spim_status spim_source_psf(const spim_psf_params *params, spim_source **out, spim_error *err)
{
    SPIM_REQUIRE(out, err);
    *out = NULL;
    spim_psf_params own;
    SPIM_TRY(spim_params_read(&own, sizeof own, params, err));
    spim_vec sides;
    memcpy(sides.at, own.voxel_size_um, sizeof sides.at);
    const bool is_plane = sides.at[2] == 0;
    if (is_plane) sides.at[2] = 1;
    for (int axis = 0; axis < 3; axis++)
        if (!(sides.at[axis] > 0 && isfinite(sides.at[axis])))
            return spim_fail(err, SPIM_ERR_ARGUMENT,
                             "a computed PSF needs a voxel size above 0; give --voxel-size x,y,z");
    const spim_optics optics = {own.na, own.wavelength_um, own.index != 0 ? own.index : 1.33,
                                own.sheet_um != 0 ? own.sheet_um : NAN};
    const spim_affine grid = spim_affine_scaling(sides);
    spim_psf psf = {0};
    spim_status status = spim_psf_compute(optics, &grid, is_plane, &psf, err);
    if (!status) status = publish(&psf, 1, own.voxel_size_um, out, err);
    free(psf.values);
    return status;
}

static spim_status average_channel(spim_context *ctx, const spim_source *beads, int64_t channel,
                                   spim_psf *psf, spim_error *err)
{
    spim_psf image = {0};
    int count;
    spim_status status = spim_psf_read(beads, channel, &image, (spim_progress){0}, err);
    if (!status && (status = spim_psf_of_beads(&image, psf, &count, err)))
        spim_error_wrap(err, status, "channel %d of '%s'", (int)channel, beads->name);
    free(image.values);
    if (!status)
        spim_log(&ctx->logger, SPIM_LOG_NOTE, "channel %d: the PSF is the mean of %d bead%s",
                 (int)channel, count, count == 1 ? "" : "s");
    return status;
}

spim_status spim_source_psf_of_beads(spim_context *ctx, spim_source *beads, spim_source **out,
                                     spim_error *err)
{
    SPIM_REQUIRE(out, err);
    *out = NULL;
    SPIM_REQUIRE(ctx, err);
    SPIM_REQUIRE(beads, err);
    const int64_t count = beads->info.shape.c;
    spim_psf *psfs = calloc((size_t)count, sizeof *psfs);
    if (!psfs) return spim_fail_memory(err, "a PSF");
    spim_status status = SPIM_OK;
    for (int64_t c = 0; c < count && !status; c++)
        status = average_channel(ctx, beads, c, &psfs[c], err);
    if (!status) status = publish(psfs, count, beads->info.voxel_size_um, out, err);
    if (!status) (*out)->skew = spim_source_skew(beads);
    if (!status) (*out)->operand = ((state *)(*out)->state)->beads = spim_source_hold(beads);
    for (int64_t c = 0; c < count; c++) free(psfs[c].values);
    free(psfs);
    return status;
}

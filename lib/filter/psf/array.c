/* A PSF as an array: reading, sampling, resizing and scaling it. */
#include <stdlib.h>

#include "filter/psf/psf.h"
#include "source/dtype.h"
#include "source/stream.h"

spim_status spim_psf_create(const int64_t size[3], spim_psf *psf, spim_error *err)
{
    memcpy(psf->size, size, sizeof psf->size);
    psf->values = calloc(spim_size_product(size), sizeof(float));
    return psf->values ? SPIM_OK : spim_fail_memory(err, "a PSF");
}

typedef struct {
    const spim_psf *psf;
    spim_dtype dtype;
} reading;

static spim_status take_rows(void *user, spim_region piece, spim_block voxels, void *scratch,
                             spim_error *err)
{
    (void)scratch, (void)err;
    const reading *job = user;
    const int64_t *size = job->psf->size, *start = piece.box.start;
    for (int64_t z = start[2]; z < piece.box.stop[2]; z++)
        for (int64_t y = start[1]; y < piece.box.stop[1]; y++)
            spim_row_to_float(job->dtype, spim_block_row(voxels, y - start[1], z - start[2]),
                              job->psf->values + (z * size[1] + y) * size[0] + start[0],
                              spim_box_side(piece.box, 0));
    return SPIM_OK;
}

spim_status spim_psf_read(const spim_source *source, int64_t channel, spim_psf *psf,
                          spim_progress progress, spim_error *err)
{
    enum { MOST_VOXELS = 1 << 29 };
    const spim_box box = spim_source_box(source);
    if (spim_size_product(box.stop) > MOST_VOXELS)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "'%s' has more than 2^29 voxels; crop it to a few beads", source->name);
    SPIM_TRY(spim_psf_create(box.stop, psf, err));
    return spim_stream(source, (spim_region){0, channel, box},
                       &(spim_sink){.take = take_rows, .user = &(reading){psf, source->info.dtype}},
                       progress, err);
}

/* Catmull-Rom's weights, from the voxel before `fraction` on. */
static void cubic_weights(double t, double weights[4])
{
    weights[0] = ((2 - t) * t - 1) * t / 2;
    weights[1] = ((3 * t - 5) * t * t + 2) / 2;
    weights[2] = ((4 - 3 * t) * t + 1) * t / 2;
    weights[3] = (t - 1) * t * t / 2;
}

double spim_psf_at(const spim_psf *psf, spim_vec index)
{
    double weights[3][4], sum = 0;
    int64_t first[3], start[3], stop[3];
    for (int axis = 0; axis < 3; axis++) {
        const double whole = floor(index.at[axis]);
        cubic_weights(index.at[axis] - whole, weights[axis]);
        first[axis] = (int64_t)whole - 1;
        start[axis] = spim_max(first[axis], 0);
        stop[axis] = spim_min(first[axis] + 4, psf->size[axis]);
    }
    for (int64_t z = start[2]; z < stop[2]; z++)
        for (int64_t y = start[1]; y < stop[1]; y++)
            for (int64_t x = start[0]; x < stop[0]; x++)
                sum += weights[2][z - first[2]] * weights[1][y - first[1]] *
                       weights[0][x - first[0]] *
                       psf->values[(z * psf->size[1] + y) * psf->size[0] + x];
    return sum;
}

spim_status spim_psf_resize(spim_psf *psf, const int64_t size[3], spim_error *err)
{
    spim_psf other;
    SPIM_TRY(spim_psf_create(size, &other, err));
    for (int64_t i = 0; i < spim_psf_count(&other); i++) {
        const spim_vec offset = spim_psf_offset(&other, i);
        int64_t from = 0;
        for (int axis = 2; axis >= 0 && from >= 0; axis--) {
            const int64_t index = (int64_t)offset.at[axis] + psf->size[axis] / 2;
            from = index < 0 || index >= psf->size[axis] ? -1 : from * psf->size[axis] + index;
        }
        if (from >= 0) other.values[i] = psf->values[from];
    }
    free(psf->values);
    *psf = other;
    return SPIM_OK;
}

static spim_status check_size(const double size[3], spim_error *err)
{
    if (fmax(fmax(size[0], size[1]), size[2]) <= SPIM_LARGEST_PSF_SIDE &&
        size[0] * size[1] * size[2] <= SPIM_MOST_PSF_VOXELS)
        return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT,
                     "the PSF would be %.0f x %.0f x %.0f voxels, and may have %d a side and 2^26 "
                     "in all; check the voxel sizes",
                     size[0], size[1], size[2], SPIM_LARGEST_PSF_SIDE);
}

spim_status spim_psf_finish(spim_psf *psf, double faintest, spim_error *err)
{
    double peak = 0, sum = 0, sides[3] = {1, 1, 1};
    for (int64_t i = 0; i < spim_psf_count(psf); i++) peak = fmax(peak, psf->values[i]);
    if (!(peak > 0))
        return spim_fail(err, SPIM_ERR_ARGUMENT, "the PSF is empty; no voxel of it is above 0");
    for (int64_t i = 0; i < spim_psf_count(psf); i++) {
        if (psf->values[i] <= faintest * peak) continue;
        const spim_vec offset = spim_psf_offset(psf, i);
        for (int axis = 0; axis < 3; axis++)
            sides[axis] = fmax(sides[axis], 2 * fabs(offset.at[axis]) + 1);
    }
    SPIM_TRY(check_size(sides, err));
    SPIM_TRY(spim_psf_resize(
        psf, (int64_t[]){(int64_t)sides[0], (int64_t)sides[1], (int64_t)sides[2]}, err));
    for (int64_t i = 0; i < spim_psf_count(psf); i++) sum += psf->values[i];
    for (int64_t i = 0; i < spim_psf_count(psf); i++)
        psf->values[i] = (float)(psf->values[i] / sum);
    return SPIM_OK;
}

double spim_psf_moment(const spim_psf *psf, int axis, int other_axis)
{
    double sum = 0;
    for (int64_t i = 0; i < spim_psf_count(psf); i++) {
        const spim_vec offset = spim_psf_offset(psf, i);
        sum += psf->values[i] * offset.at[axis] * offset.at[other_axis];
    }
    return sum;
}

/* A camera's pixel gathers light over its width, but a plane is taken at one depth. */
static double over_pixel(const spim_spread *spread, const spim_affine *grid, spim_vec offset,
                         const int counts[2])
{
    double sum = 0;
    for (int j = 0; j < counts[1]; j++)
        for (int i = 0; i < counts[0]; i++) {
            const spim_vec within = {{(i + 0.5) / counts[0] - 0.5, (j + 0.5) / counts[1] - 0.5}};
            sum += spread->at(spread->user,
                              spim_affine_direction(grid, spim_vec_move(offset, 1, within)));
        }
    return sum;
}

spim_status spim_psf_sample(const spim_spread *spread, const spim_affine *grid, bool is_plane,
                            spim_psf *psf, spim_error *err)
{
    enum { MOST_SUBSAMPLES = 64 };
    spim_affine voxel_from_place;
    if (!spim_affine_invert(grid, &voxel_from_place))
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "the planes would all lie in one; check the angle and the step");
    const spim_bounds bounds =
        spim_bounds_join_mapped(spim_bounds_empty(), &voxel_from_place, spread->bounds);
    double sides[3];
    int64_t size[3];
    int counts[3];
    for (int axis = 0; axis < 3; axis++) {
        const double reach = fmax(-bounds.low.at[axis], bounds.high.at[axis]);
        sides[axis] = axis == 2 && is_plane ? 1 : 2 * floor(reach + 0.5) + 1;
        size[axis] = (int64_t)fmin(sides[axis], SPIM_LARGEST_PSF_SIDE);
        counts[axis] = (int)fmin(
            fmax(round(spim_vec_length(grid->column[axis]) / spread->pixel), 1), MOST_SUBSAMPLES);
    }
    SPIM_TRY(check_size(sides, err));
    SPIM_TRY(spim_psf_create(size, psf, err));
    for (int64_t i = 0; i < spim_psf_count(psf); i++)
        psf->values[i] = (float)fmax(over_pixel(spread, grid, spim_psf_offset(psf, i), counts), 0);
    return spim_psf_finish(psf, 1e-4, err);
}

/* Point spread functions, on the host.
 *
 * They are sampled in the objective's frame, in µm: z along its axis, and x and y as the camera has
 * them. A *grid* is the linear map from voxels to that frame, which a stage scan shears. */
#ifndef SPIM_FILTER_PSF_H
#define SPIM_FILTER_PSF_H

#include "source/source.h"

enum { SPIM_LARGEST_PSF_SIDE = 1024, SPIM_MOST_PSF_VOXELS = 1 << 26 };

/* Dense, with its centre at voxel size / 2. Whoever is given one frees `values`, after a failure
 * too; it starts zeroed. */
typedef struct {
    int64_t size[3];
    float *values;
} spim_psf;

static inline int64_t spim_psf_count(const spim_psf *psf)
{
    return psf->size[0] * psf->size[1] * psf->size[2];
}

/* Where a voxel lies, counted from the centre. */
static inline spim_vec spim_psf_offset(const spim_psf *psf, int64_t index)
{
    spim_vec offset;
    for (int axis = 0; axis < 3; index /= psf->size[axis++]) {
        const int64_t voxels = index % psf->size[axis] - psf->size[axis] / 2;
        offset.at[axis] = (double)voxels;
    }
    return offset;
}

/* array.c */

spim_status spim_psf_create(const int64_t size[3], spim_psf *psf, spim_error *err);
/* A channel's first volume, with NaN for what is not finite. */
spim_status spim_psf_read(const spim_source *source, int64_t channel, spim_psf *psf,
                          spim_progress progress, spim_error *err);
/* Cubic, at a place in voxels; 0 outside. */
double spim_psf_at(const spim_psf *psf, spim_vec index);
/* Cuts it, or fills it up with zeros, about its centre. */
spim_status spim_psf_resize(spim_psf *psf, const int64_t size[3], spim_error *err);
/* Drops the margins that lie below this share of the peak, and scales the rest to sum 1. */
spim_status spim_psf_finish(spim_psf *psf, double faintest, spim_error *err);
/* The mean product of two axes' offsets from the centre, for a finished one. */
double spim_psf_moment(const spim_psf *psf, int axis, int other_axis);

typedef struct {
    double (*at)(const void *user, spim_vec place);
    const void *user;
    spim_bounds bounds; /* it is 0 beyond */
    double pixel;       /* a camera's pixel that is wider than this is averaged over */
} spim_spread;

/* Finished. With `is_plane`, only the focal plane. */
spim_status spim_psf_sample(const spim_spread *spread, const spim_affine *grid, bool is_plane,
                            spim_psf *psf, spim_error *err);

/* optics.c */

typedef struct {
    double na, wavelength, index;
    double sheet; /* its thickness (FWHM); NaN for even lighting */
} spim_optics;

spim_status spim_optics_check(spim_optics optics, spim_error *err);
spim_status spim_psf_compute(spim_optics optics, const spim_affine *grid, bool is_plane,
                             spim_psf *psf, spim_error *err);

/* beads.c */

/* Whether an image is mostly an even background, as a camera's is and no PSF. */
bool spim_psf_has_pedestal(const spim_psf *image);
/* Finished; *count is the number of beads in it. */
spim_status spim_psf_of_beads(const spim_psf *image, spim_psf *psf, int *count, spim_error *err);

#endif

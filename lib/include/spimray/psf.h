/* Point spread functions, for the filter "deconvolve". Each is a float32 source that sums to 1 and
 * has its centre at voxel size / 2. */
#ifndef SPIMRAY_PSF_H
#define SPIMRAY_PSF_H

#include "source.h"

typedef struct {
    size_t struct_size;
    double na, wavelength_um; /* of the objective, and of the emitted light */
    double index;             /* of the immersion; 0 is water's 1.33 */
    double sheet_um;          /* the thickness (FWHM) of a Gaussian sheet; 0 for even lighting */
    double voxel_size_um[3];  /* without z, only the focal plane */
} spim_psf_params;
#define SPIM_PSF_PARAMS(...) SPIM_PARAMS(spim_psf_params, __VA_ARGS__)

/* That of an ideal objective. */
SPIM_API spim_status spim_source_psf(const spim_psf_params *params, spim_source **out,
                                     spim_error *err);
/* Finds the beads in each channel's first volume, and averages them, without the background. */
SPIM_API spim_status spim_source_psf_of_beads(spim_context *ctx, spim_source *beads,
                                              spim_source **out, spim_error *err);

#endif

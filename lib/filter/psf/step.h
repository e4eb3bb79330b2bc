/* From the keys of the filter `deconvolve` to its PSFs. */
#ifndef SPIM_FILTER_PSF_STEP_H
#define SPIM_FILTER_PSF_STEP_H

#include "filter/build.h"
#include "filter/psf/psf.h"

/* The PSFs that a step's keys ask for, on the grid of its input: one for all channels, or one for
 * each. They live as long as the step. NULL after a failure. */
const spim_psf *spim_build_psfs(spim_build *build, const spim_node *input, int64_t *count);
spim_optics spim_step_optics(const spim_step *step);

#endif

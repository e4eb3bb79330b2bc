/* What a step of Richardson-Lucy is told, beside its pass. */
#ifndef SPIM_KERNELS_RICHARDSON_LUCY_JOB_H
#define SPIM_KERNELS_RICHARDSON_LUCY_JOB_H

#include "../common/shared_types.h"

enum { STEP_START, STEP_MARK_KNOWN, STEP_FILL, STEP_DIVIDE, STEP_CORRECT, STEP_FINISH };

typedef struct {
    /* In bytes from the pass's real array, which is the guess that is blurred next. `estimate` is
     * the last round's result; 0 without momentum, when the guess is that. */
    SHARED(long) data, estimate;
    SHARED(long) has_gaps; /* where in the buffer the start sets a byte, if a voxel is missing */
    SHARED(int) step, width;
    SHARED(float) background;
    SHARED(float) momentum, overshoot; /* of the way from the estimate, and from the guess */
    SHARED(float) unused;
} richardson_lucy_job;

#endif

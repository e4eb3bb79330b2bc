/* A tiny render with a known answer, which a device must pass before it is used. */
#ifndef SPIM_COMPUTE_SELF_CHECK_H
#define SPIM_COMPUTE_SELF_CHECK_H

#include "compute/device.h"

/* Checks the device in its present sampling form. */
spim_status spim_self_check(spim_device *device, spim_error *err);

#endif

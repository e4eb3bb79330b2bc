/* PoCL keeps compiled kernels in a folder. If it cannot write there, or finds damage, it fails or
 * crashes without naming the folder. */
#ifndef SPIM_COMPUTE_KERNEL_CACHE_H
#define SPIM_COMPUTE_KERNEL_CACHE_H

#include "base/error.h"
#include "base/text.h"

/* For after a failure. Fails if the platform is PoCL, and cannot write to its cache. */
spim_status spim_kernel_cache_check(const char *platform, spim_error *err);

/* What to do if the platform's cache is damaged; "" if it is not PoCL. */
spim_phrase spim_kernel_cache_advice(const char *platform);

#endif

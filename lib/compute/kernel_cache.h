/* PoCL keeps compiled kernels in a folder, and writes there on every run. If it cannot, or finds
 * damage, it fails or crashes without naming the folder. */
#ifndef SPIM_COMPUTE_KERNEL_CACHE_H
#define SPIM_COMPUTE_KERNEL_CACHE_H

#include "base/log.h"
#include "base/text.h"
#include "os/claim.h"

/* Before the drivers start, and under their guard: sends PoCL to a temporary folder if its own is
 * of no use. */
void spim_kernel_cache_choose(spim_logger *logger);

/* The rest do nothing unless the platform is PoCL. */

/* Leaves a claim in the cache, for the caller to drop. If a process died holding one, which is how
 * caches are damaged and how damage shows, this mends the cache. */
void spim_kernel_cache_enter(const char *platform, spim_claim *claim);
/* Removes the files that are cut short, and says whether there were any. */
bool spim_kernel_cache_mend(const char *platform);
/* For after a failure. Fails if the cache cannot be written. */
spim_status spim_kernel_cache_check(const char *platform, spim_error *err);
/* Why the driver may have crashed, or "". */
spim_phrase spim_kernel_cache_advice(const char *platform);

#endif

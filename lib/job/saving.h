/* A source to a file, alone or in a team. */
#ifndef SPIM_JOB_SAVING_H
#define SPIM_JOB_SAVING_H

#include "spimray/source.h"

/* As spim_source_save. `choice` is a hash of what decides the voxels, though the source does not
 * tell it. */
spim_status spim_save_chosen(spim_context *ctx, const spim_source *source, const char *path,
                             const spim_save_params *params, uint64_t choice, spim_error *err);

#endif

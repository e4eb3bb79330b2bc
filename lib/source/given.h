/* What the sources that a caller describes have in common. */
#ifndef SPIM_SOURCE_GIVEN_H
#define SPIM_SOURCE_GIVEN_H

#include "source/source.h"

/* Fills in the defaults of an `info` whose name, shape, type and voxel size are the caller's, and
 * checks them. Takes `state`, even when it fails. */
spim_status spim_source_create_given(spim_source_info info, const spim_source_ops *ops, void *state,
                                     spim_source **out, spim_error *err);

#endif

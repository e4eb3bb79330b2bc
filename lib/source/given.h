/* What the sources that a caller describes have in common. */
#ifndef SPIM_SOURCE_GIVEN_H
#define SPIM_SOURCE_GIVEN_H

#include "source/source.h"

/* Checks and takes up all of `about` but its data, strides and byte order. Takes `state`, even when
 * it fails. */
spim_status spim_source_create_given(const spim_array *about, const char *format,
                                     const spim_source_ops *ops, void *state, spim_source **out,
                                     spim_error *err);

#endif

/* Undoing uneven light: across the field, in stripes, and over time. */
#ifndef SPIM_FILTER_CORRECTING_H
#define SPIM_FILTER_CORRECTING_H

#include "filter/build.h"

spim_node *spim_destripe(spim_build *build, spim_node *input);
spim_node *spim_flat_field(spim_build *build, spim_node *input);
spim_node *spim_bleach(spim_build *build, spim_node *input);

#endif

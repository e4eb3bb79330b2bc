/* The built-in specimen. */
#ifndef SPIM_SOURCE_DEMO_H
#define SPIM_SOURCE_DEMO_H

#include "source/source.h"

#define SPIM_DEMO_PATH "demo:"

spim_status spim_demo_open(spim_source **out, spim_error *err);

#endif

/* The spelling of a step: "name:key=value:key={value}". */
#ifndef SPIM_FILTER_SPELLING_H
#define SPIM_FILTER_SPELLING_H

#include "base/param.h"
#include "base/settings.h"

/* For the option table: a copy of the step with `move` applied to the path after each "@". */
char *spim_step_move_paths(const char *step, spim_path_mover move, void *user);

#endif

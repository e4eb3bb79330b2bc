/* The spelling of a step: "name:key=value:key={value}". */
#ifndef SPIM_FILTER_SPELLING_H
#define SPIM_FILTER_SPELLING_H

#include "base/param.h"

enum { SPIM_MAX_KEYS = 20 };

/* A step cut into words. Values have lost their braces. */
typedef struct {
    char *text; /* owns the others */
    const char *name, *keys[SPIM_MAX_KEYS + 1], *values[SPIM_MAX_KEYS + 1];
    int count;
} spim_step_words;

/* The caller frees words->text, after a failure too. */
spim_status spim_step_split(const char *step, spim_step_words *words, spim_error *err);

/* For the option table: a copy of the step with `move` applied to the path after each "@". */
char *spim_step_move_paths(const char *step, spim_path_mover move, void *user);

#endif

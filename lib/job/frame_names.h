/* The names of numbered PNGs: "frames/%04d.png", or a folder, which stands for that. */
#ifndef SPIM_JOB_FRAME_NAMES_H
#define SPIM_JOB_FRAME_NAMES_H

#include "base/error.h"

typedef struct {
    const char *before, *after; /* borrowed; `before` goes on past its length */
    int before_length, digits;
    bool needs_separator;
} spim_frame_names;

/* False for a text that is neither. */
bool spim_frame_names_parse(const char *text, spim_frame_names *names);
/* The caller frees it. NULL if memory runs out. */
char *spim_frame_name(const spim_frame_names *names, int64_t number);

#endif

/* Numbered files or time points: which of the numbers between them are missing. */
#ifndef SPIM_FORMATS_NUMBERING_H
#define SPIM_FORMATS_NUMBERING_H

#include "base/common.h"

typedef enum {
    SPIM_NUMBERS_IN_STEP, /* on a grid of one step, most of which they fill */
    SPIM_NUMBERS_UNEVEN,  /* on no grid, but no step has room for another */
    SPIM_NUMBERS_SCATTERED
} spim_numbering;

/* More than this many places for `count` things would be mostly empty. */
static inline int64_t spim_most_places(int64_t count)
{
    return count + spim_max(count, 8);
}

/* Gives each of the rising numbers its place, from 0. Those that are not in step count off. */
spim_numbering spim_numbering_fit(const double *numbers, int64_t count, int64_t *places);

#endif

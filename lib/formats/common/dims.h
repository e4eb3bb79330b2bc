/* Which dimension of an array is which axis. */
#ifndef SPIM_FORMATS_DIMS_H
#define SPIM_FORMATS_DIMS_H

#include "formats/format.h"

/* The slowest dimension comes first. */
typedef struct {
    int rank;
    int64_t size[SPIM_MAX_RANK];
    /* One of TCZYX for each. Any other letter is a dimension that is read at index 0. */
    char letters[SPIM_MAX_RANK + 1];
} spim_dims;

/* The letter for a name such as "z", "time" or "channel", or '?'. */
char spim_axis_letter(const char *name);

/* Parses --input-axes, as in TZC or T4Z3C. A size that is not given is 0. */
spim_status spim_dims_parse(const char *text, spim_dims *dims, spim_error *err);

/* Settles the letters: by --input-axes, else those that the file has set, and the usual others. */
spim_status spim_dims_settle(spim_dims *dims, const spim_open_request *request, spim_error *err);

/* The dimension with that letter, or -1. */
int spim_dims_find(const spim_dims *dims, char letter);
spim_axes spim_dims_shape(const spim_dims *dims);

/* The item for an axis in a list that has one for each dimension. */
static inline int64_t spim_dims_pick(const spim_dims *dims, const int64_t *list, char letter,
                                     int64_t absent)
{
    int dim = spim_dims_find(dims, letter);
    return dim < 0 ? absent : list[dim];
}

#endif

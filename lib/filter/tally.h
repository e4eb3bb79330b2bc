/* Sums over the voxels of each label, which add up over the parts of a volume. */
#ifndef SPIM_FILTER_TALLY_H
#define SPIM_FILTER_TALLY_H

#include "base/error.h"
#include "filter/shape.h"

/* Of the values that are not NaN. */
typedef struct {
    double count, sum, max;
} spim_value_tally;

typedef struct {
    int64_t label;
    spim_moments moments;
    spim_bounds bounds;                /* of the voxels' centres, in the world */
    int64_t exits[SPIM_CROFTON_LINES]; /* the voxels whose next on each line has another label */
    bool touches_border;
    spim_value_tally channels[];
} spim_tally;

/* Starts zeroed, apart from `channels`. */
typedef struct {
    int64_t channels, count, capacity;
    char *tallies;
    struct spim_tally_place *places; /* a hash table of the labels */
    int64_t place_count;
} spim_tallies;

spim_tally *spim_tallies_at(const spim_tallies *all, int64_t index);
/* Adds an empty one for a new label, which is not 0. *out lasts until the next call. */
spim_status spim_tallies_find(spim_tallies *all, int64_t label, spim_tally **out, spim_error *err);
/* Adds those of a part, which is left empty. */
spim_status spim_tallies_take(spim_tallies *all, spim_tallies *part, spim_error *err);
void spim_tallies_clear(spim_tallies *all);

#endif

/* Telling labels and masks that nothing marks from intensities: they are constant in patches. */
#ifndef SPIM_SOURCE_PATCHES_H
#define SPIM_SOURCE_PATCHES_H

#include "source/source.h"

/* What neighbours along x and y show. Starts zeroed, and sums over the parts of a volume. */
typedef struct {
    int64_t steps;    /* neighbours that differ */
    int64_t contacts; /* of those, where neither is 0 */
    int64_t flats;    /* neighbours that are equal, and not 0 */
    int64_t specks;   /* voxels that differ from the neighbours on both sides */
    double values[8]; /* the first few that were seen */
    int value_count;
} spim_patches;

/* Looks at a few planes of a box. `rows` has room for three of its rows. */
spim_patches spim_patches_in(spim_dtype dtype, spim_block voxels, spim_box box, double *rows);
void spim_patches_add(spim_patches *all, const spim_patches *part);

/* Whether a mean of such voxels would be a value that means something else, or nothing. */
bool spim_patches_are_labels(const spim_patches *patches, spim_dtype dtype);

/* A stricter test, by a few planes of the first time point. A wrong yes would keep an image from
 * being interpolated, so its patches must be wide, and a few values must be those of labels or a
 * mask. */
spim_status spim_source_looks_like_labels(const spim_source *source, int64_t channel, bool *out,
                                          spim_error *err);

#endif

/* What a pyramid and its attributes must know of a channel. It is gathered as the voxels are
 * written, which spares reading them again. */
#ifndef SPIM_FORMATS_WRITE_SUMMARY_H
#define SPIM_FORMATS_WRITE_SUMMARY_H

#include "source/patches.h"

typedef struct {
    double low, high; /* of the finite data of time point 0; without any, low is the higher */
    spim_patches patches;
} spim_summary;

#define SPIM_NO_SUMMARY ((spim_summary){INFINITY, -INFINITY})

/* Of one piece. `rows` has room for three of its rows. */
spim_status spim_summary_of(const spim_source *source, spim_region piece, spim_block voxels,
                            bool is_clear, double *rows, spim_summary *out, spim_error *err);
/* Both are summaries. */
void spim_summary_add(void *all, const void *part);

#endif

/* A box of labels of any type, as runs of one label in each of its rows. */
#ifndef SPIM_FILTER_LABEL_ROWS_H
#define SPIM_FILTER_LABEL_ROWS_H

#include "filter/runs.h"

typedef struct {
    int32_t start, stop;
    int64_t label;
} spim_label_run;

/* Starts zeroed, and may be filled again and again. */
typedef struct {
    spim_box box;
    struct spim_label_band *bands;
    int64_t band_count;
} spim_label_rows;

/* Takes the dense voxels of a box of `labels`, and clears those in the padding, all of whose pads
 * apply. It fails for a number that is not whole. */
spim_status spim_label_rows_fill(spim_label_rows *rows, const spim_source *labels, spim_box box,
                                 spim_block voxels, const spim_padding *padding,
                                 spim_progress progress, spim_error *err);
/* The same from complete runs, without padding. */
spim_status spim_label_rows_copy(spim_label_rows *rows, const spim_runs *runs, spim_box box,
                                 spim_progress progress, spim_error *err);
/* The runs of labels other than 0, and then one of label 0 that starts and stops at INT32_MAX. A
 * row outside the box has only that. */
const spim_label_run *spim_label_rows_at(const spim_label_rows *rows, int64_t y, int64_t z);
void spim_label_rows_clear(spim_label_rows *rows);

#endif

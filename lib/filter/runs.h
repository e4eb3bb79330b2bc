/* Objects as runs of voxels along x, on the host. A mask of any size is labelled in this form in
 * one pass, and any box of the result is painted from it without computing the mask again. */
#ifndef SPIM_FILTER_RUNS_H
#define SPIM_FILTER_RUNS_H

#include "source/source.h"

typedef struct {
    uint32_t row; /* y + z * height */
    int32_t start, stop;
    uint32_t label;
} spim_voxel_run;

/* Starts zeroed, apart from the size. Complete ones are in the order of memory. */
typedef struct {
    int64_t size[3]; /* of the volume */
    spim_voxel_run *items;
    int64_t count, capacity;
    uint32_t objects; /* after labelling */
} spim_runs;

static inline bool spim_voxel_run_ends_by(spim_voxel_run run, uint32_t row, int64_t x)
{
    return run.row < row || (run.row == row && run.stop <= x);
}

void spim_runs_clear(spim_runs *runs);
/* Makes room for so many in all. */
spim_status spim_runs_reserve(spim_runs *runs, int64_t count, spim_error *err);
spim_status spim_runs_add(spim_runs *runs, spim_voxel_run run, spim_error *err);

/* Sorts them, and joins those that the wall between two boxes had cut. */
void spim_runs_complete(spim_runs *runs);
/* Whether they have more than one label. */
bool spim_runs_differ(const spim_runs *runs);
/* The index of the first run that ends after a voxel. */
int64_t spim_runs_find(const spim_runs *runs, uint32_t row, int64_t x);

/* Goes through the complete runs that meet a box. Starts zeroed, apart from those two. */
typedef struct {
    const spim_runs *runs;
    spim_box box;
    const spim_voxel_run *run;
    int64_t start, stop, y, z; /* of its part inside the box */
    int64_t next, end, planes;
} spim_runs_cursor;

bool spim_runs_next(spim_runs_cursor *at);

spim_status spim_runs_drop_small(spim_runs *runs, int64_t least_voxels, spim_error *err);
/* Fills a box of uint32. */
spim_status spim_runs_paint(const spim_runs *runs, spim_box box, spim_block voxels,
                            spim_progress progress, spim_error *err);

/* runs_scan.c */

/* Adds the runs of a box: of a uint8 mask of 0 and 1, or of uint32 labels. Booleans are bits, the
 * first lowest, in rows that are filled up with 0 to a multiple of 64. */
spim_status spim_runs_scan(spim_runs *runs, spim_box box, spim_block voxels, spim_dtype dtype,
                           spim_progress progress, spim_error *err);

/* runs_label.c */

/* Numbers the connected objects from 1, in the order of their first voxels. Neighbours differ in at
 * most `connectivity` coordinates. */
spim_status spim_runs_label(spim_runs *runs, int connectivity, spim_progress progress,
                            spim_error *err);

/* holes.c */

/* Gives the gaps that one label encloses to that label. A gap is open if it reaches a face of the
 * volume, other than those of a single plane, or any of the pads. */
spim_status spim_runs_fill_holes(spim_runs *runs, const spim_padding *padding,
                                 spim_progress progress, spim_error *err);

/* voronoi.c */

/* Gives each voxel of `objects` the label of the nearest seed in its own object. An object
 * without one is dropped, or with `keeps_all` gets a further label. Both are labelled, and the
 * seeds lie inside the objects. */
spim_status spim_runs_divide(spim_runs *objects, const spim_runs *seeds, const double sides[3],
                             bool keeps_all, spim_progress progress, spim_error *err);

#endif

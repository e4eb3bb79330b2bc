/* Reading a source on all cores: a region into memory, or any amount past a consumer. */
#ifndef SPIM_SOURCE_STREAM_H
#define SPIM_SOURCE_STREAM_H

#include "source/tiling.h"

spim_status spim_source_fill(const spim_source *source, spim_region region, spim_block into,
                             spim_progress progress, spim_error *err);

/* Cuts a box into batches that memory can hold: whole chunks of the source and whole cells of the
 * grid, which is as in a sink. Too large a batch is cut by the grid. */
spim_tiling spim_stream_batches(const spim_source *source, spim_box box, const int64_t grid[3]);

/* Takes a source's voxels piece by piece, on several threads at once. */
typedef struct {
    /* A piece is one cell of this grid. 0 leaves an axis free to be cut anywhere. */
    int64_t grid[3];
    uint64_t scratch_bytes;
    spim_status (*take)(void *user, spim_region piece, spim_block voxels, void *scratch,
                        spim_error *err);
    void *user;
} spim_sink;

/* Reads every voxel once, in bounded memory, and by whole chunks where that allows. */
spim_status spim_stream(const spim_source *source, spim_region region, const spim_sink *sink,
                        spim_progress progress, spim_error *err);
/* The same for all channels and time points. */
spim_status spim_stream_all(const spim_source *source, const spim_sink *sink,
                            spim_progress progress, spim_error *err);

#endif

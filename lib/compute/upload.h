/* Filling voxels from the host, slab by slab, on many threads at once.
 *
 * A CPU's buffer is filled in place. Otherwise each slab passes through a *stage* of pinned memory,
 * and its copy starts while it is still in the host's cache. */
#ifndef SPIM_COMPUTE_UPLOAD_H
#define SPIM_COMPUTE_UPLOAD_H

#include "compute/voxels.h"

/* Smaller slabs keep the driver too busy, and larger ones leave the cache. */
#define SPIM_BEST_SLAB_BYTES (2 * SPIM_MIB)

/* The same whole rows of some planes. */
typedef struct {
    int64_t y, z, rows, planes;
    char *data;
    size_t row_bytes, plane_bytes;
} spim_slab;

typedef spim_status (*spim_slab_filler)(void *user, const spim_slab *slab, spim_error *err);

typedef struct {
    char *data;
    cl_event copied; /* the last copy from it, which may still be under way */
} spim_upload_stage;

/* A thread keeps to its own stages, which its core has cached. It fills one while the other is
 * copied. */
typedef struct {
    const void *thread;
    spim_upload_stage stages[2];
    int turn;
} spim_sender;

typedef struct {
    const spim_voxels *voxels;
    char *in_place;
    int most_threads, stages_each;
    spim_host_block block;
    spim_lock lock; /* for the senders' `thread` */
    spim_sender senders[SPIM_MOST_WORKERS];
} spim_upload;

/* For about so many slabs, of at most `slab_bytes`. Call spim_upload_end whatever it returns. */
spim_status spim_upload_begin(spim_upload *upload, const spim_voxels *voxels, int64_t slabs,
                              uint64_t slab_bytes, spim_error *err);

/* Gives the slab its memory and pitches, has it filled, and sends it. `thread` is any address that
 * tells the calling thread from the others, of which there may be `most_threads` in all. */
spim_status spim_upload_slab(spim_upload *upload, const void *thread, spim_slab slab,
                             spim_slab_filler filler, void *user, spim_error *err);

/* Waits for the copies. A failure in `so_far` is kept, with its message. */
spim_status spim_upload_end(spim_upload *upload, spim_status so_far, spim_error *err);

#endif

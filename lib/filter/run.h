/* A run computes boxes of one channel at one time point.
 *
 * Its tiles lie in one buffer, the arena. Each job first has a *dry run*: the same code runs, but
 * only notes the memory and work that it would take. That tells how large the tiles may be.
 *
 * A failure sticks to the run, and makes all further calls do nothing. */
#ifndef SPIM_FILTER_RUN_H
#define SPIM_FILTER_RUN_H

#include "filter/node.h"

/* Bytes after a tile's last voxel, for a span that is loaded from there. */
enum { SPIM_TILE_SLACK = 1024 };

typedef struct {
    uint64_t start, stop; /* in the arena */
    int holders;
    const spim_node *node; /* whose voxels `tile` holds, or NULL */
    spim_tile tile;
} spim_slot;

struct spim_run {
    spim_device *device;
    int64_t time, channel;
    uint64_t stamp;      /* differs for another time point, and for changed voxels */
    uint64_t *serials;   /* a counter that outlives the run */
    uint64_t serial;     /* the run's own number from it */
    uint64_t keep_limit; /* results of steps up to this size stay on the device */
    spim_progress progress;

    spim_status status;
    spim_error error;
    bool is_blamed; /* the error names its step, or needs none */

    bool is_dry_run;
    uint64_t peak;
    double cost, planned_cost; /* in visits of a voxel */
    int64_t pulls;
    const spim_node *puller, *greediest; /* the one that asks for most beside its own box */
    double pulled, greed;

    spim_memory *arena;
    spim_slot *slots;
    int64_t slot_count, slot_capacity;
    spim_stopwatch watch;
};

static inline bool spim_run_is_live(const spim_run *run)
{
    return !run->status && !run->is_dry_run;
}

/* Whether kernels take their GPU form. Forcing the image form does that on any device. */
static inline bool spim_run_is_gpu_form(const spim_run *run)
{
    return run->device->facts.type == SPIM_DEVICE_GPU || run->device->form == SPIM_FORM_IMAGE;
}

/* Makes a call that takes &run->error, unless the run has failed. */
#define SPIM_RUN_TRY(run, call) ((run)->status = (run)->status ? (run)->status : (call))

/* Adds to the cost, and gives the stretch of the progress that this covers. */
spim_progress spim_run_spend(spim_run *run, double cost);

/* Puts the title of the node's step before an error that names no step yet. */
void spim_run_blame(spim_run *run, const spim_node *node);

/* A node's box; from a tile that is still held, if one covers it. */
spim_tile spim_pull(spim_run *run, const spim_node *node, spim_box box);

spim_tile spim_tile_create(spim_run *run, spim_box box, spim_dtype dtype);
/* Without room between its rows. */
spim_tile spim_tile_create_dense(spim_run *run, spim_box box, spim_dtype dtype);
/* A copy of host memory, for a kernel's TABLE. In a dry run, `data` is not read. */
spim_tile spim_tile_of_table(spim_run *run, const void *data, uint64_t bytes);
void spim_tile_drop(spim_run *run, spim_tile tile);

/* A tile at the start of a buffer that is yet to be named, and the bytes that it spans. */
spim_tile spim_tile_lay_out(const spim_run *run, spim_box box, spim_dtype dtype, uint64_t *bytes);
/* The same memory, with coordinates that are larger by `by`. */
spim_tile spim_tile_shifted(spim_tile tile, const int64_t by[3]);
/* In bytes from the start of the tile's buffer. */
int64_t spim_tile_offset(spim_tile tile, const int64_t voxel[3]);

/* transfer.c */

typedef spim_status (*spim_tile_visitor)(void *user, spim_box box, spim_block voxels,
                                         spim_progress progress, spim_error *err);

/* These hand a tile's voxels to the host, or have it fill them, piece by piece in the order of
 * memory. Pieces to fill are whole `chunk`s where that is possible; it may be NULL. */
void spim_tile_read(spim_run *run, spim_tile tile, spim_tile_visitor visitor, void *user);
void spim_tile_write(spim_run *run, spim_tile tile, const int64_t chunk[3],
                     spim_tile_visitor visitor, void *user);

/* A job of its own, which brings a node's box to the host. */
void spim_run_download(spim_run *run, spim_node *node, spim_box box, spim_block into);

/* tiles.c */

typedef void (*spim_tile_job)(spim_run *run, spim_box box, void *user);

/* Cuts a box into tiles that fit the device, and does the job on each, with x fastest. */
void spim_run_in_arena(spim_run *run, spim_box box, spim_tile_job job, void *user);

/* schedule.c */

/* The same for a job that pulls from `node`, once all that this builds on is studied. The box need
 * not be in the node's coordinates. */
void spim_run_tiles(spim_run *run, spim_node *node, spim_box box, spim_tile_job job, void *user);

/* What a node's study finds of the run's channel; NULL after a failure. */
const spim_facts *spim_run_study(spim_run *run, spim_node *node);

/* Puts a node's whole volume in the tile cache, if that leaves ample room. */
void spim_run_keep(spim_run *run, spim_node *node);

#endif

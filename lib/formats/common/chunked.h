/* Arrays that are stored as a grid of chunks, as Zarr, N5 and HDF5 have them. */
#ifndef SPIM_FORMATS_CHUNKED_H
#define SPIM_FORMATS_CHUNKED_H

#include "formats/common/dims.h"
#include "formats/common/store.h"
#include "formats/common/stored.h"

#define SPIM_LARGEST_CHUNK (1024 * SPIM_MIB)

/* The first member of a format's own struct. */
typedef struct spim_chunked {
    spim_key name; /* for messages */
    spim_dims dims;
    int64_t chunk[SPIM_MAX_RANK];
    int order[SPIM_MAX_RANK]; /* the dimensions within a chunk, slowest first */
    spim_stored_type type;
    char fill[8]; /* a stored number, which absent chunks are full of */
    spim_cache *cache;
    /* Decodes a chunk into `out`, whose shape is the full one at first. Runs on any thread. */
    spim_status (*fetch)(const struct spim_chunked *self, const int64_t *index, spim_piece *out,
                         spim_error *err);
    void (*close)(struct spim_chunked *self);
} spim_chunked;

void spim_chunked_close(spim_chunked *array);

/* Sets the usual order, and refuses sizes beyond the limits. */
spim_status spim_chunked_check(spim_chunked *array, spim_error *err);
uint64_t spim_chunk_bytes(const spim_chunked *array, const int64_t *shape);
/* Puts the chunk's name before the cause that `err` holds. */
spim_status spim_chunk_failure(const spim_chunked *array, const char *key, spim_status status,
                               spim_error *err);

/* The array's letters must be settled. */
spim_status spim_chunked_read(const spim_chunked *array, spim_region region, spim_block into,
                              spim_error *err);
/* Gives a source the array's grid as its own. */
void spim_chunked_suit(const spim_chunked *array, spim_source *source);

/* A source of one array, which it takes even when it fails. Adds shape and type to `info`. */
spim_status spim_chunked_source(spim_source_info info, spim_chunked *array, spim_source **out,
                                spim_error *err);

/* array_set.c: a source with one z, y, x array for each time point and channel. */
typedef struct {
    /* Calls do not overlap, and none is for a volume that is all padding. */
    spim_status (*open)(void *user, int64_t time, int64_t channel, spim_chunked **out,
                        spim_error *err);
    void (*close)(void *user);
    void *user;
    /* NULL, or the sides of the source's voxels in those of a channel's arrays, which are then
     * sampled at the nearest. */
    spim_vec (*steps)(void *user, int64_t channel);
} spim_array_opener;

/* Takes the opener, even when it fails. `size` is x, y, z, and arrays may be padded beyond it. The
 * type and the grid are those of `model`, which need not be open. */
spim_status spim_array_set_source(spim_source_info info, const int64_t size[3],
                                  const spim_chunked *model, spim_array_opener opener,
                                  spim_source **out, spim_error *err);

#endif

/* A Zarr array: its metadata is read in zarr.c, and its chunks in zarr_array.c. */
#ifndef SPIM_FORMATS_ZARR_ARRAY_H
#define SPIM_FORMATS_ZARR_ARRAY_H

#include "formats/common/chunked.h"
#include "formats/common/codec.h"

typedef struct {
    spim_chunked base; /* with shards, its chunks are the inner ones */
    spim_store *store;
    spim_key path;
    char separator;
    bool has_prefix; /* keys start with "c" */
    spim_codecs codecs;

    bool is_sharded, index_first, index_big_endian;
    int64_t per_shard[SPIM_MAX_RANK];
    spim_codecs index_codecs;
} spim_zarr_array;

spim_status spim_zarr_fetch(const spim_chunked *base, const int64_t *index, spim_piece *out,
                            spim_error *err);

#endif

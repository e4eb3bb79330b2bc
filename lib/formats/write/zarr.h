/* The groups and arrays of a Zarr that is being written, in the job's version. */
#ifndef SPIM_FORMATS_WRITE_ZARR_H
#define SPIM_FORMATS_WRITE_ZARR_H

#include "formats/common/store.h"
#include "formats/write/draft.h"
#include "formats/write/summary.h"

#define SPIM_ZARR_COMPRESSOR "zstd"
enum { SPIM_ZARR_EFFORT = 1 };

/* All of a source, as t, c, z, y, x. A file is a chunk, or in Zarr 3 a shard of chunks. */
typedef struct {
    spim_draft *draft;
    const char *path;
    const spim_source *source;
    bool is_sharded;
    int64_t chunk[3], per_file[3], file[3]; /* x, y, z: in voxels, in chunks, and in voxels */
    spim_tiling batches;                    /* in which a volume is best read */
    void *batch;                            /* room for one, once it is needed */
} spim_zarr_array;

/* zarr_metadata.c */

/* Takes the text of the attributes, which is NULL if memory ran out. */
spim_status spim_zarr_write_group(const spim_draft *draft, const char *path, char *attributes,
                                  spim_error *err);
spim_status spim_zarr_write_header(const spim_zarr_array *self, spim_error *err);

/* zarr.c. A parcel is a box of whole files, and its digest a checksum of those. */

spim_zarr_array spim_zarr_array_of(spim_draft *draft, const char *path, const spim_source *source);
void spim_zarr_array_clear(spim_zarr_array *self);
/* Adds its voxels to `summary`, which may be NULL. */
spim_status spim_zarr_write_parcel(spim_zarr_array *self, spim_region parcel, spim_summary *summary,
                                   uint64_t *digest, spim_progress progress, spim_error *err);
spim_status spim_zarr_read_digest(const spim_zarr_array *self, spim_region parcel, uint64_t *digest,
                                  spim_progress progress, spim_error *err);

/* zarr_parcels.c: all members of the team call it, and each writes its share of what is missing.
 * `summaries` is NULL, or gets one for each channel. */
spim_status spim_zarr_write_array(spim_draft *draft, const char *path, const spim_source *source,
                                  spim_summary *summaries, spim_progress progress, spim_error *err);

#endif

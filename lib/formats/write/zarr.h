/* The groups and arrays of a Zarr that is being written, in the job's version. */
#ifndef SPIM_FORMATS_WRITE_ZARR_H
#define SPIM_FORMATS_WRITE_ZARR_H

#include "formats/common/store.h"
#include "formats/write/writer.h"
#include "os/output_folder.h"

typedef struct {
    const spim_save_job *job;
    spim_output_folder folder;
} spim_zarr_output;

/* Takes the text of the attributes, which is NULL if memory ran out. */
spim_status spim_zarr_write_group(const spim_zarr_output *output, const char *path,
                                  char *attributes, spim_error *err);

/* Sees each chunk that is not all zeros, on any thread. `scratch` has room for three rows of
 * doubles. */
typedef struct {
    void (*see)(void *user, spim_region piece, spim_block voxels, void *scratch); /* may be NULL */
    void *user;
} spim_chunk_watcher;

/* All of a source, as t, c, z, y, x. Zarr 3 has its chunks in shards. */
spim_status spim_zarr_write_array(const spim_zarr_output *output, const char *path,
                                  const spim_source *source, spim_chunk_watcher watcher,
                                  spim_progress progress, spim_error *err);

#endif

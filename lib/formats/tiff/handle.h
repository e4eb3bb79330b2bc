/* A libtiff handle that does its input and output through lib/base and keeps its errors to
 * itself. It serves one thread at a time; any number may share a file. */
#ifndef SPIM_FORMATS_TIFF_HANDLE_H
#define SPIM_FORMATS_TIFF_HANDLE_H

#include <stdio.h>
#include <tiffio.h>

#include "os/file.h"

/* The most that libtiff may allocate at once, and so the largest compressed strip or tile. */
#define SPIM_TIFF_LARGEST_CHUNK ((int64_t)2 << 30)

typedef struct spim_tiff_handle {
    TIFF *tiff;
    const spim_file *file; /* when reading */
    FILE *stream;          /* when writing */
    uint64_t position;
    unsigned char head[256]; /* libtiff sees these before the file */
    uint64_t head_bytes;
    bool ran_past_end;
    char problem[256]; /* libtiff's first error since this was last emptied */

    /* For the reader's use. */
    struct spim_tiff_handle *next;
    void *chunk;
    size_t chunk_bytes;
} spim_tiff_handle;

/* It stands before the first directory. */
spim_status spim_tiff_open_reader(const spim_file *file, spim_tiff_handle **out, spim_error *err);

/* A compressed, little-endian plane whose own tags are unusable, and whose length is not known. */
typedef struct {
    uint64_t offset, width, height, bits, compression, predictor;
} spim_tiff_strip;

/* It stands on a made-up directory for that strip. */
spim_status spim_tiff_open_strip(const spim_file *file, const spim_tiff_strip *strip,
                                 spim_tiff_handle **out, spim_error *err);
/* NULL on failure. */
spim_tiff_handle *spim_tiff_open_writer(FILE *stream, bool big);
void spim_tiff_close(spim_tiff_handle *handle);

/* Reports that `part` of the file is cut off or damaged, with libtiff's reason. */
void spim_tiff_report(const spim_tiff_handle *handle, const char *part, spim_error *err);
#define spim_tiff_fail(handle, part, err) \
    (spim_tiff_report(handle, part, err), (spim_status)SPIM_ERR_FORMAT)

#endif

/* Reading files, from any number of threads. */
#ifndef SPIM_OS_FILE_H
#define SPIM_OS_FILE_H

#include "base/error.h"

typedef struct {
    char *path;
    uint64_t size;
    int descriptor;
} spim_file;

/* Refuses folders, pipes and empty files. */
spim_status spim_file_open(const char *path, spim_file **out, spim_error *err);
/* The same, but *out is NULL, with no error, if there is no such file. */
spim_status spim_file_open_if_present(const char *path, spim_file **out, spim_error *err);
void spim_file_close(spim_file *file);

/* Reads exactly `bytes`; a file that ends sooner is reported as truncated. */
spim_status spim_file_read(const spim_file *file, uint64_t offset, void *into, size_t bytes,
                           spim_error *err);

/* Rows that lie `pitch` apart in the file, into rows that lie `host_pitch` apart. */
spim_status spim_file_read_rows(const spim_file *file, spim_rows rows, void *into, spim_error *err);

typedef struct {
    char *data; /* for the holder to free */
    size_t size;
} spim_bytes;

/* These put a zero after the data, and take no memory for more than the file holds. */
spim_status spim_file_load_part(const spim_file *file, uint64_t offset, uint64_t bytes,
                                spim_bytes *out, spim_error *err);
/* All of a file, which may have `most` bytes. */
spim_status spim_file_load(const spim_file *file, uint64_t most, spim_bytes *out, spim_error *err);
spim_status spim_path_load(const char *path, uint64_t most, spim_bytes *out, spim_error *err);

#endif

/* Reading files, from any number of threads. */
#ifndef SPIM_BASE_FILE_H
#define SPIM_BASE_FILE_H

#include "base/error.h"

typedef struct {
    char *path;
    uint64_t size;
    int descriptor;
} spim_file;

/* Refuses folders, pipes and empty files. */
spim_status spim_file_open(const char *path, spim_file **out, spim_error *err);
void spim_file_close(spim_file *file);

/* Reads exactly `bytes`; a file that ends sooner is reported as truncated. */
spim_status spim_file_read(const spim_file *file, uint64_t offset, void *into, size_t bytes,
                           spim_error *err);

/* Rows that lie `pitch` apart in the file, into rows that lie `host_pitch` apart. */
spim_status spim_file_read_rows(const spim_file *file, spim_rows rows, void *into, spim_error *err);

#endif

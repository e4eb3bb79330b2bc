/* An array that lies in a file as it would in memory, perhaps within one gzip stream. */
#ifndef SPIM_FORMATS_PLAIN_H
#define SPIM_FORMATS_PLAIN_H

#include "formats/common/dims.h"
#include "formats/common/stored.h"

typedef struct {
    const char *path; /* of the file with the voxels */
    uint64_t offset;  /* of the voxels, or of the stream */
    bool is_gzip;
    uint64_t skipped; /* bytes at the start of the decoded stream */
    spim_stored_type type;
    spim_dims dims; /* with settled letters */
    bool first_is_fastest;
    /* For an array that is not dense: the bytes along each dimension, which fall. Its last is C,
     * along which each channel has its own offset instead. The file has its voxels up to `end`. */
    const int64_t *strides;
    const uint64_t *channel_offsets;
    uint64_t end;
    double slope, intercept; /* from stored numbers to values, which are then floats; 0 for none */
} spim_plain_array;

/* Adds shape and type to `info`. A file that ends early gives the whole part of its slowest axis.
 */
spim_status spim_plain_source(spim_source_info info, const spim_plain_array *array,
                              const spim_open_request *request, spim_source **out, spim_error *err);

/* The start of the request's file, decoded if it is gzip, and padded with zeros. */
spim_status spim_plain_read_head(const spim_open_request *request, char head[SPIM_PROBE_BYTES],
                                 bool *is_gzip, spim_error *err);
/* Up to `bytes` of it, and a zero. */
spim_status spim_plain_load_start(const spim_open_request *request, bool is_gzip, uint64_t bytes,
                                  spim_bytes *out, spim_error *err);

/* gzip.c: reading a gzip stream at any offset. Any thread may read. */
typedef struct spim_gzip spim_gzip;

/* Borrows the file and the input. `*bytes` is what the stream should hold, and then what it does.
 */
spim_status spim_gzip_open(const spim_file *file, uint64_t offset, spim_shared_input *input,
                           uint64_t *bytes, spim_gzip **out, spim_error *err);
spim_status spim_gzip_read(spim_gzip *gzip, uint64_t offset, char *into, size_t bytes,
                           spim_error *err);
void spim_gzip_close(spim_gzip *gzip);
/* Decodes what it can of a file's start and returns true, or copies one that is not gzip. */
bool spim_gzip_peek(const char head[SPIM_PROBE_BYTES], char plain[SPIM_PROBE_BYTES]);

#endif

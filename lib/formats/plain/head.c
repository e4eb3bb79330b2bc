/* The header of a file that may lie within gzip as a whole. */
#include <stdlib.h>

#include "formats/plain/plain.h"

spim_status spim_plain_read_head(const spim_open_request *request, char head[SPIM_PROBE_BYTES],
                                 bool *is_gzip, spim_error *err)
{
    char stored[SPIM_PROBE_BYTES] = {0};
    spim_file *file;
    SPIM_TRY(spim_file_open(request->path, &file, err));
    const spim_status status =
        spim_file_read(file, 0, stored, spim_size_min(sizeof stored - 1, file->size), err);
    spim_file_close(file);
    *is_gzip = spim_gzip_peek(stored, head);
    return status;
}

static spim_status load_decoded(spim_gzip *gzip, uint64_t bytes, spim_bytes *out, spim_error *err)
{
    char *data = calloc(1, bytes + 1);
    const spim_status status =
        data ? spim_gzip_read(gzip, 0, data, bytes, err) : spim_fail_memory(err, "a header");
    if (status)
        free(data);
    else
        *out = (spim_bytes){data, bytes};
    return status;
}

spim_status spim_plain_load_start(const spim_open_request *request, bool is_gzip, uint64_t bytes,
                                  spim_bytes *out, spim_error *err)
{
    spim_file *file;
    spim_gzip *gzip = NULL;
    SPIM_TRY(spim_file_open(request->path, &file, err));
    spim_status status =
        is_gzip ? spim_gzip_open(file, 0, request->input, &bytes, &gzip, err)
                : spim_file_load_part(file, 0, spim_size_min(bytes, file->size), out, err);
    if (!status && is_gzip) status = load_decoded(gzip, bytes, out, err);
    spim_gzip_close(gzip);
    spim_file_close(file);
    return status;
}

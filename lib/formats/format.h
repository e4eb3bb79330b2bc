/* A format that can be read is one file here and one row in table.c. */
#ifndef SPIM_FORMATS_FORMAT_H
#define SPIM_FORMATS_FORMAT_H

#include "base/log.h"
#include "source/source.h"

enum { SPIM_PROBE_BYTES = 16 };

typedef struct {
    const char *path;
    /* A format that has no such series or level may open its first; the caller then refuses. */
    int series, level;
    spim_logger *logger;
} spim_open_request;

typedef struct {
    const char *name;
    /* `head` is the start of the file, padded with zeros. */
    bool (*probe)(const unsigned char head[SPIM_PROBE_BYTES]);
    spim_status (*open)(const spim_open_request *request, spim_source **out, spim_error *err);
} spim_format_row;

extern const spim_format_row spim_format_tiff;

/* Another series or level of the file that `source` was opened from. What they share is not read
 * again, so this is the way to open hundreds of them. */
spim_status spim_source_open_beside(spim_context *ctx, const spim_source *source, int series,
                                    int level, spim_source **out, spim_error *err);

/* Whether a path names no file, as "demo:" does. */
bool spim_path_is_built_in(const char *path);

#endif

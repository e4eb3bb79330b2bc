/* Files that appear whole or not at all: written under a hidden name, then renamed. */
#ifndef SPIM_OS_OUTPUT_H
#define SPIM_OS_OUTPUT_H

#include "base/error.h"
#include "os/claim.h"

typedef struct {
    const char *path; /* as the user gave it; borrowed */
    FILE *stream;
    char *target; /* NULL for a pipe or device, which is written in place */
    spim_claim hidden;
} spim_output;

/* Tells before any work whether `path` can be written, and sweeps away what killed runs have left
 * beside it. */
spim_status spim_output_check(const char *path, spim_error *err);
/* The bytes of the regular file that an output of this name would replace; 0 if there is none. */
spim_status spim_output_replaces(const char *path, uint64_t *bytes, spim_error *err);

/* Makes the folders that lead to `path`. */
spim_status spim_output_make_folder(const char *path, spim_error *err);

/* The output needs spim_output_close whether or not this succeeds. */
spim_status spim_output_open(spim_output *output, const char *path, spim_error *err);
/* For one of the many files of a job (claim.h). */
spim_status spim_output_open_in_job(spim_output *output, const char *path, const char *job,
                                    spim_error *err);
spim_status spim_output_text(spim_output *output, const char *text, spim_error *err);
/* Gives the file its size, unless its disk has no room for that. What is never written reads as
 * zeros. */
spim_status spim_output_resize(const spim_output *output, uint64_t bytes, spim_error *err);
/* Writes rows at their places in the file, past the stream and from any number of threads. */
spim_status spim_output_rows(const spim_output *output, spim_rows rows, const void *from,
                             spim_error *err);
/* Flushes and closes the stream, and reports any write that failed. */
spim_status spim_output_finish(spim_output *output, spim_error *err);
/* Gives a finished output its name. */
spim_status spim_output_publish(spim_output *output, spim_error *err);
/* Removes an output that was not published. Accepts a zeroed one. */
void spim_output_close(spim_output *output);
/* All three for a lone output, which is published only if `status` is that of success. */
spim_status spim_output_conclude(spim_output *output, spim_status status, spim_error *err);

/* The error for a write that has just failed, from errno. */
spim_status spim_output_failure(const spim_output *output, spim_error *err);

#endif

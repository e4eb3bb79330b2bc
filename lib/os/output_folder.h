/* Folders that appear whole or not at all: filled under a hidden name, then renamed. */
#ifndef SPIM_OS_OUTPUT_FOLDER_H
#define SPIM_OS_OUTPUT_FOLDER_H

#include "base/error.h"
#include "os/claim.h"

typedef struct {
    const char *path; /* as the user gave it; borrowed */
    char *target, *hidden, *temporary;
    spim_claim claim;
} spim_output_folder;

/* It is to replace any folder of that name. The output needs spim_output_folder_close whether or
 * not this succeeds. */
spim_status spim_output_folder_open(spim_output_folder *output, const char *path, spim_error *err);
/* Writes a part of a file, and makes the file and the folders that lead to it. Any number of
 * threads may do so. */
spim_status spim_output_folder_write(const spim_output_folder *output, const char *name,
                                     uint64_t offset, const void *data, size_t bytes,
                                     spim_error *err);
spim_status spim_output_folder_publish(spim_output_folder *output, spim_error *err);
/* Removes what was not published, or else what it replaced. */
void spim_output_folder_close(spim_output_folder *output);

#endif

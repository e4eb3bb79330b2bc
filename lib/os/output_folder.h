/* Folders that appear whole or not at all: filled under a hidden name, then renamed. */
#ifndef SPIM_OS_OUTPUT_FOLDER_H
#define SPIM_OS_OUTPUT_FOLDER_H

#include "base/error.h"
#include "os/change.h"
#include "os/claim.h"

typedef struct {
    const char *path; /* as the user gave it; borrowed */
    char *target, *hidden, *temporary;
    spim_claim claim;  /* zeroed for a process that has joined */
    bool is_inherited; /* from an earlier run */
} spim_output_folder;

/* It is to replace any folder of that name. If it `resumes`, it starts with all that an earlier run
 * has left, if that has receipts. The output needs spim_output_folder_close whether or not this, or
 * the next, succeeds. */
spim_status spim_output_folder_open(spim_output_folder *output, const char *path, bool resumes,
                                    spim_error *err);
/* For helping the process that has opened it. `name` is that of its `hidden`. */
spim_status spim_output_folder_join(spim_output_folder *output, const char *path, const char *name,
                                    spim_error *err);
/* Throws away all that it holds. */
spim_status spim_output_folder_empty(const spim_output_folder *output, spim_error *err);
/* Writes a part of a file, and makes the file and the folders that lead to it. Any number of
 * threads may do so. */
spim_status spim_output_folder_write(const spim_output_folder *output, const char *name,
                                     uint64_t offset, const void *data, size_t bytes,
                                     spim_error *err);
/* A file that is not there is no error. */
spim_status spim_output_folder_erase(const spim_output_folder *output, const char *name,
                                     spim_error *err);

/* Notes are small files for a later run, which are not published. Receipts are those in the folder
 * SPIM_CLAIM_RECEIPTS. */
spim_status spim_output_folder_note(const spim_output_folder *output, const char *name,
                                    const void *data, size_t bytes, spim_error *err);
/* False if none of that size is there, or if it is not younger than `change`, which may be NULL. */
bool spim_output_folder_recall(const spim_output_folder *output, const char *name,
                               const spim_change *change, void *data, size_t bytes);

spim_status spim_output_folder_publish(spim_output_folder *output, spim_error *err);
/* Removes what was not published, or else what it replaced. */
void spim_output_folder_close(spim_output_folder *output);

#endif

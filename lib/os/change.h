/* When files last changed, by the clock of their file system. */
#ifndef SPIM_OS_CHANGE_H
#define SPIM_OS_CHANGE_H

#include "base/log.h"
#include "base/text.h"

/* Starts zeroed. */
typedef struct {
    int64_t time_ns;
    spim_phrase path;
} spim_change;

/* These make `latest` the later of itself and the path's last change. Being moved into place is a
 * change too. The first passes over a folder and the second takes in all that it holds.
 * Both need an error scope (error_scope.h). */
void spim_change_of_file(spim_change *latest, const char *path);
spim_status spim_change_of_tree(spim_change *latest, const char *path, spim_progress progress,
                                spim_error *err);

/* Adds to a hash a file's or folder's name, size and last change, without what a folder holds. It
 * needs an error scope. */
uint64_t spim_change_hash(uint64_t hash, const char *path);

bool spim_is_written_after(const char *path, const spim_change *change);

#endif

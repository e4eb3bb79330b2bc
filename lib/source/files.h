/* The files that a source reads. */
#ifndef SPIM_SOURCE_FILES_H
#define SPIM_SOURCE_FILES_H

#include "os/change.h"
#include "source/source.h"

/* Refuses an output that would replace or change something that the source reads. */
spim_status spim_source_guard(const spim_source *source, const char *path, spim_error *err);

/* Takes all of them into `latest`. */
spim_status spim_source_last_change(const spim_source *source, spim_change *latest,
                                    spim_progress progress, spim_error *err);

#endif

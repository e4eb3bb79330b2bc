/* A file without a name, for what memory should not hold. Nothing of it outlasts the process. */
#ifndef SPIM_OS_SPOOL_H
#define SPIM_OS_SPOOL_H

#include "os/file.h"

/* `folder` is NULL for that of temporary files. It is read and closed as any other file. */
spim_status spim_spool_create(const char *folder, spim_file **out, spim_error *err);
spim_status spim_spool_append(spim_file *spool, const void *data, size_t bytes, spim_error *err);

#endif

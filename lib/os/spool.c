#include "os/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "os/path.h"
#include "os/system.h"

spim_status spim_spool_create(const char *folder, spim_file **out, spim_error *err)
{
    *out = NULL;
    if (!folder) folder = spim_os_variable("TMPDIR");
    spim_file *spool = calloc(1, sizeof *spool);
    if (!spool) return spim_fail_memory(err, "a file");
    spool->path = spim_path_join(folder ? folder : "/tmp", ".spimray-spool-XXXXXX");
    spool->descriptor = spool->path ? mkostemp(spool->path, O_CLOEXEC) : -1;
    if (spool->descriptor >= 0) {
        unlink(spool->path);
        *out = spool;
        return SPIM_OK;
    }
    const spim_status status =
        spool->path ? spim_fail_system(err, "write", spool->path) : spim_fail_memory(err, "a path");
    spim_file_close(spool);
    return status;
}

spim_status spim_spool_append(spim_file *spool, const void *data, size_t bytes, spim_error *err)
{
    for (size_t done = 0; done < bytes;) {
        const ssize_t written = write(spool->descriptor, (const char *)data + done, bytes - done);
        if (written < 0 && errno == EINTR) continue;
        if (written <= 0) return spim_fail_system(err, "write", spool->path);
        done += (size_t)written;
    }
    spool->size += bytes;
    return SPIM_OK;
}

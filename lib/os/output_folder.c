#include "os/output_folder.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error_scope.h"
#include "os/output.h"
#include "os/path.h"

static spim_status failure(const spim_output_folder *output, spim_error *err)
{
    return spim_output_failure(&(spim_output){output->path}, err);
}

static spim_status find_target(spim_output_folder *output, spim_error *err)
{
    const char *path = output->path;
    const bool exists = spim_path_exists(path);
    if (exists && !spim_path_is_folder(path))
        return spim_fail(err, SPIM_ERR_IO, "cannot write '%s': a file has that name", path);
    if (exists && access(path, W_OK)) return failure(output, err);
    output->target = exists ? realpath(path, NULL) : spim_path_trimmed(path);
    return output->target ? SPIM_OK : failure(output, err);
}

/* The output is made within a hidden folder, which later takes what the output replaces. */
spim_status spim_output_folder_open(spim_output_folder *output, const char *path, spim_error *err)
{
    *output = (spim_output_folder){path};
    SPIM_TRY(SPIM_IN_ERROR_SCOPE(find_target(output, err), err));
    const char *job = spim_path_name(output->target);
    spim_claims_sweep(output->target, job);
    FILE *stream = spim_claim_take(&output->claim, output->target, job);
    if (!stream || fclose(stream)) return failure(output, err);
    output->hidden = spim_claim_folder(&output->claim);
    output->temporary = output->hidden ? spim_path_join(output->hidden, "new") : NULL;
    if (!output->temporary) return spim_fail_memory(err, "a path");
    return mkdir(output->hidden, 0777) || mkdir(output->temporary, 0777) ? failure(output, err)
                                                                         : SPIM_OK;
}

/* Those that lead to `path`, past its first `known` bytes. */
static bool make_folders(char *path, size_t known)
{
    for (char *end = path + known; (end = strchr(end + 1, '/')); *end = '/') {
        *end = '\0';
        if (mkdir(path, 0777) && errno != EEXIST) return false;
    }
    return true;
}

/* It keeps what other threads have written. */
static FILE *open_or_make(const char *path)
{
    FILE *file = fopen(path, "wbxe");
    return file || errno != EEXIST ? file : fopen(path, "r+be");
}

spim_status spim_output_folder_write(const spim_output_folder *output, const char *name,
                                     uint64_t offset, const void *data, size_t bytes,
                                     spim_error *err)
{
    char *path = spim_path_join(output->temporary, name);
    if (!path) return spim_fail_memory(err, "a path");
    FILE *file = open_or_make(path);
    if (!file && errno == ENOENT && make_folders(path, strlen(output->temporary)))
        file = open_or_make(path);
    bool written = file && (!offset || !fseeko(file, (off_t)offset, SEEK_SET)) &&
                   fwrite(data, 1, bytes, file) == bytes;
    written &= file && fclose(file) == 0;
    spim_status status = written ? SPIM_OK : failure(output, err);
    free(path);
    return status;
}

spim_status spim_output_folder_publish(spim_output_folder *output, spim_error *err)
{
    char *old = spim_path_join(output->hidden, "old");
    if (!old) return spim_fail_memory(err, "a path");
    spim_status status = SPIM_OK;
    const bool moved = rename(output->target, old) == 0;
    if ((!moved && errno != ENOENT) || rename(output->temporary, output->target))
        status = failure(output, err);
    if (status && moved && rename(old, output->target))
        spim_claim_keep(&output->claim); /* it holds the only copy */
    free(old);
    return status;
}

void spim_output_folder_close(spim_output_folder *output)
{
    spim_claim_drop(&output->claim);
    free(output->temporary);
    free(output->hidden);
    free(output->target);
    *output = (spim_output_folder){0};
}

#include "os/output_folder.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error_scope.h"
#include "os/file.h"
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

static spim_status name_folders(spim_output_folder *output, char *hidden, spim_error *err)
{
    output->hidden = hidden;
    output->temporary = hidden ? spim_path_join(hidden, "new") : NULL;
    return output->temporary ? SPIM_OK : spim_fail_memory(err, "a path");
}

static spim_status make_own_folders(const spim_output_folder *output, spim_error *err)
{
    const bool failed = (mkdir(output->hidden, 0777) && errno != EEXIST) ||
                        (mkdir(output->temporary, 0777) && errno != EEXIST);
    return failed ? failure(output, err) : SPIM_OK;
}

/* The output is made within a hidden folder, which later takes what the output replaces. */
spim_status spim_output_folder_open(spim_output_folder *output, const char *path, bool resumes,
                                    spim_error *err)
{
    *output = (spim_output_folder){path};
    SPIM_TRY(SPIM_IN_ERROR_SCOPE(find_target(output, err), err));
    const char *job = spim_path_name(output->target);
    if (!resumes) spim_claims_sweep(output->target, job); /* first, in case the disk is full */
    FILE *stream = spim_claim_take(&output->claim, output->target, job);
    if (!stream || fclose(stream)) return failure(output, err);
    SPIM_TRY(name_folders(output, spim_claim_folder(&output->claim), err));
    output->is_inherited = resumes && spim_claim_inherit(&output->claim, job);
    if (resumes && !output->is_inherited && errno == EBUSY)
        return spim_fail(err, SPIM_ERR_IO, "cannot resume '%s': another run is still writing it",
                         path);
    if (resumes) spim_claims_sweep(output->target, job);
    return make_own_folders(output, err);
}

spim_status spim_output_folder_join(spim_output_folder *output, const char *path, const char *name,
                                    spim_error *err)
{
    *output = (spim_output_folder){path};
    SPIM_TRY(SPIM_IN_ERROR_SCOPE(find_target(output, err), err));
    SPIM_TRY(name_folders(output, spim_path_beside(output->target, name), err));
    if (!access(output->temporary, W_OK)) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_IO,
                     "cannot write '%s': its folder is not the one that rank 0 sees; choose one "
                     "that all machines share",
                     path);
}

spim_status spim_output_folder_empty(const spim_output_folder *output, spim_error *err)
{
    spim_path_remove_tree(output->hidden);
    return mkdir(output->hidden, 0777) ? failure(output, err) : make_own_folders(output, err);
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

/* Takes the path, which is NULL if memory ran out, and whose first `known` bytes must be there. */
static spim_status write_part(const spim_output_folder *output, char *path, size_t known,
                              uint64_t offset, const void *data, size_t bytes, spim_error *err)
{
    if (!path) return spim_fail_memory(err, "a path");
    FILE *file = open_or_make(path);
    if (!file && errno == ENOENT && make_folders(path, known)) file = open_or_make(path);
    bool written = file && (!offset || !fseeko(file, (off_t)offset, SEEK_SET)) &&
                   fwrite(data, 1, bytes, file) == bytes;
    written &= file && fclose(file) == 0;
    spim_status status = written ? SPIM_OK : failure(output, err);
    free(path);
    return status;
}

spim_status spim_output_folder_write(const spim_output_folder *output, const char *name,
                                     uint64_t offset, const void *data, size_t bytes,
                                     spim_error *err)
{
    return write_part(output, spim_path_join(output->temporary, name), strlen(output->temporary),
                      offset, data, bytes, err);
}

spim_status spim_output_folder_erase(const spim_output_folder *output, const char *name,
                                     spim_error *err)
{
    char *path = spim_path_join(output->temporary, name);
    if (!path) return spim_fail_memory(err, "a path");
    const spim_status status = unlink(path) && errno != ENOENT ? failure(output, err) : SPIM_OK;
    free(path);
    return status;
}

spim_status spim_output_folder_note(const spim_output_folder *output, const char *name,
                                    const void *data, size_t bytes, spim_error *err)
{
    return write_part(output, spim_path_join(output->hidden, name), strlen(output->hidden), 0, data,
                      bytes, err);
}

bool spim_output_folder_recall(const spim_output_folder *output, const char *name,
                               const spim_change *change, void *data, size_t bytes)
{
    char *path = spim_path_join(output->hidden, name);
    spim_file *file = NULL;
    const bool is_found = path && (!change || spim_is_written_after(path, change)) &&
                          !spim_file_open(path, &file, NULL) && file->size == bytes &&
                          !spim_file_read(file, 0, data, bytes, NULL);
    spim_file_close(file);
    free(path);
    return is_found;
}

spim_status spim_output_folder_publish(spim_output_folder *output, spim_error *err)
{
    char *old = spim_path_join(output->hidden, "old");
    if (!old) return spim_fail_memory(err, "a path");
    spim_path_remove_tree(old); /* of a run that was killed here */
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

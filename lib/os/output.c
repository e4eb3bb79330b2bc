#include "os/output.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/text.h"
#include "os/path.h"

spim_status spim_output_failure(const spim_output *output, spim_error *err)
{
    if (errno != ENOENT) return spim_fail_system(err, "write", output->path);
    return spim_fail(err, SPIM_ERR_IO, "cannot write '%s': its folder does not exist",
                     output->path);
}

/* Describes what has the output's name; its mode is 0 if nothing does. /dev/stdout and its kin
 * count as pipes: the file behind them is the shell's, and not ours to replace. */
static spim_status find_old(const spim_output *output, struct stat *old, spim_error *err)
{
    const char *path = output->path;
    *old = (struct stat){.st_mode = S_IFIFO};
    if (!*path) return spim_fail(err, SPIM_ERR_ARGUMENT, "an output's name is empty");
    if (spim_starts_with(path, "/dev/std") || spim_starts_with(path, "/dev/fd/") ||
        spim_starts_with(path, "/proc/self/fd/"))
        return SPIM_OK;
    if (stat(path, old)) old->st_mode = 0;
    if (!old->st_mode && errno != ENOENT) return spim_output_failure(output, err);
    if (S_ISDIR(old->st_mode))
        return spim_fail(err, SPIM_ERR_IO, "cannot write '%s': it is a folder", path);
    return SPIM_OK;
}

spim_status spim_output_replaces(const char *path, uint64_t *bytes, spim_error *err)
{
    struct stat old;
    SPIM_TRY(find_old(&(spim_output){path}, &old, err));
    *bytes = S_ISREG(old.st_mode) ? (uint64_t)old.st_size : 0;
    return SPIM_OK;
}

static bool is_pipe_or_device(mode_t mode)
{
    return mode && !S_ISREG(mode);
}

spim_status spim_output_open_in_job(spim_output *output, const char *path, const char *job,
                                    spim_error *err)
{
    *output = (spim_output){.path = path};
    struct stat old;
    SPIM_TRY(find_old(output, &old, err));
    if (is_pipe_or_device(old.st_mode)) {
        output->stream = fopen(path, "abe");
        return output->stream ? SPIM_OK : spim_output_failure(output, err);
    }
    if (old.st_mode && access(path, W_OK)) return spim_output_failure(output, err);

    /* A link stays a link: the file that it points to is replaced. */
    output->target = old.st_mode ? realpath(path, NULL) : spim_text_copy(path);
    if (output->target) output->stream = spim_claim_take(&output->hidden, output->target, job);
    if (!output->stream) return spim_output_failure(output, err);
    if (old.st_mode) fchmod(fileno(output->stream), old.st_mode & 0777);
    return SPIM_OK;
}

spim_status spim_output_open(spim_output *output, const char *path, spim_error *err)
{
    return spim_output_open_in_job(output, path, spim_path_name(path), err);
}

spim_status spim_output_make_folder(const char *path, spim_error *err)
{
    char *copy = spim_text_copy(path);
    if (!copy) return spim_fail_memory(err, "a path");
    spim_status status = SPIM_OK;
    for (char *end = strchr(copy, '/'); end && !status; end = strchr(end + 1, '/')) {
        *end = '\0';
        if (*copy && !spim_path_is_folder(copy) && mkdir(copy, 0777) && errno != EEXIST)
            status = spim_fail_system(err, "make the folder", copy);
        *end = '/';
    }
    free(copy);
    return status;
}

spim_status spim_output_check(const char *path, spim_error *err)
{
    spim_output trial = {path};
    struct stat old;
    SPIM_TRY(find_old(&trial, &old, err));
    if (is_pipe_or_device(old.st_mode)) return SPIM_OK; /* closing a pipe would end its reader */
    spim_claims_sweep(path, spim_path_name(path));
    spim_status status = spim_output_open(&trial, path, err);
    spim_output_close(&trial);
    return status;
}

spim_status spim_output_text(spim_output *output, const char *text, spim_error *err)
{
    return fputs(text, output->stream) < 0 ? spim_output_failure(output, err) : SPIM_OK;
}

spim_status spim_output_resize(const spim_output *output, uint64_t bytes, spim_error *err)
{
    struct statvfs disk;
    if (!fstatvfs(fileno(output->stream), &disk) && disk.f_blocks &&
        bytes / disk.f_frsize > disk.f_bavail)
        return spim_fail(err, SPIM_ERR_IO,
                         "cannot write '%s': it takes %s, and its disk has %s free; choose another "
                         "disk, or an .ome.zarr, which is compressed",
                         output->path, spim_bytes_phrase(bytes).text,
                         spim_bytes_phrase(disk.f_bavail * disk.f_frsize).text);
    return ftruncate(fileno(output->stream), (off_t)bytes) ? spim_output_failure(output, err)
                                                           : SPIM_OK;
}

spim_status spim_output_rows(const spim_output *output, spim_rows rows, const void *from,
                             spim_error *err)
{
    if (rows.pitch == rows.length && rows.host_pitch == rows.length)
        rows = (spim_rows){.offset = rows.offset, .length = rows.length * rows.count, .count = 1};
    for (size_t row = 0; row < rows.count; row++)
        for (size_t done = 0; done < rows.length;) {
            ssize_t written =
                pwrite(fileno(output->stream), (const char *)from + row * rows.host_pitch + done,
                       rows.length - done, (off_t)(rows.offset + row * rows.pitch + done));
            if (written < 0 && errno == EINTR) continue;
            if (written <= 0) return spim_output_failure(output, err);
            done += (size_t)written;
        }
    return SPIM_OK;
}

spim_status spim_output_finish(spim_output *output, spim_error *err)
{
    bool failed = ferror(output->stream);
    failed |= fclose(output->stream) != 0;
    output->stream = NULL;
    return failed ? spim_output_failure(output, err) : SPIM_OK;
}

spim_status spim_output_publish(spim_output *output, spim_error *err)
{
    if (output->hidden.path && rename(output->hidden.path, output->target))
        return spim_output_failure(output, err);
    spim_claim_drop(&output->hidden);
    return SPIM_OK;
}

void spim_output_close(spim_output *output)
{
    if (output->stream) (void)fclose(output->stream);
    spim_claim_drop(&output->hidden);
    free(output->target);
    *output = (spim_output){0};
}

spim_status spim_output_conclude(spim_output *output, spim_status status, spim_error *err)
{
    if (!status) status = spim_output_finish(output, err);
    if (!status) status = spim_output_publish(output, err);
    spim_output_close(output);
    return status;
}

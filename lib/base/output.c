#include "base/output.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "base/text.h"

enum { NAME_ATTEMPTS = 1000 };

spim_status spim_output_failure(const spim_output *output, spim_error *err)
{
    if (errno != ENOENT) return spim_fail_system(err, "write", output->path);
    return spim_fail(err, SPIM_ERR_IO, "cannot write '%s': its folder does not exist",
                     output->path);
}

/* The mode of what has the output's name, or 0 if nothing does. /dev/stdout and its kin count as
 * pipes: the file behind them is the shell's, and not ours to replace. */
static spim_status find_old(const spim_output *output, mode_t *mode, spim_error *err)
{
    const char *path = output->path;
    if (!*path) return spim_fail(err, SPIM_ERR_ARGUMENT, "an output's name is empty");
    *mode = S_IFIFO;
    if (spim_starts_with(path, "/dev/std") || spim_starts_with(path, "/dev/fd/") ||
        spim_starts_with(path, "/proc/self/fd/"))
        return SPIM_OK;
    struct stat about;
    *mode = stat(path, &about) ? 0 : about.st_mode;
    if (!*mode && errno != ENOENT) return spim_output_failure(output, err);
    if (S_ISDIR(*mode))
        return spim_fail(err, SPIM_ERR_IO, "cannot write '%s': it is a folder", path);
    return SPIM_OK;
}

static bool is_pipe_or_device(mode_t mode)
{
    return mode && !S_ISREG(mode);
}

static spim_status open_temporary(spim_output *output, bool again, spim_error *err)
{
    int folder_length = (int)(spim_path_name(output->target) - output->target);
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        spim_builder builder = {0};
        spim_builder_add(&builder, "%.*s.spimray-", folder_length, output->target);
        if (again)
            spim_builder_add(&builder, "%s.part", spim_path_name(output->target));
        else
            spim_builder_add(&builder, "%ld-%d.part", (long)getpid(), attempt);
        char *name = spim_builder_finish(&builder);
        if (!name) return spim_fail_memory(err, "a path");
        if (again) unlink(name);
        output->stream = fopen(name, "w+bxe");
        if (output->stream) {
            output->temporary = name;
            return SPIM_OK;
        }
        free(name);
        if (errno != EEXIST) break;
    }
    return spim_output_failure(output, err);
}

static spim_status open_output(spim_output *output, const char *path, bool again, spim_error *err)
{
    *output = (spim_output){.path = path};
    mode_t old;
    SPIM_TRY(find_old(output, &old, err));
    if (is_pipe_or_device(old)) {
        output->stream = fopen(path, "abe");
        return output->stream ? SPIM_OK : spim_output_failure(output, err);
    }
    if (old && access(path, W_OK)) return spim_output_failure(output, err);

    /* A link stays a link: the file that it points to is replaced. */
    output->target = old ? realpath(path, NULL) : spim_text_copy(path);
    if (!output->target) return spim_output_failure(output, err);
    SPIM_TRY(open_temporary(output, again, err));
    if (old) fchmod(fileno(output->stream), old & 0777);
    return SPIM_OK;
}

spim_status spim_output_open(spim_output *output, const char *path, spim_error *err)
{
    return open_output(output, path, false, err);
}

spim_status spim_output_open_again(spim_output *output, const char *path, spim_error *err)
{
    return open_output(output, path, true, err);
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
    mode_t old;
    SPIM_TRY(find_old(&trial, &old, err));
    if (is_pipe_or_device(old)) return SPIM_OK; /* closing a pipe would end its reader */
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
    if (output->temporary && rename(output->temporary, output->target))
        return spim_output_failure(output, err);
    free(output->temporary);
    output->temporary = NULL;
    return SPIM_OK;
}

void spim_output_close(spim_output *output)
{
    if (output->stream) (void)fclose(output->stream);
    if (output->temporary) unlink(output->temporary);
    free(output->temporary);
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

#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/text.h"

static spim_status measure(spim_file *file, spim_error *err)
{
    struct stat about;
    if (file->descriptor < 0 || fstat(file->descriptor, &about))
        return spim_fail_system(err, "open", file->path);
    if (!S_ISREG(about.st_mode))
        return spim_fail(err, SPIM_ERR_IO, "'%s' is a %s; give a file", file->path,
                         S_ISDIR(about.st_mode) ? "folder" : "pipe or device");
    if (about.st_size == 0)
        return spim_fail(err, SPIM_ERR_FORMAT, "'%s' is empty (0 bytes)", file->path);
    file->size = (uint64_t)about.st_size;
    return SPIM_OK;
}

spim_status spim_file_open(const char *path, spim_file **out, spim_error *err)
{
    *out = NULL;
    spim_file *file = calloc(1, sizeof *file);
    if (!file) return spim_fail_memory(err, "a file");
    file->path = spim_text_copy(path);
    /* Without O_NONBLOCK, opening a pipe would wait for a writer. */
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    spim_status status = file->path ? measure(file, err) : spim_fail_memory(err, "a path");
    if (status)
        spim_file_close(file);
    else
        *out = file;
    return status;
}

spim_status spim_file_open_if_present(const char *path, spim_file **out, spim_error *err)
{
    *out = NULL;
    struct stat about;
    if (stat(path, &about) == 0)
        return S_ISDIR(about.st_mode) ? SPIM_OK : spim_file_open(path, out, err);
    return errno == ENOENT || errno == ENOTDIR ? SPIM_OK : spim_fail_system(err, "open", path);
}

static spim_status fail_truncated(const spim_file *file, uint64_t end, spim_error *err)
{
    return spim_fail(err, SPIM_ERR_FORMAT, "'%s' is truncated: it ends before byte %" PRIu64,
                     file->path, end);
}

void spim_file_close(spim_file *file)
{
    if (!file) return;
    if (file->descriptor >= 0) close(file->descriptor);
    free(file->path);
    free(file);
}

spim_status spim_file_read(const spim_file *file, uint64_t offset, void *into, size_t bytes,
                           spim_error *err)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t got =
            pread(file->descriptor, (char *)into + done, bytes - done, (off_t)(offset + done));
        if (got < 0 && errno == EINTR) continue;
        if (got < 0) return spim_fail_system(err, "read", file->path);
        if (got == 0) return fail_truncated(file, offset + bytes, err);
        done += (size_t)got;
    }
    return SPIM_OK;
}

/* Reads rows that lie close together with one system call, which costs more than to read across a
 * page between two of them. Counts those that it got whole, which may be none. */
static size_t read_close_rows(const spim_file *file, spim_rows rows, size_t first, void *into)
{
    char unwanted[4096];
    struct iovec pieces[512];
    if (rows.pitch < rows.length || rows.pitch - rows.length > sizeof unwanted) return 0;
    const size_t gap = rows.pitch - rows.length;
    int count = 0;
    for (size_t row = first; row < rows.count && count + 2 <= SPIM_COUNT(pieces); row++) {
        if (count && gap) pieces[count++] = (struct iovec){unwanted, gap};
        pieces[count++] = (struct iovec){(char *)into + row * rows.host_pitch, rows.length};
    }
    const ssize_t got =
        preadv(file->descriptor, pieces, count, (off_t)(rows.offset + first * rows.pitch));
    return got > 0 ? ((size_t)got + gap) / rows.pitch : 0;
}

spim_status spim_file_read_rows(const spim_file *file, spim_rows rows, void *into, spim_error *err)
{
    if (rows.pitch == rows.length && rows.host_pitch == rows.length)
        return spim_file_read(file, rows.offset, into, rows.count * rows.length, err);
    for (size_t row = 0; row < rows.count;) {
        const uint64_t offset = rows.offset + row * rows.pitch;
        const size_t whole_rows = read_close_rows(file, rows, row, into);
        if (!whole_rows)
            SPIM_TRY(spim_file_read(file, offset, (char *)into + row * rows.host_pitch, rows.length,
                                    err));
        row += whole_rows ? whole_rows : 1;
    }
    return SPIM_OK;
}

spim_status spim_file_load_part(const spim_file *file, uint64_t offset, uint64_t bytes,
                                spim_bytes *out, spim_error *err)
{
    *out = (spim_bytes){0};
    if (spim_size_add(offset, bytes) > file->size)
        return fail_truncated(file, spim_size_add(offset, bytes), err);
    char *data = malloc(bytes + 1);
    if (!data) return spim_fail_memory(err, file->path);
    data[bytes] = '\0';
    spim_status status = spim_file_read(file, offset, data, bytes, err);
    if (status)
        free(data);
    else
        *out = (spim_bytes){data, bytes};
    return status;
}

spim_status spim_file_load(const spim_file *file, uint64_t most, spim_bytes *out, spim_error *err)
{
    *out = (spim_bytes){0};
    if (file->size > most)
        return spim_fail(err, SPIM_ERR_FORMAT, "'%s' is larger than the %s that it may have",
                         file->path, spim_bytes_phrase(most).text);
    return spim_file_load_part(file, 0, file->size, out, err);
}

spim_status spim_path_load(const char *path, uint64_t most, spim_bytes *out, spim_error *err)
{
    *out = (spim_bytes){0};
    spim_file *file;
    SPIM_TRY(spim_file_open(path, &file, err));
    spim_status status = spim_file_load(file, most, out, err);
    spim_file_close(file);
    return status;
}

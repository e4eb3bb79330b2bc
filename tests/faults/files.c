/* Stand-ins for the calls that read or write files. Those that only remove files never fail. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "trial.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): they take types and parameter lists */
#define STAND_IN(kind, failure, type, name, parameters, arguments)        \
    type name parameters                                                  \
    {                                                                     \
        return trial_fault(kind, #name) ? failure : REAL(name) arguments; \
    }
#define READS(...) STAND_IN(CALL_READ, -1, __VA_ARGS__)
#define WRITES(...) STAND_IN(CALL_WRITE, -1, __VA_ARGS__)
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
READS(int, stat64, (const char *path, struct stat64 *about), (path, about))
READS(int, lstat64, (const char *path, struct stat64 *about), (path, about))
READS(int, fstat64, (int file, struct stat64 *about), (file, about))
READS(int, access, (const char *path, int mode), (path, mode))
READS(ssize_t, pread64, (int file, void *to, size_t bytes, off_t at), (file, to, bytes, at))
READS(ssize_t, preadv64, (int file, const struct iovec *to, int count, off_t at),
      (file, to, count, at))
STAND_IN(CALL_READ, NULL, char *, realpath, (const char *path, char *real), (path, real))
STAND_IN(CALL_READ, NULL, DIR *, opendir, (const char *path), (path))
STAND_IN(CALL_READ, NULL, struct dirent64 *, readdir64, (DIR *folder), (folder))

WRITES(ssize_t, pwrite64, (int file, const void *from, size_t bytes, off_t at),
       (file, from, bytes, at))
WRITES(ssize_t, send, (int file, const void *from, size_t bytes, int how), (file, from, bytes, how))
WRITES(int, ftruncate64, (int file, off_t bytes), (file, bytes))
WRITES(int, fchmod, (int file, mode_t mode), (file, mode))
WRITES(int, mkdir, (const char *path, mode_t mode), (path, mode))
WRITES(int, rename, (const char *from, const char *to), (from, to))
WRITES(int, socketpair, (int domain, int type, int protocol, int ends[2]),
       (domain, type, protocol, ends))
STAND_IN(CALL_WRITE, NULL, char *, mkdtemp, (char *pattern), (pattern))
STAND_IN(CALL_WRITE, NULL, FILE *, tmpfile64, (void), ())
/* clang-format on */

/* HDF5 calls it by its short name. */
ssize_t short_pread(int file, void *to, size_t bytes, off_t at) __asm__("pread");
ssize_t short_pread(int file, void *to, size_t bytes, off_t at)
{
    return pread64(file, to, bytes, at);
}

int open64(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    call_kind kind = (flags & O_ACCMODE) == O_RDONLY ? CALL_READ : CALL_WRITE;
    return trial_fault(kind, __func__) ? -1 : REAL(open64)(path, flags, mode);
}

int nftw64(const char *path, int (*visit)(const char *, const struct stat64 *, int, struct FTW *),
           int descriptors, int flags)
{
    return SPARED(nftw64, path, visit, descriptors, flags);
}

/* A stream's system calls are beyond a stand-in's reach, so it is wrapped in a second stream, whose
 * calls are these. Its buffer, error flag and errno then behave as they would on a bad disk. */

static ssize_t read_stream(void *stream, char *to, size_t bytes)
{
    return trial_fault(CALL_READ, "read") ? -1 : read(fileno(stream), to, bytes);
}

static ssize_t write_stream(void *stream, const char *from, size_t bytes)
{
    ssize_t written = trial_fault(CALL_WRITE, "write") ? 0 : write(fileno(stream), from, bytes);
    return written < 0 ? 0 : written;
}

static int seek_stream(void *stream, off_t *offset, int whence)
{
    *offset = lseek(fileno(stream), *offset, whence);
    return *offset < 0 ? -1 : 0;
}

/* A network's file system may report a full disk only now. */
static int close_stream(void *stream)
{
    bool is_written = (fcntl(fileno(stream), F_GETFL) & O_ACCMODE) != O_RDONLY;
    return fclose(stream) || (is_written && trial_fault(CALL_WRITE, "close")) ? -1 : 0;
}

FILE *fopen64(const char *path, const char *mode)
{
    if (!trial_has_thread()) return REAL(fopen64)(path, mode);
    if (trial_fault(*mode == 'r' ? CALL_READ : CALL_WRITE, __func__)) return NULL;
    FILE *inner = REAL(fopen64)(path, mode);
    if (!inner) return NULL;
    const cookie_io_functions_t calls = {read_stream, write_stream, seek_stream, close_stream};
    FILE *outer = SPARED(fopencookie, inner, mode, calls);
    outer->_fileno = fileno(inner); /* for fileno() */
    return outer;
}

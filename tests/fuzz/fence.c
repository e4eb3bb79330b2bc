/* An input may name any path or address. The linker sends the library's calls here, so that it
 * finds nothing outside the scratch folder, and has no network and no device. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdarg.h>
#include <string.h>

#include "base/error.h"
#include "fuzz.h"
#include "os/interrupt.h"

/* NOLINTBEGIN(clang-diagnostic-reserved-identifier): the linker's names */
#define WRAP(type, name, ...)        \
    type __real_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__)

bool fuzz_is_fenced, fuzz_opens_hdf5;

static bool is_outside(const char *path)
{
    if (!fuzz_is_fenced || fuzz_is_inside(path)) return false;
    errno = ENOENT;
    return true;
}

WRAP(int, open64, const char *path, int flags, ...)
{
    va_list args;
    va_start(args, flags);
    const mode_t mode = flags & O_CREAT ? va_arg(args, mode_t) : 0;
    va_end(args);
    return is_outside(path) ? -1 : __real_open64(path, flags, mode);
}

WRAP(int, stat64, const char *path, void *about)
{
    return is_outside(path) ? -1 : __real_stat64(path, about);
}

WRAP(void *, opendir, const char *path)
{
    return is_outside(path) ? NULL : __real_opendir(path);
}

WRAP(char *, realpath, const char *path, char *real)
{
    return is_outside(path) ? NULL : __real_realpath(path, real);
}

/* A pattern can spell ".." with a leading dot or a backslash. */
WRAP(int, glob64, const char *pattern, int flags, void *on_error, void *found)
{
    if (is_outside(pattern) || *pattern == '.' || strstr(pattern, "/.") || strchr(pattern, '\\'))
        return GLOB_NOMATCH;
    return __real_glob64(pattern, flags, on_error, found);
}

/* The HDF5 library follows links, virtual datasets and external storage by itself, and opens every
 * file by this name. The linker cannot wrap the calls of a shared library, so this stands in. */
__attribute__((visibility("default"))) int short_open(const char *path, int flags,
                                                      ...) __asm__("open");
int short_open(const char *path, int flags, ...)
{
    return __wrap_open64(path, flags, 0600);
}

#if FUZZ_HAS_HDF5
WRAP(int64_t, H5Fopen, const char *path, unsigned flags, int64_t access)
{
    return fuzz_opens_hdf5 ? __real_H5Fopen(path, flags, access) : -1;
}
#endif

WRAP(spim_status, spim_http_create, const char *root, spim_interrupt interrupt, void **out,
     spim_error *err)
{
    (void)root, (void)interrupt;
    *out = NULL;
    return spim_fail(err, SPIM_ERR_IO, "a target has no network");
}

WRAP(spim_status, spim_context_device, spim_context *ctx, void **out, spim_error *err)
{
    (void)ctx;
    *out = NULL;
    return spim_fail(err, SPIM_ERR_DEVICE, "a target has no device");
}

/* libjxr is known to crash, which is why it has a process of its own. */
WRAP(spim_status, spim_isolation_run, void *isolation, spim_bytes setting, spim_bytes input,
     spim_bytes output, bool *done, spim_error *err)
{
    (void)isolation, (void)setting, (void)input, (void)err;
    memset(output.data, 0, output.size);
    *done = true;
    return SPIM_OK;
}
/* NOLINTEND(clang-diagnostic-reserved-identifier) */

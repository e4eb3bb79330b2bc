#include "os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#include "os/claim.h"

int spim_os_cores(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
    return (int)spim_max(1, sysconf(_SC_NPROCESSORS_ONLN));
}

double spim_os_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

const char *spim_os_variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

void spim_os_set_variable(const char *name, const char *value)
{
    setenv(name, value, 1);
}

bool spim_os_folder_takes_code(const char *folder, uint64_t bytes)
{
    char path[PATH_MAX];
    spim_format(path, sizeof path - 1, "%s%s/", *folder == '/' ? "" : "./", folder);
    struct statvfs disk;
    while (statvfs(path, &disk)) {
        if (errno != ENOENT || strlen(path) <= 2) return false;
        *strrchr(path, '/') = '\0';
        strrchr(path, '/')[1] = '\0';
    }
    errno = EPERM;
    spim_claim trial = {0};
    FILE *stream = disk.f_flag & ST_NOEXEC ? NULL : spim_claim_take(&trial, path, "trial");
    const int code = stream ? posix_fallocate(fileno(stream), 0, (off_t)bytes) : errno;
    if (stream) (void)fclose(stream);
    spim_claim_drop(&trial);
    errno = code;
    return !code;
}

spim_phrase spim_os_private_folder(const char *name)
{
    const char *temporary = spim_os_variable("TMPDIR");
    spim_phrase folder;
    spim_format(folder.text, sizeof folder.text, "%s/%s-%lu", temporary ? temporary : "/tmp", name,
                (unsigned long)geteuid());
    mkdir(folder.text, S_IRWXU);
    struct stat about;
    const bool is_own = !lstat(folder.text, &about) && S_ISDIR(about.st_mode) &&
                        about.st_uid == geteuid() && !(about.st_mode & (S_IWGRP | S_IWOTH));
    return is_own ? folder : (spim_phrase){""};
}

bool spim_os_has_nvidia_driver(void)
{
    return access("/dev/nvidiactl", F_OK) == 0 || access("/proc/driver/nvidia/version", F_OK) == 0;
}

void *spim_pages_create(size_t bytes)
{
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return NULL; /* NOLINT(performance-no-int-to-ptr): libc's macro */
    madvise(pages, bytes, MADV_HUGEPAGE);
    return pages;
}

void spim_pages_destroy(void *pages, size_t bytes)
{
    if (pages) munmap(pages, bytes);
}

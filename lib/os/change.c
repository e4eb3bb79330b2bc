#include "os/change.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/error_scope.h"
#include "os/names.h"
#include "os/path.h"

static int64_t nanoseconds(struct timespec time)
{
    return spim_clamp(time.tv_sec, 0, INT64_MAX / 1000000000 - 1) * 1000000000 + time.tv_nsec;
}

/* By the inode's time, which no program can set back or ahead. */
static void take_in(spim_change *latest, const char *path, const struct stat *about)
{
    if (nanoseconds(about->st_ctim) <= latest->time_ns) return;
    latest->time_ns = nanoseconds(about->st_ctim);
    spim_format(latest->path.text, sizeof latest->path.text, "%s", path);
}

/* Both a link and what it leads to count. Gives whether the path is a folder, and no link. */
static bool take_in_file(spim_change *latest, const char *path, bool or_folder)
{
    struct stat own, target;
    if (lstat(path, &own) || (S_ISLNK(own.st_mode) && stat(path, &target))) {
        if (spim_is_system_error(errno)) spim_error_set_system(NULL, "examine", path);
        return false;
    }
    if (or_folder || !S_ISDIR(own.st_mode)) take_in(latest, path, &own);
    if (S_ISLNK(own.st_mode) && !S_ISDIR(target.st_mode)) take_in(latest, path, &target);
    return S_ISDIR(own.st_mode);
}

void spim_change_of_file(spim_change *latest, const char *path)
{
    take_in_file(latest, path, false);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as folders are nested */
static spim_status take_in_entries(spim_change *latest, const char *folder, spim_progress progress,
                                   spim_error *err)
{
    spim_names names = {0};
    spim_status status = spim_names_with_hidden(&names, folder, err);
    for (int64_t i = 0; i < names.count && !status; i++) {
        char *path = spim_path_join(folder, names.items[i]);
        status = path ? spim_progress_report(progress, 0, err) : spim_fail_memory(err, "a path");
        if (!status && take_in_file(latest, path, true))
            status = take_in_entries(latest, path, progress, err);
        free(path);
    }
    spim_names_clear(&names);
    return status;
}

spim_status spim_change_of_tree(spim_change *latest, const char *path, spim_progress progress,
                                spim_error *err)
{
    take_in_file(latest, path, true);
    return spim_path_is_folder(path) ? take_in_entries(latest, path, progress, err) : SPIM_OK;
}

uint64_t spim_change_hash(uint64_t hash, const char *path)
{
    struct stat about = {0};
    if (stat(path, &about) && spim_is_system_error(errno))
        spim_error_set_system(NULL, "examine", path);
    const int64_t state[] = {about.st_size, nanoseconds(about.st_ctim)};
    const char *name = spim_path_name(path);
    return spim_hash(spim_hash(hash, name, strlen(name) + 1), state, sizeof state);
}

bool spim_is_written_after(const char *path, const spim_change *change)
{
    struct stat about;
    return stat(path, &about) == 0 && nanoseconds(about.st_mtim) > change->time_ns;
}

#include "os/claim.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "os/path.h"

enum { ATTEMPTS = 1000, SECONDS_A_DAY = 86400, SECONDS_A_MONTH = 30 * SECONDS_A_DAY };

#define PREFIX ".spimray-"
#define ENDING ".part"
#define FOLDER_ENDING ".d"

typedef struct {
    char host[16], job[16];
} marks;

static marks marks_of(const char *job)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    marks own;
    spim_format(own.host, sizeof own.host, "-h%08" PRIx32,
                (uint32_t)spim_hash(0, host, strlen(host)));
    spim_format(own.job, sizeof own.job, "-j%08" PRIx32, (uint32_t)spim_hash(0, job, strlen(job)));
    return own;
}

/* A sweep may have come between making the file and locking it. */
static bool is_swept(int file)
{
    struct stat about;
    return flock(file, LOCK_EX | LOCK_NB) ? errno == EWOULDBLOCK
                                          : !fstat(file, &about) && !about.st_nlink;
}

/* Only one claim of a process has a name at a time, so dropping a renamed one harms no other. */
static char *next_name(const char *path, marks own)
{
    static atomic_uint serial;
    spim_builder name = {0};
    spim_builder_add(&name, "%.*s" PREFIX "%ld-%u%s%s" ENDING, (int)(spim_path_name(path) - path),
                     path, (long)getpid(), serial++, own.host, own.job);
    return spim_builder_finish(&name);
}

FILE *spim_claim_take(spim_claim *claim, const char *path, const char *job)
{
    const marks own = marks_of(job);
    errno = EEXIST;
    for (int attempt = 0; attempt < ATTEMPTS && errno == EEXIST; attempt++) {
        char *name = next_name(path, own);
        if (!name) errno = ENOMEM;
        FILE *stream = name ? fopen(name, "w+bxe") : NULL;
        if (!stream) {
            free(name);
            continue;
        }
        *claim = (spim_claim){name, fcntl(fileno(stream), F_DUPFD_CLOEXEC, 0)};
        const int code = claim->lock < 0 ? errno : EEXIST;
        if (claim->lock >= 0 && !is_swept(claim->lock)) return stream;
        (void)fclose(stream);
        spim_claim_drop(claim);
        errno = code;
    }
    return NULL;
}

char *spim_claim_folder(const spim_claim *claim)
{
    spim_builder name = {0};
    spim_builder_add(&name, "%s" FOLDER_ENDING, claim->path);
    return spim_builder_finish(&name);
}

static void remove_with_folder(const char *path)
{
    char folder[PATH_MAX];
    if (spim_format(folder, sizeof folder, "%s" FOLDER_ENDING, path) < sizeof folder)
        spim_path_remove_tree(folder);
    unlink(path);
}

void spim_claim_abandon(spim_claim *claim)
{
    if (claim->path && claim->lock >= 0) close(claim->lock);
    free(claim->path);
    *claim = (spim_claim){0};
}

void spim_claim_drop(spim_claim *claim)
{
    if (!claim->path) return;
    remove_with_folder(claim->path);
    spim_claim_abandon(claim);
}

void spim_claim_keep(spim_claim *claim)
{
    unlink(claim->path);
    spim_claim_abandon(claim);
}

/* Some cluster file systems lock only within a node, and some not at all. Where the lock thus
 * proves nothing, a file counts as abandoned once it has lain untouched for a day. An empty one
 * does not, since it may stand for a folder that is still growing. */
static bool is_abandoned(int file, bool trusts_lock)
{
    const bool is_free = flock(file, LOCK_EX | LOCK_NB) == 0;
    if (!is_free && errno == EWOULDBLOCK) return false;
    struct stat about;
    return (is_free && trusts_lock) ||
           (!fstat(file, &about) && about.st_size && time(NULL) - about.st_mtime > SECONDS_A_DAY);
}

static bool has_receipts(const char *path)
{
    char receipts[PATH_MAX];
    spim_format(receipts, sizeof receipts, "%s" FOLDER_ENDING "/" SPIM_CLAIM_RECEIPTS, path);
    struct stat about;
    return !stat(receipts, &about) && time(NULL) - about.st_mtime < SECONDS_A_MONTH;
}

/* The claims beside a path. */
typedef struct {
    const char *beside;
    DIR *folder;
    char path[PATH_MAX]; /* of the one in hand, */
    const char *name;
    int file; /* which is open */
} listing;

/* Ends the listing with the last. */
static bool find_next(listing *self)
{
    const int length = (int)(spim_path_name(self->beside) - self->beside);
    if (self->folder) {
        close(self->file);
    } else {
        spim_format(self->path, sizeof self->path, "%.*s.", length, self->beside);
        self->folder = opendir(self->path);
    }
    for (const struct dirent *entry; self->folder && (entry = readdir(self->folder));) {
        self->name = entry->d_name;
        if (!spim_starts_with(self->name, PREFIX) || !spim_path_ends_with(self->name, ENDING))
            continue;
        spim_format(self->path, sizeof self->path, "%.*s%s", length, self->beside, self->name);
        self->file = open(self->path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
        if (self->file >= 0) return true;
    }
    if (self->folder) closedir(self->folder);
    return false;
}

/* Where locks prove nothing, a run that is alive after all loses its folder, and fails. */
bool spim_claim_inherit(const spim_claim *claim, const char *job)
{
    const marks own = marks_of(job);
    char from[PATH_MAX], to[PATH_MAX];
    spim_format(to, sizeof to, "%s" FOLDER_ENDING, claim->path);
    bool has_inherited = false, is_busy = false;
    for (listing other = {claim->path}; find_next(&other);) {
        if (has_inherited || !strstr(other.name, own.job) || !has_receipts(other.path)) continue;
        if (flock(other.file, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
            is_busy = true;
            continue;
        }
        spim_format(from, sizeof from, "%s" FOLDER_ENDING, other.path);
        has_inherited = rename(from, to) == 0;
        if (has_inherited) unlink(other.path);
    }
    errno = is_busy ? EBUSY : 0;
    return has_inherited;
}

bool spim_claims_sweep(const char *path, const char *job)
{
    const marks own = marks_of(job);
    bool found = false;
    for (listing other = {path}; find_next(&other);) {
        const bool is_same_job = strstr(other.name, own.job);
        if (!is_same_job && has_receipts(other.path)) continue;
        if (!is_abandoned(other.file, is_same_job || strstr(other.name, own.host))) continue;
        remove_with_folder(other.path);
        found = true;
    }
    return found;
}

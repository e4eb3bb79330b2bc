#include "session/store.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "session/must.h"

/* Of each kind. */
enum { MOST_FOR_AN_INPUT = 10, MOST_IN_ALL = 200 };
enum { SECONDS_TO_WRITE = 3600 }; /* an unfinished file that is older has lost its writer */

/* A name is the kind, the time in nanoseconds and the input, so names sort by kind and then age. */
#define NAME_FORMAT "%s-%016" PRIx64 "-%016" PRIx64 ".json"
#define SIXTEEN "????????????????"
#define NAME_PATTERN "[vw][io][er][wk]-" SIXTEEN "-" SIXTEEN ".json"
#define UNFINISHED ".part"
enum { TIME_AT = 5, INPUT_AT = 22 };

typedef struct {
    char text[PATH_MAX + NAME_MAX + 1];
} path;

static path path_of(const store *s, const char *name, const char *ending)
{
    path whole;
    (void)snprintf(whole.text, sizeof whole.text, "%s/%s%s", s->folder, name, ending);
    return whole;
}

void store_open(store *s)
{
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    *s = (store){.lock = -1};
    if (state && *state == '/')
        (void)snprintf(s->folder, sizeof s->folder, "%s/spimray", state);
    else if (home && *home == '/')
        (void)snprintf(s->folder, sizeof s->folder, "%s/.local/state/spimray", home);
}

void store_release(store *s)
{
    if (s->lock >= 0) close(s->lock);
    s->lock = -1;
}

/* A record can vouch for code, so one that others could have written is worth nothing. */
static bool is_private(int file)
{
    struct stat facts;
    return !fstat(file, &facts) && S_ISREG(facts.st_mode) && facts.st_uid == geteuid() &&
           !(facts.st_mode & (S_IWGRP | S_IWOTH));
}

/* -1 for a file in use. On a file system without locks, none is. */
static int open_idle(const store *s, const char *name)
{
    int file = open(path_of(s, name, "").text, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0) return -1;
    if (is_private(file) && (!flock(file, LOCK_SH | LOCK_NB) || errno != EWOULDBLOCK)) return file;
    close(file);
    return -1;
}

void store_remove(const store *s, store_name *name)
{
    if (name->text[0]) unlink(path_of(s, name->text, "").text);
    *name = (store_name){0};
}

static int is_ours(const struct dirent *entry)
{
    return !fnmatch(NAME_PATTERN, entry->d_name, 0) ||
           !fnmatch(NAME_PATTERN UNFINISHED, entry->d_name, 0);
}

static int last_first(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*b)->d_name, (*a)->d_name);
}

static time_t time_in(const char *name)
{
    return (time_t)(strtoull(name + TIME_AT, NULL, 16) / 1000000000);
}

static uint64_t input_in(const char *name)
{
    return strtoull(name + INPUT_AT, NULL, 16);
}

static void prune(const store *s, uint64_t input)
{
    struct dirent **found = NULL;
    int count = scandir(s->folder, &found, is_ours, last_first), in_all[2] = {0}, of_input[2] = {0};
    for (int i = 0; i < count; i++) {
        const char *name = found[i]->d_name;
        const int kind = *name == 'w';
        bool goes = strstr(name, UNFINISHED)
                        ? time(NULL) - time_in(name) > SECONDS_TO_WRITE
                        : (input_in(name) == input && ++of_input[kind] > MOST_FOR_AN_INPUT) ||
                              ++in_all[kind] > MOST_IN_ALL;
        int file = goes ? open_idle(s, name) : -1;
        if (file >= 0) unlink(path_of(s, name, "").text);
        if (file >= 0) close(file);
        free(found[i]);
    }
    free(found);
}

static int make_folder(const store *s)
{
    path way = path_of(s, "", "");
    for (char *end = way.text; (end = strchr(end + 1, '/')); *end = '/') {
        *end = '\0';
        const int problem = mkdir(way.text, S_IRWXU) ? errno : 0;
        if (problem && access(way.text, F_OK)) return problem;
    }
    return 0;
}

/* It is on the disk before its predecessor goes, in case the machine is what crashes. */
static int write_locked(int file, const json_t *record)
{
    if (!is_private(file)) return EPERM;
    (void)flock(file, LOCK_EX | LOCK_NB);
    char *text = json_dumps(record, JSON_INDENT(1));
    int problem = text ? 0 : EILSEQ;
    for (const char *rest = text; !problem && *rest;) {
        ssize_t written = write(file, rest, strlen(rest));
        if (written < 0) problem = errno;
        rest += written > 0 ? written : 0;
    }
    free(text);
    return !problem && fdatasync(file) && errno != EINVAL ? errno : problem;
}

int store_put(store *s, uint64_t input, bool is_laborious, const json_t *record, store_name *name)
{
    int problem = s->folder[0] ? make_folder(s) : ENOENT;
    if (problem) return problem;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    store_name next;
    (void)snprintf(next.text, sizeof next.text, NAME_FORMAT, is_laborious ? "work" : "view",
                   (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec, input);
    const path unfinished = path_of(s, next.text, UNFINISHED);
    int file = open(unfinished.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0) return errno;
    problem = write_locked(file, record);
    if (!problem && rename(unfinished.text, path_of(s, next.text, "").text)) problem = errno;
    if (problem) {
        unlink(unfinished.text);
        close(file);
        return problem;
    }
    const bool is_one_more = name->text[0] != next.text[0];
    store_release(s);
    store_remove(s, name);
    s->lock = file;
    *name = next;
    if (is_one_more) prune(s, input);
    return 0;
}

json_t *store_read(const store *s, const char *name)
{
    const int file = s->folder[0] ? open_idle(s, name) : -1;
    if (file < 0) return NULL;
    FILE *stream = must(fdopen(file, "r"));
    json_t *json = json_loadf(stream, 0, NULL);
    (void)fclose(stream);
    return json;
}

void store_write(const store *s, const char *name, const json_t *json)
{
    path unfinished = path_of(s, name, ".XXXXXX");
    const int file = s->folder[0] && !make_folder(s) ? mkostemp(unfinished.text, O_CLOEXEC) : -1;
    if (file < 0) return;
    const bool is_written = !json_dumpfd(json, file, JSON_INDENT(1));
    if (close(file) || !is_written || rename(unfinished.text, path_of(s, name, "").text))
        unlink(unfinished.text);
}

int store_find(const store *s, uint64_t input, const store_name *own, store_entry *entries,
               int most)
{
    struct dirent **found = NULL;
    int count = scandir(s->folder, &found, is_ours, last_first), listed = 0;
    for (int i = 0; i < count; i++) {
        const char *name = found[i]->d_name;
        bool fits = listed < most && input_in(name) == input && !strstr(name, UNFINISHED) &&
                    strcmp(name, own->text) != 0;
        json_t *record = fits ? store_read(s, name) : NULL;
        if (record) {
            entries[listed] = (store_entry){.saved = time_in(name), .record = record};
            memcpy(entries[listed++].name.text, name, strlen(name));
        }
        free(found[i]);
    }
    free(found);
    return listed;
}

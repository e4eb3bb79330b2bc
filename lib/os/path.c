#include "os/path.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/error_scope.h"
#include "base/text.h"

bool spim_path_is_url(const char *path)
{
    size_t scheme = strspn(path, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ3");
    return scheme > 1 && spim_starts_with(path + scheme, "://");
}

bool spim_path_is_absolute(const char *path)
{
    return path[0] == '/' || spim_path_is_url(path);
}

static size_t trimmed_length(const char *path)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/') length--;
    return length;
}

bool spim_path_ends_with(const char *path, const char *ending)
{
    size_t length = trimmed_length(path), wanted = strlen(ending);
    return length >= wanted && strncasecmp(path + length - wanted, ending, wanted) == 0;
}

char *spim_path_trimmed(const char *path)
{
    return strndup(path, trimmed_length(path));
}

const char *spim_path_name(const char *path)
{
    const char *separator = strrchr(path, '/');
    return separator ? separator + 1 : path;
}

const char *spim_path_extension(const char *path)
{
    const char *dot = strrchr(spim_path_name(path), '.');
    return dot ? dot : strchr(path, '\0');
}

char *spim_path_folder(const char *path)
{
    size_t length = (size_t)(spim_path_name(path) - path);
    while (length > 1 && path[length - 1] == '/') length--;
    return length ? strndup(path, length) : spim_text_copy(".");
}

char *spim_path_join(const char *folder, const char *path)
{
    if (spim_path_is_absolute(path) || !*folder || strcmp(folder, ".") == 0)
        return spim_text_copy(path);
    spim_builder joined = {0};
    spim_builder_add(&joined, "%s%s%s", folder, *spim_path_name(folder) ? "/" : "", path);
    return spim_builder_finish(&joined);
}

char *spim_path_beside(const char *path, const char *name)
{
    char *folder = spim_path_folder(path), *own = spim_text_copy(name);
    for (char *letter = own; letter && (letter = strchr(letter, '\\'));) *letter = '/';
    char *joined = folder && own ? spim_path_join(folder, own) : NULL;
    free(own);
    free(folder);
    return joined;
}

/* This and real_path tell an error scope of a system error. */
static bool examine(const char *path, struct stat *about)
{
    if (stat(path, about) == 0) return true;
    if (spim_is_system_error(errno)) spim_error_set_system(NULL, "examine", path);
    return false;
}

static char *real_path(const char *path)
{
    char *real = realpath(path, NULL);
    if (!real && spim_is_system_error(errno)) spim_error_set_system(NULL, "examine", path);
    return real;
}

/* A folder that does not exist keeps its spelling, under the current one. */
static char *real_folder(const char *folder)
{
    char *real = real_path(folder);
    if (real || spim_is_system_error(errno)) return real;
    char *current = real_path(".");
    real = spim_path_join(current ? current : ".", folder);
    free(current);
    return real;
}

char *spim_path_absolute(const char *path)
{
    if (spim_path_is_url(path)) return spim_text_copy(path);
    char *folder = spim_path_folder(path);
    char *real = folder ? real_folder(folder) : NULL;
    char *absolute = real ? spim_path_join(real, spim_path_name(path)) : NULL;
    free(real);
    free(folder);
    return absolute;
}

char *spim_path_relative(const char *path, const char *folder)
{
    if (spim_path_is_url(path)) return spim_text_copy(path);
    char *to = spim_path_absolute(path), *real = real_folder(folder);
    char *from = real ? spim_path_join(real, "") : NULL; /* ends with a separator */
    spim_builder way = {.failed = !to || !from};
    if (to && from) {
        size_t shared = 0;
        for (size_t i = 0; from[i] && from[i] == to[i]; i++)
            if (from[i] == '/') shared = i + 1;
        for (const char *rest = from + shared; *rest; rest++)
            if (*rest == '/') spim_builder_add(&way, "../");
        spim_builder_add(&way, "%s", to[shared] || way.length ? to + shared : ".");
    }
    free(from);
    free(real);
    free(to);
    return spim_builder_finish(&way);
}

bool spim_path_same_file(const char *a, const char *b)
{
    struct stat about_a, about_b;
    if (examine(a, &about_a) && examine(b, &about_b))
        return S_ISREG(about_a.st_mode) && about_a.st_dev == about_b.st_dev &&
               about_a.st_ino == about_b.st_ino;
    char *absolute_a = spim_path_absolute(a), *absolute_b = spim_path_absolute(b);
    if (!absolute_a || !absolute_b) spim_error_set_memory(NULL, "a path");
    bool same = absolute_a && absolute_b && strcmp(absolute_a, absolute_b) == 0;
    free(absolute_b);
    free(absolute_a);
    return same;
}

bool spim_path_is_within(const char *path, const char *folder)
{
    if (!spim_path_is_folder(folder)) return false;
    char *outer = real_path(folder), *inner = real_path(path);
    char *trimmed = spim_path_trimmed(path);
    if (!inner && trimmed) inner = spim_path_absolute(trimmed);
    if (!inner) spim_error_set_memory(NULL, "a path");
    size_t length = outer ? strlen(outer) : 0;
    bool within = outer && inner && spim_starts_with(inner, outer) &&
                  (length == 1 || inner[length] == '/' || !inner[length]);
    free(trimmed);
    free(inner);
    free(outer);
    return within;
}

bool spim_path_exists(const char *path)
{
    struct stat about;
    return examine(path, &about);
}

bool spim_path_is_folder(const char *path)
{
    struct stat about;
    return examine(path, &about) && S_ISDIR(about.st_mode);
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place)
{
    (void)about, (void)kind, (void)place;
    (void)remove(path);
    return 0;
}

void spim_path_remove_tree(const char *path)
{
    enum { OPEN_FOLDERS = 16 };
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

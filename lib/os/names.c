#include "os/names.h"

#include <dirent.h>
#include <errno.h>
#include <glob.h>
#include <stdlib.h>

#include "base/error_scope.h"
#include "base/growing.h"
#include "base/text.h"

spim_status spim_names_add(spim_names *names, const char *name, spim_error *err)
{
    SPIM_TRY(SPIM_RESERVE(names->items, names->capacity, names->count, err));
    char *copy = spim_text_copy(name);
    if (!copy) return spim_fail_memory(err, "a name");
    names->items[names->count++] = copy;
    return SPIM_OK;
}

spim_status spim_names_append(spim_names *names, const spim_names *more, spim_error *err)
{
    for (int64_t i = 0; i < more->count; i++) SPIM_TRY(spim_names_add(names, more->items[i], err));
    return SPIM_OK;
}

void spim_names_clear(spim_names *names)
{
    for (int64_t i = 0; i < names->count; i++) free(names->items[i]);
    free(names->items);
    *names = (spim_names){0};
}

int spim_natural_order(const char *a, const char *b)
{
    static const char digits[] = "0123456789";
    int tie = strcmp(a, b);
    while (*a && *b) {
        if (!strchr(digits, *a) || !strchr(digits, *b)) {
            if (*a != *b) break;
            a++;
            b++;
            continue;
        }
        a += strspn(a, "0");
        b += strspn(b, "0");
        size_t length = strspn(a, digits), other = strspn(b, digits);
        int order = length == other ? memcmp(a, b, length) : (length < other ? -1 : 1);
        if (order) return order;
        a += length;
        b += length;
    }
    return *a == *b ? tie : (unsigned char)*a - (unsigned char)*b;
}

static int compare_items(const void *a, const void *b)
{
    return spim_natural_order(*(char *const *)a, *(char *const *)b);
}

void spim_names_sort(spim_names *names)
{
    if (names->count) qsort(names->items, (size_t)names->count, sizeof(char *), compare_items);
}

static bool is_listed(const char *name, bool with_hidden, const char *only)
{
    if (with_hidden) return strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
    return *name != '.' && !(only && name[strspn(name, only)]);
}

static spim_status list(spim_names *names, const char *folder, bool with_hidden, const char *only,
                        spim_error *err)
{
    DIR *listing = opendir(folder);
    if (!listing) return spim_fail_system(err, "list", folder);
    spim_status status = SPIM_OK;
    while (!status && !(only && names->count)) {
        errno = 0;
        const struct dirent *entry = readdir(listing);
        if (!entry && errno) status = spim_fail_system(err, "list", folder);
        if (!entry) break;
        if (is_listed(entry->d_name, with_hidden, only))
            status = spim_names_add(names, entry->d_name, err);
    }
    closedir(listing);
    spim_names_sort(names);
    return status;
}

spim_status spim_names_in_folder(spim_names *names, const char *folder, spim_error *err)
{
    return list(names, folder, false, NULL, err);
}

spim_status spim_names_with_hidden(spim_names *names, const char *folder, spim_error *err)
{
    return list(names, folder, true, NULL, err);
}

spim_status spim_names_sample(spim_names *names, const char *folder, const char *letters,
                              spim_error *err)
{
    return list(names, folder, false, letters, err);
}

static int ends_glob(const char *folder, int code)
{
    (void)folder;
    return spim_is_system_error(code);
}

spim_status spim_names_matching(spim_names *names, const char *pattern, spim_error *err)
{
    enum { MOST_SLASHES = 128 }; /* glob recurses for each, with kilobytes of stack */
    int slashes = 0;
    for (const char *at = pattern; *at && slashes <= MOST_SLASHES; at++) slashes += *at == '/';
    if (slashes > MOST_SLASHES)
        return spim_fail(err, SPIM_ERR_ARGUMENT, "the pattern '%.60s...' has more than %d slashes",
                         pattern, MOST_SLASHES);
    glob_t found = {0};
    const int outcome = glob(pattern, GLOB_NOSORT, ends_glob, &found);
    spim_status status = SPIM_OK;
    if (outcome == GLOB_NOSPACE) status = spim_fail_memory(err, "a list of files");
    if (outcome == GLOB_ABORTED) status = spim_fail_system(err, "list", pattern);
    for (size_t i = 0; !status && i < found.gl_pathc; i++)
        status = spim_names_add(names, found.gl_pathv[i], err);
    globfree(&found);
    spim_names_sort(names);
    return status;
}

bool spim_names_hold(const spim_names *names, const char *name)
{
    for (int64_t i = 0; i < names->count; i++)
        if (strcmp(names->items[i], name) == 0) return true;
    return false;
}

#include "base/path.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"

bool spim_path_is_absolute(const char *path)
{
    return path[0] == '/';
}

const char *spim_path_name(const char *path)
{
    const char *separator = strrchr(path, '/');
    return separator ? separator + 1 : path;
}

const char *spim_path_extension(const char *path)
{
    const char *dot = strrchr(spim_path_name(path), '.');
    return dot ? dot : "";
}

char *spim_path_folder(const char *path)
{
    size_t length = (size_t)(spim_path_name(path) - path);
    return length ? strndup(path, length > 1 ? length - 1 : 1) : spim_text_copy(".");
}

char *spim_path_join(const char *folder, const char *path)
{
    if (spim_path_is_absolute(path) || !*folder || strcmp(folder, ".") == 0)
        return spim_text_copy(path);
    spim_builder joined = {0};
    spim_builder_add(&joined, "%s%s%s", folder, *spim_path_name(folder) ? "/" : "", path);
    return spim_builder_finish(&joined);
}

/* A folder that does not exist keeps its spelling, under the current one. */
static char *real_folder(const char *folder)
{
    char *real = realpath(folder, NULL);
    if (real) return real;
    char *current = realpath(".", NULL);
    real = spim_path_join(current ? current : ".", folder);
    free(current);
    return real;
}

char *spim_path_absolute(const char *path)
{
    char *folder = spim_path_folder(path);
    char *real = folder ? real_folder(folder) : NULL;
    char *absolute = real ? spim_path_join(real, spim_path_name(path)) : NULL;
    free(real);
    free(folder);
    return absolute;
}

char *spim_path_relative(const char *path, const char *folder)
{
    char *to = spim_path_absolute(path), *real = real_folder(folder);
    char *from = real ? spim_path_join(real, "") : NULL; /* ends with a separator */
    spim_builder way = {.failed = !to || !from};
    if (to && from) {
        size_t shared = 0;
        for (size_t i = 0; from[i] && from[i] == to[i]; i++)
            if (from[i] == '/') shared = i + 1;
        for (const char *rest = from + shared; *rest; rest++)
            if (*rest == '/') spim_builder_add(&way, "../");
        spim_builder_add(&way, "%s", to + shared);
    }
    free(from);
    free(real);
    free(to);
    return spim_builder_finish(&way);
}

bool spim_path_same_file(const char *a, const char *b)
{
    struct stat about_a, about_b;
    if (stat(a, &about_a) == 0 && stat(b, &about_b) == 0)
        return S_ISREG(about_a.st_mode) && about_a.st_dev == about_b.st_dev &&
               about_a.st_ino == about_b.st_ino;
    char *absolute_a = spim_path_absolute(a), *absolute_b = spim_path_absolute(b);
    bool same = absolute_a && absolute_b && strcmp(absolute_a, absolute_b) == 0;
    free(absolute_b);
    free(absolute_a);
    return same;
}

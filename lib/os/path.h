/* File names. The caller frees each result, which is NULL if memory ran out. */
#ifndef SPIM_OS_PATH_H
#define SPIM_OS_PATH_H

#include "base/common.h"

/* http:// and the like. A URL counts as absolute. */
bool spim_path_is_url(const char *path);
bool spim_path_is_absolute(const char *path);
/* Ignores ASCII case, and separators at the end of the path. */
bool spim_path_ends_with(const char *path, const char *ending);
/* The part after the last separator, and the part of that from its last dot, or else its end. */
const char *spim_path_name(const char *path);
const char *spim_path_extension(const char *path);

char *spim_path_folder(const char *path);
/* Without separators at its end. */
char *spim_path_trimmed(const char *path);
/* `path` itself if it is absolute. */
char *spim_path_join(const char *folder, const char *path);
/* `name`, as a file at `path` refers to it. Windows' separators count too. */
char *spim_path_beside(const char *path, const char *name);
/* Absolute, with links in the folders resolved. The file itself need not exist. */
char *spim_path_absolute(const char *path);
/* The way from `folder` to `path`. */
char *spim_path_relative(const char *path, const char *folder);

/* The rest say no after a system error, so an answer that matters needs an error scope
 * (error_scope.h). */

/* Whether two paths lead to one regular file, present or yet to be made. */
bool spim_path_same_file(const char *a, const char *b);
/* Whether `path`, present or yet to be made, is `folder` or lies somewhere in it. */
bool spim_path_is_within(const char *path, const char *folder);

bool spim_path_exists(const char *path);
bool spim_path_is_folder(const char *path);

/* Removes as much as it can, and follows no link. */
void spim_path_remove_tree(const char *path);

#endif

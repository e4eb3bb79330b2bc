/* File names. The caller frees each result, which is NULL if memory ran out. */
#ifndef SPIM_BASE_PATH_H
#define SPIM_BASE_PATH_H

#include "base/common.h"

bool spim_path_is_absolute(const char *path);
/* The part after the last separator, and the part of that from its last dot ("" without one). */
const char *spim_path_name(const char *path);
const char *spim_path_extension(const char *path);

char *spim_path_folder(const char *path);
/* `path` itself if it is absolute. */
char *spim_path_join(const char *folder, const char *path);
/* Absolute, with links in the folders resolved. The file itself need not exist. */
char *spim_path_absolute(const char *path);
/* The way from `folder` to `path`. */
char *spim_path_relative(const char *path, const char *folder);

/* Whether two paths lead to one regular file, present or yet to be made. */
bool spim_path_same_file(const char *a, const char *b);

#endif

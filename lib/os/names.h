/* Lists of names: the entries of a folder, or the matches of a glob. */
#ifndef SPIM_OS_NAMES_H
#define SPIM_OS_NAMES_H

#include "base/error.h"

/* Starts zeroed, and owns its texts. */
typedef struct {
    char **items;
    int64_t count, capacity;
} spim_names;

spim_status spim_names_add(spim_names *names, const char *name, spim_error *err);
spim_status spim_names_append(spim_names *names, const spim_names *more, spim_error *err);
void spim_names_clear(spim_names *names);

/* As strcmp, but runs of digits compare by their value, so that s2 comes before s10. */
int spim_natural_order(const char *a, const char *b);
void spim_names_sort(spim_names *names);

/* These add what is not hidden, and sort the list: bare names for a folder, paths for a glob. */
spim_status spim_names_in_folder(spim_names *names, const char *folder, spim_error *err);
spim_status spim_names_matching(spim_names *names, const char *pattern, spim_error *err);
/* A folder's hidden entries too. */
spim_status spim_names_with_hidden(spim_names *names, const char *folder, spim_error *err);

/* Adds one entry whose name has only these letters, if there is any, without listing the rest. */
spim_status spim_names_sample(spim_names *names, const char *folder, const char *letters,
                              spim_error *err);

bool spim_names_hold(const spim_names *names, const char *name);

#endif

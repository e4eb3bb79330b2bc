/* The folder of records. A file there never changes: a newer state gets a new name, and only then
 * does the old file go. So no viewer can overwrite another's work. A viewer keeps the file of its
 * present work locked, and others leave such a file alone. */
#ifndef VIEWER_SESSION_STORE_H
#define VIEWER_SESSION_STORE_H

#include <jansson.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

typedef struct {
    char folder[PATH_MAX]; /* empty if the user has no home */
    int lock;              /* on this viewer's file, or -1 */
} store;

typedef struct {
    char text[48];
} store_name;

typedef struct {
    store_name name;
    time_t saved;
    json_t *record;
} store_entry;

void store_open(store *s);
/* Unlocks this viewer's file. */
void store_release(store *s);

/* Writes the record of an input, and makes it this viewer's file. *name is that of the record which
 * it supersedes, or empty, and becomes the new one. Records that took more labour than a turn of
 * the camera are listed first, and no others crowd them out. Returns 0, or an errno. */
int store_put(store *s, uint64_t input, bool is_laborious, const json_t *record, store_name *name);
/* Empties *name. */
void store_remove(const store *s, store_name *name);
/* Fills in the newest records of an input that are in nobody's use, and are not `own`. Returns how
 * many. The caller releases them. */
int store_find(const store *s, uint64_t input, const store_name *own, store_entry *entries,
               int most);

/* A file beside the records, which is replaced whole or not at all. The caller releases what it
 * reads; that is NULL if the file is missing, damaged or not private. */
json_t *store_read(const store *s, const char *name);
void store_write(const store *s, const char *name, const json_t *json);

#endif

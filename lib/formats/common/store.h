/* Files by key under one root, which is a folder, a ZIP file or a URL. Any thread may read. */
#ifndef SPIM_FORMATS_STORE_H
#define SPIM_FORMATS_STORE_H

#include <jansson.h>

#include "base/text.h"
#include "os/file.h"
#include "os/interrupt.h"
#include "os/names.h"

#define SPIM_LARGEST_METADATA (256 * SPIM_MIB)

typedef struct {
    char text[1024];
} spim_key;

/* "group/name", or the name alone in the root group "". */
spim_key spim_key_in(const char *group, const char *format, ...) SPIM_PRINTF(2);

typedef struct {
    uint64_t offset, length;
    bool from_end; /* the last `length` bytes */
    bool whole;    /* the whole file, which may have `length` bytes at most */
} spim_range;

typedef struct spim_store spim_store;

spim_status spim_store_create(const char *root, spim_interrupt interrupt, spim_store **out,
                              spim_error *err);
void spim_store_destroy(spim_store *store);

/* What is absent gives no data, and no error. */
spim_status spim_store_get(spim_store *store, const char *key, spim_range range, spim_bytes *out,
                           spim_error *err);
/* A bucket that hides its listing answers 403 for what is absent. This asks whether the store is
 * one, and if so takes that answer for absence from now on. */
bool spim_store_probe_absence(spim_store *store);
/* As spim_store_get, for a file that is only looked for: a server's refusal counts as absence. */
spim_status spim_store_metadata(spim_store *store, const char *key, spim_bytes *out,
                                spim_error *err);
/* NULL if it is absent. All numbers are reals, and a bare NaN or Infinity is null. */
spim_status spim_store_json(spim_store *store, const char *key, json_t **out, spim_error *err);
/* A server lists nothing. */
spim_status spim_store_list(const spim_store *store, const char *group, spim_names *names,
                            spim_error *err);

/* The name of any one chunk, or folder of chunks, in an array's folder; "" if there is none. False
 * for a server. */
bool spim_store_sample(const spim_store *store, const char *array, spim_key *name);

/* The member, or with no key the value itself; "" for anything but a string. */
const char *spim_json_word(const json_t *object, const char *key);
/* Fills `sizes` from a list of at most `most` whole numbers from 0 up. -1 if it is no such list. */
int spim_json_sizes(const json_t *list, int64_t *sizes, int most);

#endif

/* A store's files over HTTP and HTTPS, with retries and time-outs. */
#ifndef SPIM_FORMATS_HTTP_H
#define SPIM_FORMATS_HTTP_H

#include "formats/common/store.h"

typedef struct spim_http spim_http;

/* Borrows `root`. */
spim_status spim_http_create(const char *root, spim_interrupt interrupt, spim_http **out,
                             spim_error *err);
void spim_http_destroy(spim_http *http);

/* 404 gives no data. So does 403 if `may_be_refused`: buckets that hide their listing answer so. */
spim_status spim_http_get(spim_http *http, const char *key, spim_range range, bool may_be_refused,
                          spim_bytes *out, spim_error *err);

/* As spim_store_probe_absence. It follows a request that was granted, and precedes all threads. */
bool spim_http_probe_absence(spim_http *http);

#endif

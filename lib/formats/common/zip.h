/* A Zarr store within a ZIP file, perhaps in a folder there. Any thread may read. */
#ifndef SPIM_FORMATS_ZIP_H
#define SPIM_FORMATS_ZIP_H

#include "formats/common/store.h"

typedef struct spim_zip spim_zip;

/* The caller closes *out in any case. */
spim_status spim_zip_open(const char *path, spim_zip **out, spim_error *err);
void spim_zip_close(spim_zip *zip);

/* What is absent gives no data, and no error. */
spim_status spim_zip_get(const spim_zip *zip, const char *key, spim_range range, spim_bytes *out,
                         spim_error *err);
/* What a folder holds that is not hidden; with `letters`, only one name that has no others. */
spim_status spim_zip_list(const spim_zip *zip, const char *folder, const char *letters,
                          spim_names *names, spim_error *err);

#endif

/* What an OME-Zarr holds beside its image: label images, tables and anything else. */
#ifndef SPIM_FORMATS_TREE_ANNEXES_H
#define SPIM_FORMATS_TREE_ANNEXES_H

#include <jansson.h>

#include "source/source.h"

typedef struct {
    char *name;
    spim_source *source;
    const spim_source *image; /* that it lies on; borrowed */
    json_t *about;            /* its "image-label", or NULL */
} spim_label_image;

/* Starts zeroed. It must be cleared before the source that it was found for is destroyed. */
typedef struct {
    spim_label_image *labels;
    int64_t count, capacity;
    spim_names others; /* as a message names them */
} spim_annexes;

/* Of the OME-Zarr, if any, that a source is or is computed from. With `wants_labels`, it opens the
 * label images that still fit the source; the rest are among the others. */
spim_status spim_annexes_find(const spim_source *source, bool wants_labels, spim_logger *logger,
                              spim_annexes *annexes, spim_error *err);
void spim_annexes_clear(spim_annexes *annexes);

#endif

/* One image of an OME-Zarr that is being written. */
#ifndef SPIM_FORMATS_WRITE_OME_ZARR_H
#define SPIM_FORMATS_WRITE_OME_ZARR_H

#include "formats/write/summary.h"
#include "formats/write/writer.h"

typedef struct {
    const spim_source *source;
    const spim_label_image *as_labels; /* NULL for the store's own image */
    int zarr_format;
    spim_level levels[SPIM_MAX_LEVELS];
    int count;
    bool *picks;             /* by channel: its levels hold picked voxels, not means */
    spim_summary *summaries; /* by channel, of level 0 */
} spim_zarr_pyramid;

/* ome_zarr_attributes.c: the text of a group's attributes, from the members that OME-Zarr defines,
 * which it takes. NULL if memory runs out. */
char *spim_ngff_text(json_t *members, int zarr_format);
/* The text of an image's attributes, for the caller to free. NULL if memory runs out. */
char *spim_zarr_attributes(const spim_zarr_pyramid *pyramid);

#endif

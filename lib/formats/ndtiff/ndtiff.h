/* Micro-Manager's NDTiff 2 and 3: an index says which plane lies where in some TIFF files. */
#ifndef SPIM_FORMATS_NDTIFF_H
#define SPIM_FORMATS_NDTIFF_H

#include "formats/common/store.h"
#include "formats/mosaic/mosaic.h"

#define SPIM_NDTIFF_INDEX "NDTiff.index"

enum { NDTIFF_T, NDTIFF_C, NDTIFF_Z, NDTIFF_AXES };

typedef struct {
    double at[NDTIFF_AXES]; /* its places, from 0 */
    int32_t series, file;
    uint32_t offset, width, height, pixel_type, metadata, metadata_bytes;
    bool is_whole;
} spim_ndtiff_plane;

/* Starts zeroed. */
typedef struct {
    spim_names paths;
    spim_ndtiff_plane *planes; /* in the order of their saving */
    int64_t count, capacity;
    int64_t lost; /* how many are not whole */
    int64_t extent[NDTIFF_AXES];
    double z_stride;  /* from one plane's number in the index to the next's */
    json_t *channels; /* a list of their names, if the index has names */
    json_t *series;   /* a list of objects, with all other axes */
} spim_ndtiff_index;

/* index.c */
spim_status spim_ndtiff_read_index(const char *folder, const spim_open_request *request,
                                   spim_ndtiff_index *index, spim_error *err);

/* Type 2 is red, green and blue. Those after it are 10 to 14 bits held in 16. */
enum { NDTIFF_RGB = 2, NDTIFF_TYPES = 7 };

static inline int spim_ndtiff_pixel_bytes(const spim_ndtiff_plane *plane)
{
    return plane->pixel_type == NDTIFF_RGB ? 3 : 1 + (plane->pixel_type > 0);
}

#endif

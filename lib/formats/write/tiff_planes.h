/* A TIFF whose planes lie back to back, which libtiff cannot write. ImageJ needs that past 4 GiB,
 * and it lets planes be written in any order. */
#ifndef SPIM_FORMATS_TIFF_PLANES_H
#define SPIM_FORMATS_TIFF_PLANES_H

#include "formats/write/writer.h"

typedef struct {
    uint16_t id, type; /* as TIFFTAG_... and TIFF_... */
    uint64_t count;
    const void *values; /* in this machine's byte order */
} spim_tiff_tag;

typedef struct {
    const char *description;
    uint16_t resolution_unit;
    double pixel_size[2];           /* in that unit; 0 for none */
    const spim_tiff_tag *more_tags; /* for the first page */
    int more_tag_count;
    /* Past 4 GiB: one directory for all planes, as ImageJ has it, instead of a BigTIFF. */
    bool never_big;
    atomic_bool *has_top_bit; /* as in spim_plane_file */
} spim_tiff_design;

/* The planes run t, z, c. */
spim_status spim_write_tiff_planes(const spim_save_job *job, const spim_tiff_design *design,
                                   spim_error *err);

#endif

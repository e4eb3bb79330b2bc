/* OME-XML, as OME-TIFF and Micro-Manager use it. */
#ifndef SPIM_FORMATS_TIFF_OME_H
#define SPIM_FORMATS_TIFF_OME_H

#include "formats/tiff/image.h"

/* Keeps the file's OME-XML in the set, if it has any that can be read. */
spim_status spim_ome_load(const spim_tiff_look *look, spim_error *err);

const spim_xml *spim_ome_image(const spim_xml *ome, int64_t index);
/* An attribute, as a whole number from 0 to INT32_MAX. */
int64_t spim_ome_count(const spim_xml *element, const char *name, int64_t absent);
/* Of one page. */
int64_t spim_ome_samples(const spim_xml *pixels);
/* Of a Plane; false if it states neither x nor y. */
bool spim_ome_plane_position(const spim_xml *plane, spim_vec *position_um);
/* Adds the times of that Image's planes. */
spim_status spim_ome_read_stamps(const spim_xml *ome, int64_t index, spim_stamps *stamps,
                                 spim_error *err);
/* Adds sizes, times, channels and the position of that Image, where the XML states them. */
spim_status spim_ome_annotate(const spim_xml *ome, int64_t index, spim_tiff_image *image,
                              spim_error *err);

/* ome_modulo.c: further dimensions, such as angles, that an Image folds into its z and t. Each of
 * their places is a series. Channels are apart already, and stay channels. */
typedef struct {
    int64_t count, stride; /* of its places, and between them in planes or time points */
} spim_ome_fold;

typedef struct {
    spim_ome_fold z, t;
    bool is_invalid; /* an annotation does not fit the image, and is passed over */
} spim_ome_folds;

/* For each Image. The caller frees the list, which is NULL if the XML has no such annotation. */
spim_status spim_ome_read_folds(const spim_xml *ome, spim_ome_folds **out, spim_error *err);
/* Keeps the planes, times and position of one of the z.count * t.count places of an Image. */
void spim_ome_unfold(const spim_xml *element, const spim_ome_folds *folds, int64_t place,
                     spim_tiff_image *image);

#endif

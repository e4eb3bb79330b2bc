/* Leica LIF: XML that describes a tree of images, and then a block of bare voxels for each. */
#ifndef SPIM_FORMATS_LIF_H
#define SPIM_FORMATS_LIF_H

#include "formats/common/units.h"
#include "formats/common/xml.h"
#include "source/source.h"

/* What is not among these is a series: rotations, slices of a line scan, and loops. */
enum { LIF_X = 1, LIF_Y, LIF_Z, LIF_T, LIF_EMISSION, LIF_EXCITATION = 9, LIF_TILE };

typedef struct {
    int64_t id, length, stride; /* bytes */
    double origin, step;        /* of the voxels' centres, in µm or seconds; 0 without a unit */
} spim_lif_dimension;

/* One series. */
typedef struct {
    const spim_xml *image;
    spim_lif_dimension along[LIF_TILE + 1]; /* by id; of length 1 for one that is absent */
    int64_t tile, detectors;                /* each wavelength has a channel for each detector */
    uint64_t first, bytes; /* its start within the image's block, and that's size */
} spim_lif_series;

static inline double spim_lif_number(const spim_xml *element, const char *name, double absent)
{
    return spim_stated_number(spim_xml_attribute(element, name), absent);
}

static inline int64_t spim_lif_count(const spim_xml *element, const char *name)
{
    return (int64_t)fmin(fmax(spim_lif_number(element, name, 0), 0), 1e15);
}

/* metadata.c, whose first two also serve the XML beside LAS X's TIFFs. */
spim_lif_dimension spim_lif_dimension_of(const spim_xml *element);
/* Where a series' corner is on the stage, in µm; false if that is not stated. */
bool spim_lif_corner(const spim_lif_series *series, spim_vec *corner_um);
/* Channels, times and position. */
spim_status spim_lif_annotate(const spim_lif_series *series, spim_source *source, spim_error *err);

#endif

/* One channel at one time point, resident on the device. */
#ifndef SPIM_VOLUME_VOLUME_H
#define SPIM_VOLUME_VOLUME_H

#include "compute/voxels.h"
#include "volume/blocks.h"
#include "volume/statistics.h"

/* What to make resident. */
typedef struct {
    spim_source *source;
    uint64_t version; /* of the source, taken before it is read */
    spim_region region;
    int64_t factors[3];
    spim_keep keep;
    bool is_labels;
    bool has_padding; /* in the whole that it may be a brick of; that becomes NaN */
    double offset;    /* subtracted from every voxel; see coding.h */
    bool as_floats;   /* since one kernel reads it along with voxels of another type */
    bool is_urgent;   /* filters compute this box alone, and no whole result to keep */
} spim_volume_spec;

typedef struct {
    spim_volume_spec spec; /* holds its source */
    uint64_t serial;       /* its owner's number for it */
    spim_box blocks;       /* which of the source's blocks the voxels are */
    spim_voxels voxels;
    spim_statistics statistics;

    /* The range grid, as kernels/render/range_grid.cl describes it. */
    spim_memory *grid;
    cl_int4 fine_cells, wide_cells;
    int grid_levels; /* that are built: none, the fine one, or both */
    bool grid_holds_minima;
    cl_int4 grid_reach;
} spim_volume;

/* Whether both take the same channel of the same voxels at the same reduction, boxes aside. */
static inline bool spim_specs_agree(const spim_volume_spec *a, const spim_volume_spec *b)
{
    return a->source == b->source && a->version == b->version && a->region.time == b->region.time &&
           a->region.channel == b->region.channel && a->offset == b->offset &&
           a->has_padding == b->has_padding && a->as_floats == b->as_floats &&
           memcmp(a->factors, b->factors, sizeof a->factors) == 0;
}

static inline bool spim_region_has_padding(const spim_source *source, spim_region region)
{
    return spim_padding_meets(&source->padding, region.time, region.channel, region.box);
}

static inline bool spim_is_reduced(const int64_t factors[3])
{
    return factors[0] > 1 || factors[1] > 1 || factors[2] > 1;
}

/* All the device memory that the volume would take; UINT64_MAX if one allocation or one side would
 * pass the device's limits. */
uint64_t spim_volume_bytes(const spim_device *device, const spim_volume_spec *spec);

/* Takes the memory, and loads nothing. */
spim_status spim_volume_create(spim_device *device, const spim_volume_spec *spec, spim_volume **out,
                               spim_error *err);
/* Empties the volume for other voxels. False, with no change, if they need other memory. */
bool spim_volume_reuse(spim_volume *volume, const spim_volume_spec *spec);
void spim_volume_destroy(spim_volume *volume);

/* Streams the source into the volume's voxels and statistics. */
spim_status spim_volume_load(spim_volume *volume, spim_progress progress, spim_error *err);

/* Builds the grid unless it already holds that kind of extreme. Samples may mix voxels that lie
 * `reach` further along x and y than trilinear ones do. */
spim_status spim_volume_prepare_grid(spim_volume *volume, bool minima, cl_int4 reach, int levels,
                                     spim_error *err);

#endif

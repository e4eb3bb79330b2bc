/* A level of detail is other voxels for the same picture: a level of the file's pyramid, some of
 * the planes, or a smaller box. */
#ifndef SPIM_VOLUME_LOD_LEVEL_H
#define SPIM_VOLUME_LOD_LEVEL_H

#include "volume/selection.h"

/* The sources that were opened for levels of detail. Starts zeroed. */
typedef struct {
    struct spim_lod_source *first;
} spim_lod_sources;

/* Closes those that serve no instance of the description, which may be NULL. */
void spim_lod_sources_prune(spim_lod_sources *sources, const spim_render_desc *desc);

/* Starts zeroed. */
typedef struct {
    spim_selection selection;
    double coarseness[3]; /* a voxel's sides, in the description's finest voxels */
    bool is_whole;        /* it is the description's own sources and boxes */
    bool skips_voxels;
    spim_box *covered; /* for each instance, in its own voxels */
} spim_lod_level;

typedef struct {
    spim_context *ctx;
    const spim_device *device;
    spim_lod_sources *sources;
    const spim_render_desc *desc;
    int levels; /* how many of the pyramid may be used; 1 for none */
} spim_lod_maker;

/* What there is to read of `boxes`, one for each instance, at a level of the pyramid. */
uint64_t spim_lod_read_bytes(const spim_lod_maker *maker, const spim_box *boxes, int level);
/* Of `boxes` at a level, reduced to fit `allowance`. Past `read_limit`, it leaves voxels out. */
spim_status spim_lod_level_make(const spim_lod_maker *maker, const spim_box *boxes, int level,
                                uint64_t read_limit, uint64_t allowance, spim_lod_level *out,
                                spim_error *err);
void spim_lod_level_clear(spim_lod_level *level);

#endif

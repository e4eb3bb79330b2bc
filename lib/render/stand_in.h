/* Other voxels for the same picture: a pyramid level, some of the planes, or a smaller box. */
#ifndef SPIM_RENDER_STAND_IN_H
#define SPIM_RENDER_STAND_IN_H

#include "volume/wishes.h"

/* The sources that were opened as stand-ins. Starts zeroed. */
typedef struct {
    struct spim_stand_in_source *first;
} spim_stand_in_sources;

/* Closes those that stand in for no piece of the layout, which may be NULL. */
void spim_stand_in_sources_prune(spim_stand_in_sources *sources, const spim_layout *layout);

/* Starts zeroed. */
typedef struct {
    spim_layout layout; /* only its `channels` are its own, and `wishes` holds their sources */
    spim_wishes wishes;
    int64_t factors[3];
    double coarseness[3]; /* a voxel's sides, in voxels of the scene's own first source */
    bool is_whole;        /* it is the scene's own sources and boxes */
    bool skips_voxels;
    spim_box *covered; /* for each piece, in voxels of the scene's own source */
} spim_stand_in;

typedef struct {
    spim_context *ctx;
    const spim_device *device;
    spim_stand_in_sources *sources;
    const spim_layout *layout;
    int levels; /* how many of the pyramid may be used; 1 for none */
    const int64_t *least_factors;
    bool any_keep;
} spim_stand_in_maker;

/* What there is to read of `boxes`, one for each piece, at a level. */
uint64_t spim_stand_in_read_bytes(const spim_stand_in_maker *maker, const spim_box *boxes,
                                  int level);

/* Of `boxes` at a level, reduced to fit `allowance`. Past `read_limit`, it leaves voxels out. */
spim_status spim_stand_in_make(const spim_stand_in_maker *maker, const spim_box *boxes, int level,
                               uint64_t read_limit, uint64_t allowance, spim_stand_in *out,
                               spim_error *err);
void spim_stand_in_clear(spim_stand_in *stand_in);

#endif

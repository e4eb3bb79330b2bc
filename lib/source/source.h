/* What every kind of source has, and what it must provide. */
#ifndef SPIM_SOURCE_SOURCE_H
#define SPIM_SOURCE_SOURCE_H

#include <stdatomic.h>

#include "base/error.h"
#include "base/geometry.h"
#include "spimray/source.h"

#define SPIM_MAX_SIDE ((int64_t)1 << 22)
#define SPIM_MAX_VOXELS ((uint64_t)1 << 50) /* of one channel at one time */
#define SPIM_MAX_CHANNELS 4096

typedef struct {
    int64_t time, channel;
    spim_box box;
} spim_region;

/* Room for a box of voxels, with x contiguous. `data` is the box's first voxel. */
typedef struct {
    char *data;
    size_t row_bytes, plane_bytes;
} spim_block;

typedef struct {
    /* The region is valid and not empty. It runs on several threads at once, which is how a
     * format comes to decode on all cores. */
    spim_status (*read)(const spim_source *source, spim_region region, spim_block into,
                        spim_error *err);
    void (*close)(void *state);
} spim_source_ops;

typedef struct {
    spim_channel_info info;
    char name[128], color[8];
} spim_channel;

struct spim_source {
    spim_source_info info;
    const spim_source_ops *ops;
    void *state;
    char *name;
    char *path; /* NULL for a source in memory */
    spim_open_params opened_as;
    spim_channel *channels;
    int64_t chunk[3]; /* boxes on this grid are read without waste */
    /* Voxel (i, j, k) spans [i, i + 1) and so on. Sizes that are not stated are guessed here. */
    spim_affine world_from_voxel;
    atomic_int holders;
    _Atomic uint64_t version; /* counts changes of the voxels */
};

/* Checks the shape against the limits. Takes `state`, even when it fails. */
spim_status spim_source_create(spim_source_info info, const spim_source_ops *ops, void *state,
                               spim_source **out, spim_error *err);
spim_source *spim_source_hold(spim_source *source);

/* 0xRRGGBB */
void spim_source_set_color(spim_source *source, int64_t channel, uint32_t rgb);
void spim_source_set_name(spim_source *source, int64_t channel, const char *name);

spim_box spim_source_box(const spim_source *source);

static inline int64_t spim_box_side(spim_box box, int axis)
{
    return box.stop[axis] - box.start[axis];
}

static inline spim_bounds spim_box_bounds(spim_box box)
{
    spim_bounds bounds;
    for (int axis = 0; axis < 3; axis++) {
        bounds.low.at[axis] = (double)box.start[axis];
        bounds.high.at[axis] = (double)box.stop[axis];
    }
    return bounds;
}

static inline spim_block spim_block_dense(void *data, spim_box box, size_t voxel_bytes)
{
    size_t row_bytes = (size_t)spim_box_side(box, 0) * voxel_bytes;
    return (spim_block){data, row_bytes, row_bytes * (size_t)spim_box_side(box, 1)};
}

/* Row y of plane z, both counted from the block's start. */
static inline char *spim_block_row(spim_block block, int64_t y, int64_t z)
{
    return block.data + (size_t)z * block.plane_bytes + (size_t)y * block.row_bytes;
}

#endif

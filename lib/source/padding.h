/* Padding: voxels that only fill a source's box, such as the wedges beside a deskewed scan or a
 * plane that was never written. They read as 0, and are no data. */
#ifndef SPIM_SOURCE_PADDING_H
#define SPIM_SOURCE_PADDING_H

#include "base/error.h"
#include "math/geometry.h"
#include "spimray/source.h"

enum { SPIM_PAD_SIDES = 6, SPIM_EVERY = -1 };
/* What a file may have. Each row of voxels is held against the pads of its volume. */
enum { SPIM_MAX_PADS = 1 << 16, SPIM_MAX_PADS_OF_A_VOLUME = 1 << 10 };

/* The voxels whose centres lie in all of its half-spaces, in voxel coordinates. A wedge has one
 * side, and a missing time point none. */
typedef struct {
    int64_t time, channel; /* or SPIM_EVERY */
    int side_count;
    spim_half_space sides[SPIM_PAD_SIDES];
} spim_pad;

/* The union of its pads. Starts zeroed, and its owner frees `pads`. */
typedef struct {
    spim_pad *pads;
    int64_t count, capacity;
} spim_padding;

spim_status spim_padding_add(spim_padding *padding, spim_pad pad, spim_error *err);
bool spim_padding_fits_a_file(const spim_padding *padding);
spim_pad spim_pad_of_box(int64_t time, int64_t channel, spim_box box);
/* The pad in other voxels, which `map` takes to its own. */
spim_pad spim_pad_before(const spim_affine *map, spim_pad pad);

/* The same voxels of `box`, without the sides that cut none of them off. */
spim_pad spim_pad_trimmed(spim_pad pad, spim_box box);
/* Narrows a pad to one side of a wall across an axis. False if it has no room for another side. */
bool spim_pad_cut(spim_pad *pad, int axis, double wall, bool keeps_above);

static inline bool spim_pad_applies(const spim_pad *pad, int64_t time, int64_t channel)
{
    return (pad->time == SPIM_EVERY || pad->time == time) &&
           (pad->channel == SPIM_EVERY || pad->channel == channel);
}

/* Narrows the voxels span[0] to span[1] of a row to those in the pad; false if none are. */
bool spim_pad_span(const spim_pad *pad, int64_t y, int64_t z, int64_t span[2]);
/* False only if the box holds no padding. */
bool spim_padding_meets(const spim_padding *padding, int64_t time, int64_t channel, spim_box box);
/* Adds to `part` the pads that may meet a box, for a loop over its rows. */
spim_status spim_padding_select(const spim_padding *padding, int64_t time, int64_t channel,
                                spim_box box, spim_padding *part, spim_error *err);
/* Makes the padding NaN among `count` values of a row, the first of which is the voxel `start`. */
void spim_padding_blank(const spim_padding *padding, int64_t time, int64_t channel,
                        const int64_t start[3], double *values, int64_t count);
void spim_padding_blank_floats(const spim_padding *padding, int64_t time, int64_t channel,
                               const int64_t start[3], float *values, int64_t count);

#endif

/* Putting a channel's sheet together from the rays of its bricks or tiles. */
#ifndef SPIM_RENDER_COLLAGE_H
#define SPIM_RENDER_COLLAGE_H

#include "render/shot.h"

/* Where light is absorbed, order matters, and it differs from ray to ray. Along one axis, though,
 * a ray meets bricks either in rising order or in falling. So the bricks of a row are merged first,
 * then the rows of a slab, then the slabs. */
typedef struct {
    spim_shot *shot;
    int channel;
    spim_sheet *sheet;
    spim_sheet partial[2]; /* of the row and of the slab; without data where none is needed */
    uint64_t allowance;    /* for the canvas */
} spim_collage;

/* The most host memory that a shot's sheets take. */
uint64_t spim_collage_bytes(const spim_shot *shot);

/* The hash of a sheet that would serve the channel. */
uint64_t spim_collage_key(const spim_shot *shot, int channel);

/* Whether the shot holds a complete sheet that tells values apart down to `least`. */
bool spim_collage_is_done(const spim_shot *shot, int channel, float least);

/* Empties the channel's sheet. Its owner sets the key when all is added. */
spim_status spim_collage_begin(spim_shot *shot, int channel, float least, uint64_t allowance,
                               spim_collage *collage, spim_error *err);
/* For bricks that are about to come, `counts` along each axis and with x running fastest. */
spim_status spim_collage_expect(spim_collage *collage, const int64_t counts[3], spim_error *err);
void spim_collage_clear(spim_collage *collage);

/* `owned` is NULL for a volume that is a whole piece. */
spim_status spim_collage_add(spim_collage *collage, int piece, spim_volume *volume,
                             const spim_box *owned, spim_progress progress, spim_error *err);
/* After the last brick of a row (axis 0), and then of a slab (axis 1). */
spim_status spim_collage_wrap(spim_collage *collage, int piece, int axis, spim_error *err);
/* Adds a sheet of voxels that lie further along an axis than all so far. */
spim_status spim_collage_append(spim_collage *collage, int piece, int axis, const spim_sheet *from,
                                spim_error *err);

#endif

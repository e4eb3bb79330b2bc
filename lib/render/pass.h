/* One pass over the voxels of one piece: each brick is loaded once, while the one before it is
 * cast for every camera. */
#ifndef SPIM_RENDER_PASS_H
#define SPIM_RENDER_PASS_H

#include "render/collage.h"
#include "volume/bricks.h"
#include "volume/census.h"
#include "volume/residency.h"

typedef struct {
    spim_residency *residency;
    spim_census *census;
    int piece;
    spim_collage *collages; /* one for each camera; none if the pass only surveys */
    int count;
    bool surveys;        /* so it reads every voxel, and not only those in sight */
    spim_traits assumed; /* of the whole */
    spim_bricks bricks;
} spim_pass;

/* Fills in the bricks' spec and halo from the other fields, and gives the blocks to go through. */
spim_box spim_pass_prepare(spim_pass *pass, spim_volume_spec whole);

spim_status spim_pass_run(spim_pass *pass, spim_box blocks, spim_progress progress,
                          spim_error *err);

/* The device memory that bricks take at most, out of a budget. */
uint64_t spim_pass_device_bytes(const spim_residency *residency);

#endif

/* Casting one channel's rays over one tile, in launches that are short enough for a watchdog.
 *
 * With one ray a pixel, the rays go straight into the layers. With more, or with interleaved
 * parts, patches of rays go into the pool, and each pixel then takes its own from there. */
#ifndef SPIM_RENDER_PATCHES_H
#define SPIM_RENDER_PATCHES_H

#include "render/shot.h"
#include "render/sweep.h"

typedef struct {
    spim_shot *shot;
    spim_volume *volume;
    spim_rays rays;
    spim_rect rect;
    spim_kernel *kernel;
    bool is_swept;
    sweep_job sweep;
    int parts;
    float sign; /* 1 if a pixel takes the largest of its rays, -1 if the smallest */
} spim_caster;

spim_status spim_caster_run(spim_caster *self, int first_part, int last_part,
                            spim_progress progress, spim_error *err);

#endif

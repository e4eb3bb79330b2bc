/* Progressive frames: the best voxels at hand, while better ones load.
 *
 * A ladder of previews, each of which reads eight times as much as the last, ends in an overview of
 * the whole crop. That is the volume itself if it fits. If not, it gets a third of the budget, and
 * the rest goes to two close-ups of what is in sight: the one on show, and the one that loads. */
#ifndef SPIM_RENDER_DETAIL_H
#define SPIM_RENDER_DETAIL_H

#include "render/shot.h"
#include "render/stand_in.h"

/* Starts zeroed. */
typedef struct {
    spim_stand_in_sources sources;
    spim_stand_in shown, coming; /* close-ups */
    uint64_t key;                /* a hash of the overview that they belong to */
} spim_detail;

void spim_detail_clear(spim_detail *detail);

/* Gives the shot its volumes and surveys, and moves its layout to the stand-ins that they hold. */
spim_status spim_detail_supply(spim_renderer *renderer, spim_shot *shot, spim_progress progress,
                               spim_error *err);

#endif

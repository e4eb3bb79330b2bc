/* Progressive frames: the best voxels at hand, while better ones load.
 *
 * Previews, each of which reads eight times as much as the last, end in an overview of the whole
 * crop. That is the volume itself if it fits. If not, it gets a third of the budget, and the rest
 * goes to two close-ups of what is in sight: the one on show, and the one that loads.
 * Filters that prove slow have other previews; see glimpse.h. */
#ifndef SPIM_VOLUME_LOD_H
#define SPIM_VOLUME_LOD_H

#include "spimray/render.h"
#include "volume/glimpse.h"
#include "volume/lod_level.h"

/* Starts zeroed, but for the first two, which are borrowed. */
typedef struct {
    spim_context *ctx;
    spim_brick_cache *cache;
    spim_lod_sources sources;
    spim_lod_level shown, coming; /* close-ups */
    uint64_t key;                 /* a hash of the overview that they belong to */
    spim_glimpse glimpse;
} spim_lod;

void spim_lod_clear(spim_lod *lod);

/* Fills a supply that is begun. `overview` becomes what the previews end in, unless it is NULL. */
spim_status spim_lod_supply(spim_lod *lod, const spim_render_desc *desc,
                            const spim_render_params *params, spim_supply *supply,
                            spim_selection *overview, spim_error *err);

#endif

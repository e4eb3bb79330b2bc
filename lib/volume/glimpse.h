/* What comes first of a pipeline that proves slow: a *glimpse* of the middle of the view, and then
 * all that is in view. Slowness is measured, since it depends on the device as much as on the
 * steps.
 */
#ifndef SPIM_VOLUME_GLIMPSE_H
#define SPIM_VOLUME_GLIMPSE_H

#include "scene/desc.h"

/* Stands between a load and its caller's progress, and cancels filtering that would take long. */
typedef struct {
    spim_progress caller;
    double since; /* the first report of filtering; 0 before that */
    double share; /* of the load, that a glimpse can afford; 0 unless it has cancelled */
} spim_patience;

spim_progress spim_patience_begin(spim_patience *self, spim_progress caller);

/* Starts zeroed. */
typedef struct {
    uint64_t key;  /* of the voxels that proved slow; see spim_glimpse_key */
    double voxels; /* that a glimpse can afford */
    /* For each instance its glimpse, and then for each what is in view. The second are the first
     * again if the view holds most of the volume. */
    spim_box *boxes;
} spim_glimpse;

uint64_t spim_glimpse_key(const spim_render_desc *desc);
/* Of those instances that filters compute. */
double spim_filtered_voxels(const spim_instance *instances, int count);
/* Chooses the boxes for the description's view. */
spim_status spim_glimpse_aim(spim_glimpse *self, const spim_render_desc *desc, spim_error *err);
/* Whether the middle of the view has left them. */
bool spim_glimpse_misses(const spim_glimpse *self, const spim_render_desc *desc);
void spim_glimpse_clear(spim_glimpse *self);

/* Whether a step of a pipeline lies behind it. */
bool spim_source_is_filtered(const spim_source *source);

#endif

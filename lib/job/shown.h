/* What a scene shows of its filtered inputs, for outputs that are no pictures. */
#ifndef SPIM_JOB_SHOWN_H
#define SPIM_JOB_SHOWN_H

#include "filter/object_table.h"
#include "scene/placement.h"

/* Starts zeroed, apart from the context and the scene. */
typedef struct {
    spim_context *ctx;
    const spim_scene *scene;
    spim_source *inputs[SPIM_MAX_SHOWN]; /* held; after their filters */
    spim_world world;
    spim_half_space cuts[SPIM_MAX_CLIPS + 2]; /* what the clipping planes and the slab keep */
    int cut_count;
    bool *chosen; /* for each channel of each input */
} spim_showing;

/* It needs closing after a failure too. */
spim_status spim_showing_open(spim_showing *self, spim_error *err);
void spim_showing_close(spim_showing *self);

/* The channels on show, cut, cropped and deskewed. */
spim_status spim_showing_volume(spim_showing *self, spim_source **out, spim_error *err);
/* Their objects, or those of the scene's labels. They are counted on the scan's own voxels, and
 * only their lengths are deskewed. The caller destroys *out after a failure too. */
spim_status spim_showing_measure(spim_showing *self, spim_progress progress,
                                 spim_object_table **out, spim_error *err);

#endif

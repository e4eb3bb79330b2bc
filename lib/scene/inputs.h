/* The sources that a renderer keeps open from one frame to the next. */
#ifndef SPIM_SCENE_INPUTS_H
#define SPIM_SCENE_INPUTS_H

#include "base/log.h"
#include "scene/fusing.h"

typedef struct {
    spim_source *source;
    uint64_t key; /* a hash of its path, how it was opened, and its filters */
} spim_opened;

/* Starts zeroed. */
typedef struct {
    spim_sources shown;      /* borrowed from `opened` */
    const spim_source *lead; /* among them; see spim_clock_lead */
    spim_opened *opened;
    int opened_count;
    spim_fusions fusions;
} spim_inputs;

/* Opens what the scene needs and is not open yet, and closes the rest. After a failure the earlier
 * sources stay, and with them their volumes. */
spim_status spim_inputs_update(spim_inputs *inputs, spim_context *ctx, const spim_scene *scene,
                               spim_progress progress, spim_error *err);
void spim_inputs_clear(spim_inputs *inputs);

/* These two are for outputs that are no pictures. `firsts` has each input's first series, or NULL
 * for one that is not open. */

/* All series, after the steps that take each tile. `tiles` needs clearing after a failure too. */
spim_status spim_inputs_open_tiles(spim_inputs *tiles, spim_context *ctx, const spim_scene *scene,
                                   spim_source *const *firsts, spim_progress progress,
                                   spim_error *err);
/* All series of one input as one volume, after the scene's filters. What `tiles` holds, which may
 * be zeroed, is not opened again. */
spim_status spim_inputs_open_fused(const spim_inputs *tiles, spim_context *ctx,
                                   const spim_scene *scene, spim_source *const *firsts, int index,
                                   spim_source **out, spim_error *err);

#endif

/* The voxels that are loaded for a description: its own instances or coarser ones, each as one
 * volume. A selection can outlive its description. */
#ifndef SPIM_VOLUME_SELECTION_H
#define SPIM_VOLUME_SELECTION_H

#include "scene/desc.h"
#include "volume/brick_cache.h"
#include "volume/lattice.h"

/* Starts zeroed, and holds the sources. */
typedef struct {
    spim_instance *instances;
    spim_volume_request *requests;
    int count;
    int64_t factors[3];
} spim_selection;

/* Both replace what the selection held. */
spim_status spim_selection_make(const spim_render_desc *desc, const int64_t factors[3],
                                spim_selection *selection, spim_error *err);
spim_status spim_selection_copy(const spim_selection *from, spim_selection *selection,
                                spim_error *err);
void spim_selection_clear(spim_selection *selection);

/* What is known of the voxels of one instance. */
typedef struct {
    const spim_statistics *statistics; /* NULL if it is empty */
    spim_affine world_from_voxel;
    uint64_t serial; /* changes with the statistics */
} spim_known;

/* What a picture is made from. The arrays have an entry for each instance. Starts zeroed. */
typedef struct {
    spim_selection resident; /* empty if the voxels stream */
    spim_volume **volumes;
    spim_known *known;
    spim_lattice *lattices; /* borrowed, and for each channel */
    int64_t reduction[3];
    /* As in spim_frame_info. A preview shows other voxels than its scene asks for. */
    double loaded;
    bool is_preview, skips_voxels;
} spim_supply;

/* Empties it, with room for the description's instances. */
spim_status spim_supply_begin(spim_supply *supply, const spim_render_desc *desc,
                              const int64_t factors[3], spim_error *err);
/* Makes a selection the resident one, and loads what the cache lacks. */
spim_status spim_supply_require(spim_supply *supply, const spim_selection *selection,
                                spim_brick_cache *cache, spim_progress progress, spim_error *err);
/* Takes the statistics from the volumes that are resident now. */
void spim_supply_learn(spim_supply *supply);
void spim_supply_clear(spim_supply *supply);

#endif

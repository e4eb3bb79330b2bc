/* The fused volumes of a scene: of an input's tiles, and of channels that must share a grid. Picked
 * labels are kept among them. */
#ifndef SPIM_SCENE_FUSING_H
#define SPIM_SCENE_FUSING_H

#include "scene/desc.h"

enum { SPIM_KEPT_FUSIONS = 64 };

/* Those that were used last. They stay the same sources from frame to frame, so that their volumes
 * are found again. Starts zeroed, but for the logger. */
typedef struct spim_fusions {
    spim_logger *logger;
    struct {
        spim_source *source; /* held */
        uint64_t key;
    } kept[SPIM_KEPT_FUSIONS]; /* the latest first */
    int count;
} spim_fusions;

/* In these two, `fusions` may be NULL. The caller holds what it finds, and keeps its own hold. */
spim_source *spim_fusions_find(spim_fusions *fusions, uint64_t key);
void spim_fusions_keep(spim_fusions *fusions, uint64_t key, spim_source *source);
/* Lets go of those whose first part is neither among the others nor `is_open`, which may be NULL.
 */
void spim_fusions_prune(spim_fusions *fusions, bool (*is_open)(void *user, const spim_source *),
                        void *user);

/* All series of one input, where the scene puts them: after its voxel size, deskew and translation.
 * The result is in the world of the first input's file, and its series_zero is the scene's zero.
 * The caller gives up *out. */
spim_status spim_fuse_tiles(const spim_scene *scene, const spim_sources *sources, int input,
                            spim_source **out, spim_error *err);

/* Gives the channels whose mode shares a ray one box and one map, unless they have that already.
 * The grid has the finest of their voxels, and the axes of the channel with those. */
spim_status spim_desc_share_grid(spim_render_desc *desc, spim_fusions *fusions, spim_error *err);

#endif

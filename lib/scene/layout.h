/* The poses of a scene's sources beside each other, before its filters and its deskew. */
#ifndef SPIM_SCENE_LAYOUT_H
#define SPIM_SCENE_LAYOUT_H

#include "base/log.h"
#include "scene/scene.h"
#include "source/pose.h"

/* A scene's open sources. */
typedef struct {
    spim_source **at; /* input i of the s-th series on show is at[s * input_count + i] */
    int series;
    spim_source *labels;          /* or NULL */
    struct spim_fusions *fusions; /* where what is fused of them is kept, or NULL */
} spim_sources;

/* The index of the labels, beside those into `at`. */
enum { SPIM_THE_LABELS = -1 };

static inline spim_source *spim_sources_at(const spim_sources *sources, int index)
{
    return index == SPIM_THE_LABELS ? sources->labels : sources->at[index];
}

static inline bool spim_scene_places_separately(const spim_scene *scene)
{
    return spim_scene_number(scene, SPIM_OPT_PLACEMENT, 0) == SPIM_PLACEMENT_SEPARATE;
}

/* One of the sources as the scene was given it, or has fused it, before its own filters. */
const spim_source *spim_given_source(const spim_scene *scene, const spim_sources *sources,
                                     int index);
/* Whether the scene has fused it. Its voxel size, deskew and translation are then applied. */
bool spim_scene_has_fused(const spim_scene *scene, const spim_sources *sources, int index);
/* An input that has only one series stands beside each of the others'. */
int spim_series_of_input(const spim_scene *scene, const spim_sources *sources, int input);

/* Whether the option voxel-size has a say on a source, and the size that it then has at its finest
 * level, beside the first input. A size that was stored for another file gives only the axes that
 * this one does not state. */
bool spim_scene_resizes(const spim_scene *scene, const spim_source *source);
spim_vec spim_scene_voxel_size(const spim_scene *scene, const spim_source *first,
                               const spim_source *source);
/* Replaces what the scene had stored for another file by what is used for this one. */
spim_status spim_scene_settle_stored(spim_scene *scene, const spim_source *file, spim_error *err);

/* In the world of the first input's file. */
spim_pose spim_layout_pose(const spim_scene *scene, const spim_sources *sources, int index);
/* The map of the finest level, for the option placement=separate. *model is the index of the source
 * whose map it takes. */
spim_affine spim_layout_separate(const spim_scene *scene, const spim_sources *sources, int index,
                                 spim_region volume, int *model);

/* Says which voxel sizes are assumed. */
void spim_layout_explain_sizes(const spim_scene *scene, const spim_sources *sources,
                               spim_logger *logger);

#endif

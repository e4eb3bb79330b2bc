/* Where a scene's sources lie in the world, and what its crop leaves of each. */
#ifndef SPIM_SCENE_PLACEMENT_H
#define SPIM_SCENE_PLACEMENT_H

#include "base/log.h"
#include "math/deskew.h"
#include "scene/scene.h"
#include "source/source.h"

/* A scene's open sources. */
typedef struct {
    spim_source **at; /* input i of the s-th series on show is at[s * input_count + i] */
    int series;
    spim_source *labels; /* or NULL */
} spim_sources;

typedef struct {
    spim_bounds whole, cropped; /* the boxes around all sources */
    double finest_pixel;        /* the smallest dx or dy */
    bool calibrated;
    int series;

    /* The voxels that the crop counts: those of the first input's finest level, or with several
     * series a grid of the same voxel size over all of them. */
    spim_affine world_from_grid;
    int64_t grid_shape[3];
} spim_world;

spim_status spim_world_measure(const spim_scene *scene, const spim_sources *sources,
                               spim_world *world, spim_error *err);

/* The source that a pipeline began with. */
static inline const spim_source *spim_source_unfiltered(const spim_source *source)
{
    while (source->input) source = source->input;
    return source;
}

/* Whether its voxels come, through any filters, from a level of a pyramid that may be averaged. */
static inline bool spim_source_may_be_averaged(const spim_source *source)
{
    source = spim_source_unfiltered(source);
    return source->opened_as.level > 0 && !source->levels_keep_maxima;
}

/* Whether the option voxel-size has a say on a source, and the size that it then has at its finest
 * level. A size that was stored for another file gives only the axes that this one does not state.
 */
bool spim_scene_resizes(const spim_scene *scene, const spim_source *source);
spim_vec spim_scene_voxel_size(const spim_scene *scene, const spim_source *source);
/* Replaces what the scene had stored for another file by what is used for this one. */
spim_status spim_scene_settle_stored(spim_scene *scene, const spim_source *file, spim_error *err);

/* False if the scene has none. */
bool spim_scene_deskew(const spim_scene *scene, spim_deskew *deskew);

/* From the voxels of a source that is a level of a pyramid to those of its finest level. */
spim_affine spim_finest_from_level(const spim_source *source);

/* The map from one of the sources to the world. */
spim_affine spim_placement(const spim_scene *scene, const spim_sources *sources,
                           const spim_source *source, int64_t time, int64_t channel);

/* What the crop leaves of a source; it may be empty. */
spim_box spim_crop_of(const spim_scene *scene, const spim_world *world, const spim_source *source,
                      const spim_affine *world_from_voxel);

/* Says what is assumed: voxel sizes that are not stated, a scan's geometry, a crop that ends early.
 */
void spim_placement_explain(const spim_scene *scene, const spim_sources *sources,
                            const spim_world *world, spim_logger *logger);

#endif

/* Where a scene's sources lie in the world, and what its crop leaves of each. */
#ifndef SPIM_SCENE_PLACEMENT_H
#define SPIM_SCENE_PLACEMENT_H

#include "math/deskew.h"
#include "scene/layout.h"

typedef struct {
    spim_bounds whole, cropped; /* the boxes around all sources */
    double finest_pixel;        /* the smallest dx or dy */
    bool calibrated;
    int series;

    /* The voxels that the crop counts: those of the first input's finest level, or with several
     * series those of its fused volume. */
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

/* The scene's deskew, or else the one that the source's file states. One that states none, and has
 * the shape of the first input, goes with that. False if there is none. */
bool spim_scene_deskew(const spim_scene *scene, const spim_source *source, const spim_source *first,
                       spim_deskew *deskew);

/* What the option translate adds to an input, or to the labels. */
spim_status spim_translation_check(const spim_scene *scene, spim_error *err);
spim_vec spim_translation_of(const spim_scene *scene, int input);
/* What the option tile-shifts adds to a series, when all are on show. */
spim_vec spim_tile_shift_of(const spim_scene *scene, int64_t series);

/* The map from one of the sources to the world, whose zero is the first input's corner. */
spim_affine spim_placement(const spim_scene *scene, const spim_sources *sources, int index,
                           int64_t time, int64_t channel);
/* The same for its finest level. */
spim_affine spim_placement_of_finest(const spim_scene *scene, const spim_sources *sources,
                                     int index, int64_t time, int64_t channel);
/* Where the scene's zero lies in the world of the first input's file. */
spim_vec spim_placement_zero(const spim_scene *scene, const spim_sources *sources);
/* Whether that map deskews it. */
bool spim_placement_skews(const spim_scene *scene, const spim_sources *sources, int index);
/* How it came by that place. */
spim_fit spim_placement_fit(const spim_scene *scene, const spim_sources *sources, int index);

/* What the crop leaves of a source; it may be empty. */
spim_box spim_crop_of(const spim_scene *scene, const spim_world *world, const spim_source *source,
                      const spim_affine *world_from_voxel);

/* Warns of places that are guessed, and of those that look wrong. */
void spim_placement_warn(const spim_scene *scene, const spim_sources *sources, spim_logger *logger);
/* The same, and says what is assumed: voxel sizes, a scan's geometry, a crop that ends early.
 * `world` is NULL for tiles that are about to be fused. */
void spim_placement_explain(const spim_scene *scene, const spim_sources *sources,
                            const spim_world *world, spim_logger *logger);

#endif

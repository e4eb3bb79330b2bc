/* From a scene's inputs to sources. */
#ifndef SPIM_SCENE_OPEN_H
#define SPIM_SCENE_OPEN_H

#include "math/deskew.h"
#include "scene/scene.h"

/* How the scene's files are read. Its texts are the scene's. Of all series, it gives the first. */
spim_open_params spim_scene_open_params(const spim_scene *scene);

/* Opens an input without its filters. */
spim_status spim_input_open(spim_context *ctx, const spim_scene *scene, const spim_input *input,
                            const spim_open_params *params, spim_source **out, spim_error *err);

/* The start of the pipeline of the index-th of `inputs`, with the scene's voxel size. */
spim_status spim_scene_begin_steps(spim_context *ctx, const spim_scene *scene,
                                   spim_source *const *inputs, int index, spim_source **out,
                                   spim_error *err);
/* One of the scene's steps for the index-th of `inputs`, which are all of its inputs. */
spim_status spim_scene_add_step(const spim_scene *scene, int step, spim_source *const *inputs,
                                int index, spim_source *before, spim_source **out, spim_error *err);

/* Labels of the size of the unfiltered data go through its geometry steps. Others stay as they are.
 */
spim_status spim_labels_align(const spim_source *filtered, spim_source *labels, spim_source **out,
                              spim_error *err);

static inline bool spim_scene_asks_for_all_series(const spim_scene *scene)
{
    return spim_scene_has(scene, SPIM_OPT_SERIES) &&
           spim_scene_number(scene, SPIM_OPT_SERIES, 0) < 0;
}

/* How many series of an input are on show. `first` is what spim_input_open gave for it. */
int spim_scene_series_count(const spim_scene *scene, int index, const spim_source *first);

/* The stage scan that a step goes by, as spim_step_context has it. */
spim_deskew spim_scene_scan_for(const spim_scene *scene, int step);

#endif

/* From a scene's inputs to sources. */
#ifndef SPIM_SCENE_OPEN_H
#define SPIM_SCENE_OPEN_H

#include "scene/scene.h"

/* How the scene's files are read. Its texts are the scene's. Of all series, it gives the first. */
spim_open_params spim_scene_open_params(const spim_scene *scene);

/* Opens an input without its filters. */
spim_status spim_input_open(spim_context *ctx, const spim_input *input,
                            const spim_open_params *params, spim_source **out, spim_error *err);

static inline bool spim_scene_shows_all_series(const spim_scene *scene)
{
    return spim_scene_number(scene, SPIM_OPT_SERIES, 0) < 0;
}

#endif

/* A scene of a few voxels that needs the same kernels as another. */
#ifndef SPIM_SCENE_MINIATURE_H
#define SPIM_SCENE_MINIATURE_H

#include "scene/desc.h"

/* Of its first channel. The caller destroys *out, after a failure too. */
spim_status spim_scene_miniature(const spim_scene *scene, const spim_render_desc *desc,
                                 spim_scene **out, spim_error *err);

#endif

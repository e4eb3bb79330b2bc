/* Which voxels a camera sees, and where in its picture. */
#ifndef SPIM_SCENE_SIGHT_H
#define SPIM_SCENE_SIGHT_H

#include "scene/desc.h"

/* The part of `box` that rays come within `margin` voxels of. It may be empty. */
spim_box spim_box_in_sight(const spim_render_desc *desc, const spim_instance *instance,
                           spim_box box, const int64_t margin[3]);

/* The outline of some voxels in the picture, as u and v; false if not all are before the eye. */
bool spim_box_outline(const spim_camera *camera, const spim_instance *instance, spim_box box,
                      spim_bounds *outline);

#endif

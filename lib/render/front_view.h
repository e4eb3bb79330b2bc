/* The view that a bare `render` gives, the maximum along z with a pixel on each voxel, is what the
 * survey gathered while the volume streamed in. It is copied, sparing a second pass over memory. */
#ifndef SPIM_RENDER_FRONT_VIEW_H
#define SPIM_RENDER_FRONT_VIEW_H

#include "render/canvas.h"
#include "render/rays.h"

/* Whether the rays would find exactly the survey's values. */
bool spim_is_front_view(const spim_voxel_space *space, const spim_rays *rays);

spim_status spim_front_view_copy(const spim_survey *survey, const spim_rays *rays, spim_rect rect,
                                 spim_canvas *canvas, spim_error *err);

#endif

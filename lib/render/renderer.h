/* The renderer's entry points, for pictures without overlays, panels or supersampling. */
#ifndef SPIM_RENDER_RENDERER_H
#define SPIM_RENDER_RENDERER_H

#include "spimray/render.h"

/* As spim_render. */
spim_status spim_render_plain(spim_renderer *renderer, const spim_scene *scene,
                              const spim_render_params *params, spim_frame **out, spim_error *err);

#endif

/* From the renderer's plain frames to the figure that a scene asks for. */
#include "render/renderer.h"

spim_status spim_render(spim_renderer *renderer, const spim_scene *scene,
                        const spim_render_params *params, spim_frame **out, spim_error *err)
{
    return spim_render_plain(renderer, scene, params, out, err);
}

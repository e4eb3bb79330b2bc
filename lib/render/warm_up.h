/* Has the driver compile a scene's kernels while its voxels load, by rendering a few others alike
 * on a thread of its own. */
#ifndef SPIM_RENDER_WARM_UP_H
#define SPIM_RENDER_WARM_UP_H

#include "os/background.h"
#include "render/renderer.h"

/* Starts zeroed. */
typedef struct {
    spim_context *ctx;
    spim_scene *scene; /* NULL if nothing runs */
    uint64_t layers;
    spim_background background;
    spim_chore chore;
} spim_warm_up;

/* Does nothing where loading is quick, and keeps quiet about what fails. */
void spim_warm_up_begin(spim_warm_up *self, const spim_renderer *renderer, const spim_scene *scene,
                        const spim_render_desc *desc, uint64_t layers);
void spim_warm_up_end(spim_warm_up *self);

#endif

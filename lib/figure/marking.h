/* Drawing annotations into a panel, on all cores. */
#ifndef SPIM_FIGURE_MARKING_H
#define SPIM_FIGURE_MARKING_H

#include "figure/bitmap.h"
#include "scene/annotations.h"

/* How the volume hides what lies in it, as a plane each of the panel's pixels. A thing shows fully
 * up to the depth `near`, by the share `left` from `far` on, and log-linearly between. */
typedef struct {
    float *near, *far, *left; /* NULL if the volume hides nothing */
} spim_veil;

/* It starts clear: `near` and `far` are infinite. */
spim_status spim_veil_create(const spim_camera *camera, spim_veil *veil, spim_error *err);
void spim_veil_clear(spim_veil *veil);

/* The bitmap has the size of the camera, which has `samples` pixels for each of the figure's. */
spim_status spim_annotations_draw(const spim_annotations *annotations, const spim_render_desc *desc,
                                  int samples, spim_veil veil, spim_bitmap bitmap,
                                  spim_progress progress, spim_error *err);

#endif

/* Drawing annotations into a panel, on all cores. */
#ifndef SPIM_FIGURE_MARKING_H
#define SPIM_FIGURE_MARKING_H

#include "figure/bitmap.h"
#include "scene/annotations.h"

/* How the volume hides what lies in it, as planes of depths with the panel's pixels. Nothing shows
 * behind `wall`. Before it, a thing shows fully up to `near`, by 1 - `opacity` from `far` on, and
 * log-linearly between. NaN hides nothing, and neither does a plane that is NULL. */
typedef struct {
    float *wall, *near, *far, *opacity;
} spim_veil;

/* The bitmap has the size of the camera, which has `samples` pixels for each of the figure's. */
spim_status spim_annotations_draw(const spim_annotations *annotations, const spim_render_desc *desc,
                                  int samples, bool is_draft, spim_veil veil, spim_bitmap bitmap,
                                  spim_progress progress, spim_error *err);

#endif

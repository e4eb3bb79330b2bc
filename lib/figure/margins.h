/* The room around a figure's panels that keeps its overlays off the specimen. */
#ifndef SPIM_FIGURE_MARGINS_H
#define SPIM_FIGURE_MARGINS_H

#include "figure/grid.h"

/* Only a legend is too large for a corner. A size that is given belongs to the view. */
bool spim_margins_are_automatic(const spim_scene *scene);

/* Raises `margins` to what the scene's overlays need around the panels of a grid without any. */
spim_status spim_margins_widen(const spim_scene *scene, const spim_render_desc *desc,
                               const spim_grid *grid, int margins[4], spim_error *err);

#endif

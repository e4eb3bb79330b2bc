/* Where the panels of a figure lie. */
#ifndef SPIM_FIGURE_GRID_H
#define SPIM_FIGURE_GRID_H

#include "render/canvas.h"
#include "scene/camera.h"

/* A picture without panels is a grid of one. */
typedef struct {
    spim_panels kind;
    int size[2];
    double pixel; /* the value of pixel-size that gives this figure */
    int count, main_panel, columns, rows, gap;
    int first[2],
        others[2]; /* the width of the first column and height of the first row; the rest */
} spim_grid;

/* The main panel is the merge, or the view that the camera options describe. */
spim_status spim_grid_measure(const spim_scene *scene, const spim_layout *layout,
                              spim_logger *logger, spim_grid *grid, spim_error *err);
spim_rect spim_grid_panel(const spim_grid *grid, int index);

/* Sets what the scene leaves automatic, so that it gives this grid whatever the camera. */
spim_status spim_grid_store(const spim_grid *grid, spim_scene *scene, spim_error *err);

#endif

/* Where the panels of a figure lie. */
#ifndef SPIM_FIGURE_GRID_H
#define SPIM_FIGURE_GRID_H

#include "scene/desc.h"

/* A picture without panels is a grid of one. */
typedef struct {
    spim_panels kind;
    int size[2];
    double pixel; /* the value of pixel-size that gives this figure */
    int count, main_panel, columns, rows, gap;
    int margins[4]; /* left, top, right and bottom of each panel; `size` includes them */
    int first[2],
        others[2]; /* the width of the first column and height of the first row; the rest */
} spim_grid;

spim_grid spim_grid_of_one(const spim_camera *camera);
/* The main panel is the merge, or the view that the camera options describe. */
spim_status spim_grid_measure(const spim_scene *scene, const spim_render_desc *desc,
                              spim_grid *grid, spim_error *err);
/* Grows a grid that has no margins by these. */
spim_status spim_grid_add_margins(spim_grid *grid, const int margins[4], spim_error *err);
/* The size without the margins. */
int spim_grid_inner_size(const spim_grid *grid, int side);
/* Whether its one panel is the whole picture. */
bool spim_grid_is_plain(const spim_grid *grid);

spim_rect spim_grid_panel(const spim_grid *grid, int index);
/* A panel with its margins. */
spim_rect spim_grid_cell(const spim_grid *grid, int index);

/* Sets the scene's size, margins and columns, and the pixel size unless a given size decides that.
 */
spim_status spim_grid_settle(const spim_grid *grid, spim_scene *scene, spim_error *err);
/* Sets the pixel size in any case, so that the scene gives this grid whatever the camera. */
spim_status spim_grid_store(const spim_grid *grid, spim_scene *scene, spim_error *err);

#endif

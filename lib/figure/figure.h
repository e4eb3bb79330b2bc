/* A figure: the plain pictures, or views, that a scene needs, and how they become its frame. */
#ifndef SPIM_FIGURE_FIGURE_H
#define SPIM_FIGURE_FIGURE_H

#include "figure/grid.h"
#include "spimray/render.h"

/* Starts zeroed, and a scene that needs nothing but its plain frame leaves most of it so. */
typedef struct {
    const spim_scene *scene;
    spim_layout layout;
    spim_grid grid;
    int supersample;
    spim_progress progress;

    /* A scene for each panel, starting with the main one; then, if it is supersampled, each of
     * those again at the finer pixel size. */
    spim_scene **scenes;
    int scene_count;
    int coarse_views; /* how many of the first are rendered; all of the finer ones are */

    spim_frame *frame; /* in the making */
} spim_figure;

/* figure_plan.c. It may render once, for windows that the panels must share. The figure needs
 * clearing after a failure too. */
spim_status spim_figure_plan(spim_renderer *renderer, const spim_scene *scene,
                             const spim_render_params *params, spim_figure *figure,
                             spim_error *err);
void spim_figure_clear(spim_figure *figure);
int spim_figure_views(const spim_figure *figure);
const spim_scene *spim_figure_view(const spim_figure *figure, int view);

static inline int spim_figure_scene_of(const spim_figure *figure, int view)
{
    return view < figure->coarse_views ? view : figure->grid.count + view - figure->coarse_views;
}

/* The place in the grid of one of the scenes. */
static inline int spim_figure_panel(const spim_figure *figure, int scene)
{
    return (figure->grid.main_panel + scene) % figure->grid.count;
}

/* figure_compose.c. Takes the views' frames, in order. After the last, the frame is finished. */
spim_status spim_figure_add(spim_figure *figure, int view, spim_frame *frame, spim_logger *logger,
                            spim_error *err);

#endif

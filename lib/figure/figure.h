/* A figure: the panels that a scene asks for, and what is drawn around and over them. */
#ifndef SPIM_FIGURE_FIGURE_H
#define SPIM_FIGURE_FIGURE_H

#include "figure/font.h"
#include "figure/grid.h"
#include "figure/marking.h"

/* A picture without panels is a figure of one. */
typedef struct {
    spim_render_desc desc; /* borrows the figure's arrays */
    int cell;              /* of the grid */
    int samples;           /* its camera has this many pixels for each of the cell's, each way */
    bool is_painted;       /* false if a finer one gives the cell's pixels */
    bool gives_only_values;
} spim_panel;

/* Starts zeroed, but for the scene, which is borrowed, the description and the annotations. */
typedef struct {
    const spim_scene *scene;
    spim_render_desc desc;
    spim_annotations annotations;
    spim_grid grid;
    /* The main one comes first. Those up to `panel_count` are drawn, and up to `cast_count` cast.
     */
    spim_panel *panels;
    int panel_count, cast_count;
    spim_channel_desc *plain_channels; /* of the panels that give only layers */
} spim_figure;

/* With `is_bare`, it is the description alone, whatever the scene says of panels, supersampling
 * and overlays. */
spim_status spim_figure_arrange(spim_figure *figure, bool is_bare, bool wants_layers,
                                spim_logger *logger, spim_error *err);
/* The camera of the main panel, for the pixels of a picture that is that panel and its margins. */
spim_camera spim_figure_camera(const spim_figure *figure);
/* The look must not change a channel's layers. But an offset, which comes of the window, rounds the
 * voxels that lie far from it, and channels hide each other. This adds panels that cast the layers
 * again without either, where that is needed. */
spim_status spim_figure_add_layer_panels(spim_figure *figure, bool wants_values, spim_error *err);
void spim_figure_clear(spim_figure *figure);

/* These come before and after the panels are painted. `windows` are in the data's units. The font
 * is opened when it is first needed, and is the caller's to keep. */
void spim_figure_draw_gaps(const spim_figure *figure, spim_bitmap bitmap);
spim_status spim_figure_draw_overlays(const spim_figure *figure, const double *windows,
                                      spim_bitmap bitmap, spim_font **font, spim_logger *logger,
                                      spim_error *err);

#endif

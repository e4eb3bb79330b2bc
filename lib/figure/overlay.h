/* What is drawn over one panel of a picture, and the labels that all overlays share. */
#ifndef SPIM_FIGURE_OVERLAY_H
#define SPIM_FIGURE_OVERLAY_H

#include "figure/font.h"
#include "scene/desc.h"

/* In ems. */
#define SPIM_MARGIN 0.8
#define SPIM_SMALL_TYPE 0.78

enum { SPIM_MAX_LABELS = 128 };

typedef struct {
    /* The caller fills these in. */
    const spim_scene *scene;
    const spim_render_desc *desc;

    const double *windows;
    spim_font *font;
    spim_logger *logger;
    spim_bitmap bitmap;
    double em; /* pixels; every length follows from it */

    /* A figure has some things in one panel only, and its legend may lie beside the views. */
    bool has_view, has_caption, has_legend, has_scale;

    spim_ink ink, halo;
    spim_area taken[SPIM_MAX_LABELS]; /* the box's numbers keep out of these */
    int taken_count;
} spim_overlay;

/* Of a flag, or an option that may hold a text instead of "true". */
bool spim_overlay_is_on(const spim_scene *scene, spim_option_id id);
bool spim_scene_has_overlays(const spim_scene *scene);
bool spim_scene_has_legend(const spim_scene *scene);
double spim_overlay_em(const spim_scene *scene, const int figure_size[2], const int panel_size[2]);
spim_status spim_overlay_draw(spim_overlay *overlay, spim_error *err);

/* overlay_label.c */

/* A line of text. `align` says which point of it lies at `anchor`: 0 is its left and the top of its
 * capitals, and 1 its right and its baseline. */
typedef struct {
    const char *text;
    spim_point anchor, align;
    double size;         /* ems */
    const spim_ink *ink; /* NULL: the overlay's */
} spim_label;

spim_area spim_label_area(spim_overlay *overlay, spim_label label);
void spim_label_draw(spim_overlay *overlay, spim_label label);

void spim_overlay_take(spim_overlay *overlay, spim_area area);
/* Whether an area lies on the bitmap and clear of what is taken. */
bool spim_overlay_has_room(const spim_overlay *overlay, spim_area area);

static inline double spim_overlay_line_width(const spim_overlay *overlay)
{
    return fmax(overlay->em / 14, 1);
}

/* A file for each overlay. */
void spim_overlay_box_edges(spim_overlay *overlay);
void spim_overlay_box_ticks(spim_overlay *overlay);
void spim_overlay_tiles(spim_overlay *overlay);
void spim_overlay_axes(spim_overlay *overlay);
void spim_overlay_scale_bar(spim_overlay *overlay);
/* Whether a cell of this many pixels holds the legend of all channels. */
bool spim_legend_fits(const spim_render_desc *desc, double em, const int size[2]);
/* Returns the width that it takes at the top right. */
double spim_overlay_legend(spim_overlay *overlay);
void spim_overlay_caption(spim_overlay *overlay, double width);

/* The room that they will take, whatever the windows and the time; these draw nothing. A legend's
 * counts from the picture's corner. A caption is wider than `width` if it cannot do with that. */
spim_point spim_legend_size(spim_overlay *overlay);
spim_point spim_caption_size(spim_overlay *overlay, double width);

#endif

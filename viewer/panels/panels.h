/* The parts of the window, one file each. A panel edits the document and nothing else: undo and
 * rendering follow from that. */
#ifndef VIEWER_PANELS_PANELS_H
#define VIEWER_PANELS_PANELS_H

#include "app.h"

/* Lays out and runs one frame of the interface. */
void layout_show(app *a);

void toolbar_show(app *a, ui_rect rect);
void sidebar_show(app *a, ui_rect rect);
void picture_show(app *a, ui_rect rect);
void slices_show(app *a, ui_rect rect);
void timeline_show(app *a, ui_rect rect);
void status_show(app *a, ui_rect rect);
void progress_show(app *a, ui_rect over);
void message_box_show(app *a, ui_rect over);
void offers_show(app *a, ui_rect over);
void request_show(app *a, ui_rect over);
void welcome_show(app *a, ui_rect rect);
void help_show(app *a);

/* The sections of the sidebar. */
void channels_panel(app *a);
void rendering_panel(app *a);
void volume_panel(app *a);
void reading_panel(app *a);
void cuts_panel(app *a);
void camera_panel(app *a);
void filters_panel(app *a);
void labels_panel(app *a);
void overlays_panel(app *a);
void screenshot_panel(app *a);
void keyframes_panel(app *a);
void movie_panel(app *a);

/* controls.c: rows made from the option table. Each returns whether the option changed. */

/* The option's name, with its summary as the tooltip. */
void control_label(const char *name);
/* A switch, a menu or a field, as suits the option's type. */
bool control_option(app *a, const char *name);
bool control_slider(app *a, const char *name, span range);
/* Three numbers, which read `automatic` while the option is left automatic. */
bool control_triple(app *a, const char *name, const double automatic[3]);
/* Every option of a group in the table. */
void control_group(app *a, const char *group);

/* status.c */

phrase status_of_pointer(const app *a);
/* How the picture falls short of full quality; empty if it does not. */
phrase status_of_picture(const app *a);

/* histogram.c */

/* The channel's histogram, with handles for its window and its iso level. */
void histogram_show(app *a, int channel);
/* The values that the channel's controls span. */
span histogram_span(app *a, int channel);

/* colors.c */

/* What the colour shows at the top of its window. */
ui_color color_named(const char *name);
/* Fills a rectangle with what the colour shows across its window. */
void color_draw(ui_rect rect, const char *name);
/* A swatch that opens the choice of the channel's colour. */
void color_choice(app *a, int channel, float width);

/* guides.c: lines over a pane's picture. */

/* The whole box, the crop and the clipping plane. */
void guides_draw_cuts(const app *a, const pane *p);
void guides_draw_cursor(const app *a, const pane *p);
ui_color axis_color(int axis);

/* filter_keys.c */

/* A row for each parameter. Returns the changed step, which the caller frees with
 * spim_text_free, or NULL. *is_draft says that the user is still typing it. */
char *filter_keys_show(const char *step, bool all, bool *is_draft);

#endif

/* The parts of the window, one file each. A panel edits the document and nothing else: undo and
 * rendering follow from that. It takes the app only if it needs the window. */
#ifndef VIEWER_PANELS_PANELS_H
#define VIEWER_PANELS_PANELS_H

#include "app.h"
#include "session/guides.h"

/* Lays out and runs one frame of the interface. */
void layout_show(app *a);

void toolbar_show(app *a, ui_rect rect);
void sidebar_show(app *a, ui_rect rect);
void picture_show(app *a, ui_rect rect);
void slices_show(app *a, ui_rect rect);
void welcome_show(app *a, ui_rect rect);
void help_show(app *a);
void timeline_show(session *s, ui_rect rect);
void objects_show(session *s, ui_rect rect);
void tool_box_show(app *a, ui_rect over);
/* Returns whether one was opened. */
bool recent_list_show(session *s, float width);
void status_show(session *s, ui_rect rect);
void progress_show(session *s, ui_rect over);
void message_box_show(session *s, ui_rect over);
void offers_show(session *s, ui_rect over);
void consent_box_show(session *s, ui_rect over);

/* The sections of the sidebar. */
bool series_panel_applies(const session *s);
void series_panel(session *s);
bool stitch_panel_applies(const session *s);
void stitch_panel(session *s);
void channels_panel(app *a);
void rendering_panel(session *s);
void volume_panel(session *s);
void reading_panel(session *s);
void cuts_panel(session *s);
void camera_panel(session *s);
void overlays_panel(session *s);
void screenshot_panel(session *s);
void keyframes_panel(session *s);
void annotations_panel(app *a);
void filters_panel(app *a);
void labels_panel(app *a);
void label_controls(session *s);
void movie_panel(app *a);

/* controls.c: rows made from the option table. Each returns whether the option changed. */

/* The option's name, with its summary as the tooltip. */
void control_label(const char *name);
/* A switch, a menu or a field, as suits the option's type. */
bool control_option(session *s, const char *name);
bool control_slider(session *s, const char *name, span range);
/* Three numbers, which read `automatic` while the option is left automatic. */
bool control_triple(session *s, const char *name, const double automatic[3]);
/* Every option of a group in the table. */
void control_group(session *s, const char *group);

/* histogram.c */

/* The channel's histogram, with handles for its window and its iso level. */
void histogram_show(session *s, int channel);
/* The values that the channel's controls span. */
span histogram_span(session *s, int channel);

/* curve_plot.c. In the `frame`, the window and the opacity run from end to end. */

/* Returns whether the touch is for the curve. */
bool curve_plot_edit(session *s, int channel, const ui_touch *touch, ui_rect frame);
void curve_plot_draw(const session *s, int channel, ui_rect plot, ui_rect frame, bool is_hovered);
/* The row with the curve as text. */
void curve_field_show(session *s, int channel);

/* light_dial.c */

void light_dial_show(session *s);

/* colors.c */

/* What the colour shows at the top of its window. */
ui_color color_named(const char *name);
/* Fills a rectangle with what the colour shows across its window. */
void color_draw(ui_rect rect, const char *name);
/* A swatch that opens the choice of the channel's colour. */
void color_choice(session *s, int channel, float width);

/* guides.c: lines over a pane's picture. */

/* The whole box, the crop and the clipping plane, with their handles. */
void guides_draw_cuts(const session *s, ui_rect rect);
void guides_draw_cursor(const session *s, int index, ui_rect rect);
/* The ruler, the placed points and the chosen object. */
void guides_draw_marks(const session *s, int index, ui_rect rect);

/* filter_keys.c */

/* A row for each parameter. Returns the changed step, which the caller frees with
 * spim_text_free, or NULL. *is_draft says that the user is still typing it. */
char *filter_keys_show(const char *step, bool all, bool *is_draft);

#endif

/* The controls that panels are made of. Those that edit a value return whether it changed. */
#ifndef VIEWER_UI_WIDGETS_H
#define VIEWER_UI_WIDGETS_H

#include "session/phrase.h"
#include "ui/ui.h"

enum { LABEL_WIDTH = 98, NUMBER_WIDTH = 62, ICON_WIDTH = UI_ROW_HEIGHT };

#define UI_REST (-1e-30f) /* as a width: the rest of the row */

/* What a track spans. A typed number may lie beyond it. */
typedef struct {
    double min, max;
    bool logarithmic, whole;
} span;

/* Cut in the middle to fit `width`. */
phrase phrase_fitted(const char *text, float width);
/* A floating region, centred across `over`, with its top at `y`. End it with ui_region_end. */
void widget_box_begin(const char *name, ui_rect over, float y, float width);
/* A title that folds what follows. Returns whether that shows. */
bool widget_section(const char *title, bool *folded);
/* The left column of a row. `help` may be NULL. */
void widget_label(const char *label, const char *help);
/* The width of each of `count` controls that share the rest of the row. */
float widget_share(int count);
bool widget_button(const char *label, float width, bool chosen, const char *help);
/* A button with no background, for a symbol or the toolbar. */
bool widget_flat(const char *label, float width, bool chosen, const char *help);
bool widget_number(const char *label, double *value, float width);
/* Moves the nearest of `count` ascending values, which keep their order. */
bool widget_track(const char *label, double *values, int count, span range, float width);
/* A track and a number, over the rest of the row. */
bool widget_slider(const char *label, double *value, span range);
bool widget_range(const char *label, double ends[2], span range);
/* The newly chosen one of the NULL-terminated `choices`, or NULL. */
const char *widget_choice(const char *label, const char *shown, const char *const *choices,
                          float width);
/* Two buttons that move a row of a list. Returns -1 for up, 1 for down, else 0. */
int widget_order(int index, int count);
void widget_progress(double fraction, float width);
void widget_rule(void);

#endif

/* The per-channel options, read and written one channel at a time. A channel's number counts
 * across all inputs, and its place only those that are shown. */
#ifndef VIEWER_CHANNELS_H
#define VIEWER_CHANNELS_H

#include "app.h"

/* -1 if the channel is hidden. */
int channel_place(const app *a, int channel);
/* -1 past the last place. */
int channel_at(const app *a, int place);
/* A shown channel's item of an option. It is empty if that is left automatic. */
phrase channel_item(const app *a, int channel, const char *option);
/* As it is drawn, also where the option is left automatic. */
phrase channel_color(const app *a, int channel);
void channel_window(const app *a, int channel, double ends[2]);
double channel_number(const app *a, int channel, const char *option);
/* Whether the option has an effect in the channel's mode, and whether that has the trait. */
bool channel_takes(const app *a, int channel, const char *option);
bool channel_has(const app *a, int channel, spim_mode_trait trait);

void channel_set(app *a, int channel, const char *option, const char *item);
/* A hidden channel keeps its settings for when it returns. */
void channel_show(app *a, int channel, bool shown);
/* For all channels if `channel` is -1. */
void channel_set_mode(app *a, int channel, const char *mode);
/* Chooses the window anew, from the data on show. */
void channel_auto_window(app *a, int channel);

/* An automatic window is chosen once and then held, so that a new colour, crop or time point does
 * not change the brightness. The first notes those of a frame of the document, and the second puts
 * them into a scene. */
void channels_note_windows(app *a, const spim_frame *frame);
void channels_hold_windows(const app *a, spim_scene *scene);
/* Gives a slice the 3D view's windows, where those are in the voxels' own range. */
void channels_window_slices(const app *a, spim_scene *scene);

#endif

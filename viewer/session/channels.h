/* The per-channel options, read and written one channel at a time. A channel's number counts
 * across all inputs, and its place only those that are shown. */
#ifndef VIEWER_SESSION_CHANNELS_H
#define VIEWER_SESSION_CHANNELS_H

#include "session/session.h"

/* -1 if the channel is hidden. */
int channel_place(const session *s, int channel);
/* -1 past the last place. */
int channel_at(const session *s, int place);
/* A shown channel's item of an option. It is empty if that is left automatic. */
phrase channel_item(const session *s, int channel, const char *option);
/* As it is drawn, also where the option is left automatic. */
phrase channel_color(const session *s, int channel);
void channel_window(const session *s, int channel, double ends[2]);
/* The values that its histogram spans. */
void channel_axis(const session *s, int channel, double axis[2]);
double channel_number(const session *s, int channel, const char *option);
/* Whether the option has an effect in the channel's mode, and whether that has the trait. */
bool channel_takes(const session *s, int channel, const char *option);
bool channel_has(const session *s, int channel, spim_mode_trait trait);
/* Whether any that is shown does. */
bool channels_take(const session *s, const char *option);

void channel_set(session *s, int channel, const char *option, const char *item);
/* A hidden channel keeps its settings for when it returns. */
void channel_show(session *s, int channel, bool shown);
/* Shows it alone; or if it is so already, those that were shown before. */
void channel_solo(session *s, int channel);
bool channel_is_solo(const session *s, int channel);
/* Whether any that is shown is labels, or has those of its filters over it. */
bool channels_show_labels(const session *s);
/* For all channels if `channel` is -1. */
void channel_set_mode(session *s, int channel, const char *mode);
/* Gives all that mode. Automatic windows stay as they are, where they fit the voxels. */
void channels_show_one_plane(session *s);
/* Chooses the window anew, from the data on show. */
void channel_auto_window(session *s, int channel);

/* An automatic window is chosen once and then held, so that a new colour, crop or time point does
 * not change the brightness. The first notes those of a frame of the document, and the second puts
 * them into a scene. */
void channels_note_windows(session *s, const spim_frame *frame);
void channels_hold_windows(const session *s, spim_scene *scene);
/* Gives a slice the 3D view's windows, where those are in the voxels' own range. */
void channels_window_slices(const session *s, spim_scene *scene);

#endif

/* What makes a window suit a picture: the one that its file saves, or one that shows the specimen.
 */
#ifndef SPIM_SCENE_CONTRAST_H
#define SPIM_SCENE_CONTRAST_H

#include "scene/desc.h"

/* A channel's maximum along z, or its own result. */
typedef struct {
    const float *values;
    int64_t width, height;
} spim_projection;

/* Moves the ends of a window of percentiles, or of the full range, if the specimen calls for that.
 */
void spim_contrast_show_specimen(const spim_channel_desc *channel, spim_projection picture,
                                 double high_percentile, double window[2]);
/* Replaces that window by the saved one, unless this leaves the picture dark or burnt out. */
void spim_contrast_prefer_saved(const spim_channel_desc *channel, spim_projection picture,
                                double window[2]);
bool spim_contrast_is_saved(const spim_channel_desc *channel, const double window[2]);

/* Gives the red, green and blue of each colour image one window, so that its hues stay. It takes
 * either the windows that come from films, or the others. */
void spim_contrast_keep_hues(const spim_render_desc *desc, bool from_films, double (*windows)[2]);

#endif

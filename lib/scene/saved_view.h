/* What files say of how their channels are to be shown. */
#ifndef SPIM_SCENE_SAVED_VIEW_H
#define SPIM_SCENE_SAVED_VIEW_H

#include "scene/desc.h"

/* Sets `saved_window` and `color_image`, for a channel whose window is left open. */
void spim_saved_view_take(const spim_instance *first, spim_channel_desc *channel);

#endif

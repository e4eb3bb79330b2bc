/* The value of the option scale-bar. */
#ifndef SPIM_SCENE_SCALE_BAR_H
#define SPIM_SCENE_SCALE_BAR_H

#include "base/error.h"

typedef struct {
    bool wanted;
    double length; /* µm, or voxels if it has no unit and the data no voxel size; 0: a round one */
    bool has_unit;
} spim_bar_request;

/* `text` may be NULL. */
spim_status spim_scale_bar_parse(const char *text, spim_bar_request *wish, spim_error *err);

#endif

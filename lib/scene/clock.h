/* When a scene's time point was taken. */
#ifndef SPIM_SCENE_CLOCK_H
#define SPIM_SCENE_CLOCK_H

#include "scene/desc.h"

/* In seconds from the first time point; all NaN if nothing says. */
typedef struct {
    double now, last;
    double step; /* the shortest from one time point to the next */
    bool is_even;
} spim_clock;

spim_clock spim_clock_of(const spim_scene *scene, const spim_render_desc *desc);

#endif

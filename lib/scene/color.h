/* Colours by name or number, and colour maps. */
#ifndef SPIM_SCENE_COLOR_H
#define SPIM_SCENE_COLOR_H

#include "base/error.h"

typedef struct spim_color_map spim_color_map;

typedef struct {
    float rgb[3];              /* from 0 to 1; of a map, its top end */
    const spim_color_map *map; /* NULL for a tint */
} spim_color;

spim_status spim_channel_color_parse(const char *text, spim_color *color, spim_error *err);
spim_status spim_background_parse(const char *text, float rgba[4], spim_error *err);

/* The index-th of `count` colours that people with red-green blindness can tell apart too. */
spim_color spim_default_color(int index, int count);
const spim_color_map *spim_default_depth_map(void);

void spim_color_map_at(const spim_color_map *map, double position, float rgb[3]);

#endif

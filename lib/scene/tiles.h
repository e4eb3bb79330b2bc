/* How a picture tells a mosaic's tiles apart. */
#ifndef SPIM_SCENE_TILES_H
#define SPIM_SCENE_TILES_H

#include "scene/desc.h"

/* Lists the tiles if an option needs them, and paints channels by tile if one asks for that. */
spim_status spim_desc_mark_tiles(const spim_scene *scene, const spim_sources *sources,
                                 spim_logger *logger, spim_render_desc *desc, spim_error *err);

const float *spim_tile_rgb(const spim_mosaic_tile *tile);

#endif

#include "scene/tiles.h"

#include <stdlib.h>

/* Each pair adds up to white, so an overlap that fits loses its colour. */
static const float palette[][3] = {{0, 1, 0},       {1, 0, 1},       {1, 0.3F, 0}, {0, 0.7F, 1},
                                   {0.2F, 0.2F, 1}, {0.8F, 0.8F, 0}, {1, 0, 0.3F}, {0, 1, 0.7F}};
enum { HUES = SPIM_COUNT(palette) };

const float *spim_tile_rgb(const spim_mosaic_tile *tile)
{
    return palette[tile->hue];
}

static bool touch(const spim_mosaic_tile *a, const spim_mosaic_tile *b)
{
    for (int axis = 0; axis < 3; axis++)
        if (a->reach.low.at[axis] > b->reach.high.at[axis] ||
            b->reach.low.at[axis] > a->reach.high.at[axis])
            return false;
    return true;
}

/* The first that no earlier neighbour has. */
static int free_hue(const spim_mosaic_tile *tiles, int index)
{
    unsigned taken = 0;
    for (int i = 0; i < index; i++)
        if (touch(&tiles[i], &tiles[index])) taken |= 1U << tiles[i].hue;
    for (int hue = 0; hue < HUES; hue++)
        if (!(taken >> hue & 1)) return hue;
    return index % HUES;
}

static spim_status list_tiles(const spim_scene *scene, const spim_sources *sources,
                              spim_render_desc *desc, spim_error *err)
{
    int input = 0;
    while (input + 1 < scene->input_count && spim_series_of_input(scene, sources, input) == 1)
        input++;
    desc->tiles = calloc((size_t)sources->series, sizeof *desc->tiles);
    if (!desc->tiles) return spim_fail_memory(err, "the tiles");
    for (; desc->tile_count < sources->series; desc->tile_count++) {
        const int index = desc->tile_count * scene->input_count + input;
        const int64_t time = spim_min((int64_t)spim_scene_number(scene, SPIM_OPT_TIME, 0),
                                      sources->at[index]->info.shape.t - 1);
        spim_mosaic_tile *tile = &desc->tiles[desc->tile_count];
        tile->world_from_voxel = spim_placement(scene, sources, index, time, 0);
        spim_bounds box = tile->box = spim_box_bounds(spim_source_box(sources->at[index]));
        box.low = spim_vec_sub(box.low, (spim_vec){{1, 1, 1}});
        tile->reach = spim_bounds_join_mapped(spim_bounds_empty(), &tile->world_from_voxel, box);
        tile->hue = free_hue(desc->tiles, desc->tile_count);
    }
    return SPIM_OK;
}

/* The channel keeps all tiles, for its window and its layers, and those that it owns paint them. */
static spim_status paint_by_tile(spim_render_desc *desc, int channel, spim_error *err)
{
    for (int hue = 0; hue < HUES; hue++) {
        spim_channel_desc *added = NULL;
        for (int i = 0; i < desc->tile_count; i++) {
            if (desc->tiles[i].hue != hue) continue;
            if (!added) SPIM_TRY(spim_desc_add_channel(desc, channel, &added, err));
            SPIM_TRY(spim_desc_add_instance(desc, desc->channels[channel].first + i, err));
        }
        if (!added) break;
        added->repeats_owner = true;
        added->color = (spim_color){0};
        memcpy(added->color.rgb, palette[hue], sizeof palette[hue]);
    }
    desc->channels[channel].color.hidden = true;
    return SPIM_OK;
}

spim_status spim_desc_mark_tiles(const spim_scene *scene, const spim_sources *sources,
                                 spim_logger *logger, spim_render_desc *desc, spim_error *err)
{
    const bool paints = spim_scene_number(scene, SPIM_OPT_TILE_COLORS, 0) != 0;
    if (!paints && spim_scene_number(scene, SPIM_OPT_TILE_OUTLINES, 0) == 0) return SPIM_OK;
    if (sources->series == 1) {
        spim_log(logger, SPIM_LOG_WARNING,
                 "there are no tiles to tell apart; that takes --series all, and no filter that "
                 "sees them fused");
        return SPIM_OK;
    }
    SPIM_TRY(list_tiles(scene, sources, desc, err));
    for (int c = 0; c < desc->data_count && paints; c++) {
        const spim_channel_desc *own = &desc->channels[c];
        if (own->is_labels || own->color.hidden) continue;
        if (!spim_mode_shows_tiles(own->mode))
            spim_log(logger, SPIM_LOG_WARNING, "option 'tile-colors' has no effect in the mode %s",
                     own->mode->name);
        else if (own->count > 1)
            SPIM_TRY(paint_by_tile(desc, c, err));
    }
    return SPIM_OK;
}

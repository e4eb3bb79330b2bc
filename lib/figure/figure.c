#include "figure/figure.h"

#include <stdlib.h>

#include "figure/margins.h"
#include "figure/overlay.h"
#include "scene/camera.h"

/* Beside the main view lies the one from its side, and below it the one from underneath. */
static spim_status turn_panel(spim_scene *scene, int cell, spim_error *err)
{
    spim_orientation front = spim_orientation_of(scene);
    spim_orientation turned = cell == 1 ? spim_orientation_turn(front, front.axis[SPIM_DOWN], -90)
                                        : spim_orientation_turn(front, front.axis[SPIM_RIGHT], 90);
    return spim_orientation_store(turned, scene, err);
}

static spim_status fit_cell(const spim_grid *grid, const spim_panel *panel, spim_scene *scene,
                            spim_error *err)
{
    const spim_rect rect = spim_grid_panel(grid, panel->cell);
    const double size[2] = {(double)rect.size[0] * panel->samples,
                            (double)rect.size[1] * panel->samples};
    if (fmax(size[0], size[1]) > SPIM_MAX_PICTURE_SIDE ||
        size[0] * size[1] > SPIM_MAX_PICTURE_PIXELS)
        return spim_fail(
            err, SPIM_ERR_ARGUMENT,
            "option 'supersample': %d gives %.0f x %.0f samples, past the limit of %d a "
            "side and %d in all; lower it or the size",
            panel->samples, size[0], size[1], SPIM_MAX_PICTURE_SIDE, SPIM_MAX_PICTURE_PIXELS);
    const double pixel = grid->pixel / panel->samples;
    if (!spim_scene_has(scene, SPIM_OPT_MODELVIEW))
        SPIM_TRY(spim_scene_set_numbers(scene, "pixel-size", &pixel, 1, err));
    SPIM_TRY(spim_scene_set_numbers(scene, "size", size, 2, err));
    return grid->kind == SPIM_PANELS_ORTHO && panel->cell ? turn_panel(scene, panel->cell, err)
                                                          : SPIM_OK;
}

/* `index` counts from the main panel. */
static spim_status add_panel(spim_figure *figure, int index, int samples, bool is_painted,
                             spim_error *err)
{
    const spim_grid *grid = &figure->grid;
    spim_panel *panel = &figure->panels[figure->panel_count++];
    *panel =
        (spim_panel){figure->desc, (grid->main_panel + index) % grid->count, samples, is_painted};
    if (grid->kind == SPIM_PANELS_CHANNELS && index) panel->desc.only_channel = panel->cell;
    if (spim_grid_is_plain(grid) && grid->pixel == figure->desc.camera.unzoomed_pixel &&
        samples == 1)
        return SPIM_OK;
    spim_scene *scene;
    SPIM_TRY(spim_scene_copy(figure->scene, &scene, err));
    spim_status status = fit_cell(grid, panel, scene, err);
    if (!status)
        status = spim_camera_build(scene, &figure->desc.world, &(spim_logger){0},
                                   &panel->desc.camera, err);
    spim_scene_destroy(scene);
    return status;
}

static void warn_of_averaged_spots(const spim_figure *figure, spim_logger *logger)
{
    const spim_render_desc *desc = &figure->desc;
    const double pixel = figure->grid.pixel / spim_scene_number(figure->scene, SPIM_OPT_ZOOM, 0);
    for (int c = 0; c < desc->channel_count; c++)
        if (desc->channels[c].mode->extreme && pixel > 1.001 * desc->world.finest_pixel)
            spim_log(logger, SPIM_LOG_WARNING,
                     "--supersample averages pixels that span several voxels, which dims single "
                     "bright ones");
}

static spim_status measure_grid(spim_figure *figure, spim_error *err)
{
    SPIM_TRY(spim_grid_measure(figure->scene, &figure->desc, &figure->grid, err));
    if (!spim_margins_are_automatic(figure->scene)) return SPIM_OK;
    int margins[4] = {0};
    SPIM_TRY(spim_margins_widen(figure->scene, &figure->desc, &figure->grid, margins, err));
    return spim_grid_add_margins(&figure->grid, margins, err);
}

/* Windows, layers and overlays go by the cells' own pixels, also when finer ones give the colours.
 */
spim_status spim_figure_arrange(spim_figure *figure, bool is_bare, bool wants_layers,
                                spim_logger *logger, spim_error *err)
{
    const int samples =
        is_bare ? 1 : (int)spim_scene_number(figure->scene, SPIM_OPT_SUPERSAMPLE, 0);
    figure->grid = spim_grid_of_one(&figure->desc.camera);
    if (!is_bare) SPIM_TRY(measure_grid(figure, err));
    if (samples > 1) warn_of_averaged_spots(figure, logger);

    const int cells = figure->grid.count, fine = samples > 1 ? cells : 0;
    figure->panels = malloc((size_t)(2 * cells + fine) * sizeof *figure->panels);
    if (!figure->panels) return spim_fail_memory(err, "a figure");
    SPIM_TRY(add_panel(figure, 0, 1, !fine, err));
    for (int i = 0; i < fine; i++) SPIM_TRY(add_panel(figure, i, samples, true, err));
    for (int i = 1; i < cells; i++) SPIM_TRY(add_panel(figure, i, 1, !fine, err));
    figure->cast_count = fine && !wants_layers ? 1 + fine : figure->panel_count;
    return SPIM_OK;
}

static spim_camera with_margins(spim_camera camera, const int margins[4])
{
    const int width = camera.width, height = camera.height;
    spim_camera_narrow(&camera, -margins[0], -margins[1]);
    camera.width = margins[0] + width + margins[2];
    camera.height = margins[1] + height + margins[3];
    return camera;
}

spim_camera spim_figure_camera(const spim_figure *figure)
{
    return with_margins(figure->panels->desc.camera, figure->grid.margins);
}

/* The results of the other modes do go by the window. */
static bool sheds_offset(const spim_channel_desc *channel)
{
    return channel->offset != 0 && !channel->mode->absorbs &&
           channel->mode->shows != SPIM_SHOWS_SURFACE;
}

spim_status spim_figure_add_layer_panels(spim_figure *figure, bool wants_values, spim_error *err)
{
    const spim_render_desc *desc = &figure->desc;
    const bool hides = spim_hides_any(desc);
    bool is_needed = hides;
    for (int c = 0; c < desc->channel_count; c++)
        is_needed |= wants_values && sheds_offset(&desc->channels[c]);
    if (!is_needed) return SPIM_OK;
    spim_channel_desc *plain = figure->plain_channels =
        malloc((size_t)desc->channel_count * sizeof *plain);
    if (!plain) return spim_fail_memory(err, "a figure");
    for (int c = 0; c < desc->channel_count; c++) {
        plain[c] = desc->channels[c];
        if (wants_values && sheds_offset(&plain[c])) plain[c].offset = 0;
    }
    for (int i = 0; i < figure->panel_count; i++) {
        if (figure->panels[i].samples > 1) continue;
        spim_panel *again = &figure->panels[figure->cast_count++];
        *again = (spim_panel){figure->panels[i].desc, figure->panels[i].cell, 1,
                              .gives_only_values = !hides};
        again->desc.sees_through = true;
        again->desc.channels = plain;
    }
    return SPIM_OK;
}

void spim_figure_clear(spim_figure *figure)
{
    free(figure->plain_channels);
    figure->plain_channels = NULL;
    spim_desc_clear(&figure->desc);
    spim_annotations_clear(&figure->annotations);
    free(figure->panels);
    figure->panels = NULL;
}

/* White lines part dark panels, and gray ones light panels. */
void spim_figure_draw_gaps(const spim_figure *figure, spim_bitmap bitmap)
{
    const spim_grid *grid = &figure->grid;
    const spim_look *look = &figure->desc.look;
    if (spim_grid_is_plain(grid)) return;
    spim_bitmap_fill(bitmap, look->background);
    float gray = spim_look_is_light(look) ? 0.7F : 1;
    for (int side = 0; side < 2 && look->background[3] != 0; side++)
        for (int cell = 1; cell < (side ? grid->rows : grid->columns); cell++) {
            spim_rect gap = {.size = {bitmap.width, bitmap.height}};
            gap.start[side] =
                spim_grid_cell(grid, side ? cell * grid->columns : cell).start[side] - grid->gap;
            gap.size[side] = grid->gap;
            spim_bitmap_fill(spim_bitmap_part(bitmap, gap), (const float[]){gray, gray, gray, 1});
        }
}

static spim_status draw_over_panel(const spim_figure *figure, const spim_panel *panel,
                                   spim_overlay overlay, spim_error *err)
{
    const spim_grid *grid = &figure->grid;
    const spim_bitmap whole = overlay.bitmap;
    const bool is_main = panel == figure->panels;
    const bool in_corner = grid->kind == SPIM_PANELS_ORTHO &&
                           spim_legend_fits(&figure->desc, overlay.em, grid->others);
    spim_render_desc framed = panel->desc;
    framed.camera = with_margins(framed.camera, grid->margins);
    overlay.desc = &framed;
    overlay.bitmap = spim_bitmap_part(whole, spim_grid_cell(grid, panel->cell));
    overlay.has_view = true;
    overlay.has_caption = panel->cell == 0;
    overlay.has_legend = grid->kind == SPIM_PANELS_CHANNELS || (is_main && !in_corner);
    overlay.has_scale = is_main;
    SPIM_TRY(spim_overlay_draw(&overlay, err));
    if (!is_main || !in_corner) return SPIM_OK;

    overlay.bitmap = spim_bitmap_part(whole, spim_grid_cell(grid, grid->count));
    overlay.has_view = overlay.has_caption = overlay.has_scale = false;
    overlay.has_legend = true;
    return spim_overlay_draw(&overlay, err);
}

spim_status spim_figure_draw_overlays(const spim_figure *figure, const double *windows,
                                      spim_bitmap bitmap, spim_font **font, spim_logger *logger,
                                      spim_error *err)
{
    if (!spim_scene_has_overlays(figure->scene)) return SPIM_OK;
    if (!*font) SPIM_TRY(spim_font_open(font, err));
    const int inner[2] = {spim_grid_inner_size(&figure->grid, 0),
                          spim_grid_inner_size(&figure->grid, 1)};
    const spim_overlay overlay = {.scene = figure->scene,
                                  .windows = windows,
                                  .font = *font,
                                  .logger = logger,
                                  .bitmap = bitmap,
                                  .em = spim_overlay_em(figure->scene, inner, figure->grid.first)};
    for (int i = 0; i < figure->panel_count; i++)
        if (figure->panels[i].samples == 1)
            SPIM_TRY(draw_over_panel(figure, &figure->panels[i], overlay, err));
    return SPIM_OK;
}

/* From a scene to the scenes of its panels. */
#include <stdlib.h>

#include "figure/figure.h"
#include "figure/orientation.h"
#include "figure/overlay.h"
#include "render/renderer.h"

/* Beside the main view lies the one from its side, and below it the one from underneath. */
static spim_status turn_panel(spim_scene *scene, int panel, spim_error *err)
{
    spim_orientation front = spim_orientation_of(scene);
    spim_orientation turned = panel == 1 ? spim_orientation_turn(front, front.axis[SPIM_DOWN], -90)
                                         : spim_orientation_turn(front, front.axis[SPIM_RIGHT], 90);
    return spim_orientation_store(turned, scene, err);
}

/* The other channels stay in the scene, so that nothing is loaded or cast again. */
static spim_status show_only(spim_scene *scene, const spim_layout *layout, int channel,
                             spim_error *err)
{
    const spim_color *color = &layout->channels[channel].color;
    char tint[8];
    spim_format(tint, sizeof tint, "#%02lx%02lx%02lx", lroundf(255 * color->rgb[0]),
                lroundf(255 * color->rgb[1]), lroundf(255 * color->rgb[2]));
    const char *word = color->word ? color->word : tint;
    spim_value colors = {0};
    spim_status status = SPIM_OK;
    for (int c = 0; c < layout->data_count && !status; c++)
        status = spim_value_add_atom(&colors, &spim_options[SPIM_OPT_COLOR],
                                     c == channel ? word : "none", err);
    SPIM_TRY(spim_scene_store(scene, SPIM_OPT_COLOR, &colors, status, err));
    /* The option's labels lie over the merge alone. */
    return layout->count > layout->data_count ? spim_scene_set(scene, "label-opacity", "0", err)
                                              : SPIM_OK;
}

static spim_status set_frame(spim_scene *scene, spim_rect rect, double pixel, int times,
                             spim_error *err)
{
    const double size[2] = {(double)rect.size[0] * times, (double)rect.size[1] * times};
    if (fmax(size[0], size[1]) > SPIM_MAX_PICTURE_SIDE ||
        size[0] * size[1] > SPIM_MAX_PICTURE_PIXELS)
        return spim_fail(
            err, SPIM_ERR_ARGUMENT,
            "option 'supersample': %d gives %.0f x %.0f samples, past the limit of %d a "
            "side and %d in all; lower it or the size",
            times, size[0], size[1], SPIM_MAX_PICTURE_SIDE, SPIM_MAX_PICTURE_PIXELS);
    pixel /= times;
    if (!spim_scene_has(scene, SPIM_OPT_MODELVIEW))
        SPIM_TRY(spim_scene_set_numbers(scene, "pixel-size", &pixel, 1, err));
    return spim_scene_set_numbers(scene, "size", size, 2, err);
}

static spim_status make_scene(const spim_figure *figure, int index, spim_scene **out,
                              spim_error *err)
{
    const spim_grid *grid = &figure->grid;
    int panel = spim_figure_panel(figure, index),
        times = index < grid->count ? 1 : figure->supersample;
    SPIM_TRY(spim_scene_copy(figure->scene, out, err));
    if (grid->count > 1 || times > 1)
        SPIM_TRY(set_frame(*out, spim_grid_panel(grid, panel), grid->pixel, times, err));
    if (panel == grid->main_panel) return SPIM_OK;
    return grid->kind == SPIM_PANELS_ORTHO ? turn_panel(*out, panel, err)
                                           : show_only(*out, &figure->layout, panel, err);
}

/* An automatic window depends on the channels' colours, and in some modes on the camera. */
static bool views_would_differ(const spim_figure *figure)
{
    for (int c = 0; c < figure->layout.data_count && figure->scene_count > 1; c++) {
        const spim_shown *shown = &figure->layout.channels[c];
        if (!spim_window_is_given(shown) &&
            (figure->grid.kind == SPIM_PANELS_CHANNELS || spim_mode_windows_itself(shown->mode)))
            return true;
    }
    return false;
}

static spim_status share_windows(spim_renderer *renderer, const spim_render_params *params,
                                 spim_figure *figure, spim_error *err)
{
    spim_frame *frame;
    SPIM_TRY(spim_render_plain(renderer, figure->scenes[0], params, &frame, err));
    const spim_frame_info *info = spim_frame_describe(frame);
    spim_status status = SPIM_OK;
    for (int i = 0; i < figure->scene_count && !status; i++)
        status = spim_scene_set_numbers(figure->scenes[i], "window", info->windows,
                                        2 * (size_t)info->channels, err);
    spim_frame_destroy(frame);
    return status;
}

static void note_averaged_spots(const spim_figure *figure, spim_logger *logger)
{
    const spim_layout *layout = &figure->layout;
    const double pixel = figure->grid.pixel / spim_scene_number(figure->scene, SPIM_OPT_ZOOM, 0);
    for (int c = 0; c < layout->count && figure->supersample > 1; c++)
        if (spim_mode_is_extreme(layout->channels[c].mode) &&
            pixel > 1.001 * layout->world.finest_pixel)
            spim_log(logger, SPIM_LOG_WARNING,
                     "--supersample averages pixels that span several voxels, which dims single "
                     "bright ones");
}

spim_status spim_figure_plan(spim_renderer *renderer, const spim_scene *scene,
                             const spim_render_params *params, spim_figure *figure, spim_error *err)
{
    *figure = (spim_figure){
        .scene = scene,
        .supersample = (int)spim_scene_number(scene, SPIM_OPT_SUPERSAMPLE, 0),
        .progress = spim_progress_begin(params->progress, params->progress_user, "smoothing"),
        .coarse_views = 1};
    if (figure->supersample == 1 && !spim_scene_has_overlays(scene) &&
        spim_scene_number(scene, SPIM_OPT_PANELS, 0) == SPIM_PANELS_NONE)
        return SPIM_OK;

    spim_layout *layout = &figure->layout;
    SPIM_TRY(spim_renderer_layout(
        renderer, scene, spim_progress_begin(params->progress, params->progress_user, "opening"),
        layout, err));
    SPIM_TRY(spim_grid_measure(scene, layout, spim_renderer_logger(renderer), &figure->grid, err));
    note_averaged_spots(figure, spim_renderer_logger(renderer));

    int count = figure->grid.count * (figure->supersample > 1 ? 2 : 1);
    if (figure->supersample == 1 || params->layers) figure->coarse_views = figure->grid.count;
    figure->scenes = calloc((size_t)count, sizeof(void *));
    if (!figure->scenes) return spim_fail_memory(err, "a figure");
    figure->scene_count = count;
    for (int i = 0; i < count; i++) SPIM_TRY(make_scene(figure, i, &figure->scenes[i], err));
    return views_would_differ(figure) ? share_windows(renderer, params, figure, err) : SPIM_OK;
}

void spim_figure_clear(spim_figure *figure)
{
    spim_layout_clear(&figure->layout);
    for (int i = 0; i < figure->scene_count; i++) spim_scene_destroy(figure->scenes[i]);
    free(figure->scenes);
    spim_frame_destroy(figure->frame);
    *figure = (spim_figure){0};
}

int spim_figure_views(const spim_figure *figure)
{
    return figure->coarse_views + figure->scene_count - figure->grid.count;
}

const spim_scene *spim_figure_view(const spim_figure *figure, int view)
{
    return figure->scenes ? figure->scenes[spim_figure_scene_of(figure, view)] : figure->scene;
}

/* From the frames of a figure's views to its own. */
#include <stdlib.h>

#include "figure/figure.h"
#include "figure/overlay.h"
#include "render/frame.h"

static spim_bitmap bitmap_of(const spim_frame *frame)
{
    const spim_frame_info *info = &frame->info;
    return (spim_bitmap){frame->pixels.data, (size_t)info->width * (size_t)info->bits / 2,
                         info->width, info->height, info->bits};
}

/* White lines part dark panels, and gray ones light panels. */
static void draw_gaps(const spim_figure *figure, spim_bitmap bitmap)
{
    const spim_grid *grid = &figure->grid;
    spim_look look = spim_look_of(figure->scene);
    spim_bitmap_fill(bitmap, look.background);
    float gray = spim_look_is_light(&look) ? 0.7F : 1;
    for (int side = 0; side < 2 && look.background[3] != 0; side++)
        for (int cell = 1; cell < (side ? grid->rows : grid->columns); cell++) {
            spim_rect gap = {.size = {bitmap.width, bitmap.height}};
            gap.start[side] =
                spim_grid_panel(grid, side ? cell * grid->columns : cell).start[side] - grid->gap;
            gap.size[side] = grid->gap;
            spim_bitmap_fill(spim_bitmap_part(bitmap, gap), (const float[]){gray, gray, gray, 1});
        }
}

static void place_layers(spim_frame *whole, const spim_frame *part, spim_rect rect)
{
    for (int c = 0; c < whole->info.channels; c++)
        for (int plane = 0; plane < PLANE_OCCLUSION; plane++) {
            float *to = spim_frame_plane(whole, c, plane);
            const float *from = spim_frame_plane(part, c, plane);
            for (int64_t v = 0; to && v < rect.size[1]; v++)
                memcpy(to + (rect.start[1] + v) * whole->info.width + rect.start[0],
                       from + v * rect.size[0], (size_t)rect.size[0] * sizeof *to);
        }
}

static spim_status place(spim_figure *figure, const spim_frame *part, int scene, spim_error *err)
{
    spim_rect rect = spim_grid_panel(&figure->grid, spim_figure_panel(figure, scene));
    if (scene < figure->grid.count) place_layers(figure->frame, part, rect);
    return spim_bitmap_shrink_from(spim_bitmap_part(bitmap_of(figure->frame), rect),
                                   bitmap_of(part), figure->progress, err);
}

/* Replaces a layer that the frame has by a blank one of its present size. */
static spim_status blank_layer(const spim_frame_info *info, size_t planes, float **layer,
                               spim_error *err)
{
    if (!*layer) return SPIM_OK;
    size_t count = (size_t)info->width * (size_t)info->height * (size_t)info->channels * planes;
    *layer = malloc(count * sizeof **layer);
    if (!*layer) return spim_fail_memory(err, "the figure's layers");
    for (size_t i = 0; i < count; i++) (*layer)[i] = NAN;
    return SPIM_OK;
}

/* Grows the main panel's frame to the whole figure. */
static spim_status grow(spim_figure *figure, spim_error *err)
{
    spim_frame *frame = figure->frame, panel = *frame;
    frame->info.width = figure->grid.size[0];
    frame->info.height = figure->grid.size[1];
    const spim_status statuses[] = {
        spim_host_block_take(frame->device, bitmap_of(frame).row_bytes * (size_t)frame->info.height,
                             &frame->pixels, err),
        blank_layer(&frame->info, 1, &frame->values, err),
        blank_layer(&frame->info, 1, &frame->depth, err),
        blank_layer(&frame->info, 3, &frame->normals, err)};
    spim_status status = SPIM_OK;
    for (int i = 0; i < SPIM_COUNT(statuses); i++)
        if (statuses[i]) status = statuses[i];
    if (!status) {
        draw_gaps(figure, bitmap_of(frame));
        status = place(figure, &panel, 0, err);
    }
    spim_host_block_give(frame->device, &panel.pixels);
    free(panel.values);
    free(panel.depth);
    free(panel.normals);
    if (!status) status = spim_grid_store(&figure->grid, frame->scene, err);
    /* Beside a given size, the pixel size follows from the fit, and stays free to. */
    if (!status && spim_scene_has(figure->scene, SPIM_OPT_SIZE) &&
        !spim_scene_has(figure->scene, SPIM_OPT_PIXEL_SIZE))
        status = spim_scene_set(frame->scene, "pixel-size", NULL, err);
    return status;
}

static spim_status draw_overlays(const spim_figure *figure, int scene, spim_logger *logger,
                                 spim_error *err)
{
    const spim_grid *grid = &figure->grid;
    int panel = spim_figure_panel(figure, scene);
    bool by_channel = grid->kind == SPIM_PANELS_CHANNELS, is_main = scene == 0;
    spim_camera camera;
    SPIM_TRY(
        spim_camera_build(figure->scenes[scene], &figure->layout, &(spim_logger){0}, &camera, err));
    double em = spim_overlay_em(figure->scene, grid->size, grid->first);
    bool in_corner =
        grid->kind == SPIM_PANELS_ORTHO && spim_legend_fits(&figure->layout, em, grid->others);
    spim_overlay overlay = {
        .scene = figure->scene,
        .layout = &figure->layout,
        .camera = &camera,
        .windows = figure->frame->info.windows,
        .logger = logger,
        .bitmap = spim_bitmap_part(bitmap_of(figure->frame), spim_grid_panel(grid, panel)),
        .em = em,
        .only_channel = by_channel && !is_main ? panel : -1,
        .has_view = true,
        .has_caption = panel == 0,
        .has_legend = by_channel || (is_main && !in_corner),
        .has_scale = is_main};
    SPIM_TRY(spim_overlay_draw(&overlay, err));
    if (!is_main || !in_corner) return SPIM_OK;
    overlay.bitmap = spim_bitmap_part(bitmap_of(figure->frame), spim_grid_panel(grid, grid->count));
    overlay.has_view = overlay.has_caption = overlay.has_scale = false;
    overlay.has_legend = true;
    return spim_overlay_draw(&overlay, err);
}

spim_status spim_figure_add(spim_figure *figure, int view, spim_frame *frame, spim_logger *logger,
                            spim_error *err)
{
    if (view == 0) {
        figure->frame = frame;
        if (figure->grid.count > 1) SPIM_TRY(grow(figure, err));
    } else {
        spim_status status = place(figure, frame, spim_figure_scene_of(figure, view), err);
        figure->frame->info.kernel_ms += frame->info.kernel_ms;
        figure->frame->info.peak_device_bytes = frame->info.peak_device_bytes;
        spim_frame_destroy(frame);
        if (status) return status;
    }
    if (view + 1 < spim_figure_views(figure) || !spim_scene_has_overlays(figure->scene))
        return SPIM_OK;
    for (int scene = 0; scene < figure->grid.count; scene++)
        SPIM_TRY(draw_overlays(figure, scene, logger, err));
    return SPIM_OK;
}

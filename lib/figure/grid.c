#include "figure/grid.h"

#include "figure/overlay.h"

enum { MOST_IN_ONE_ROW = 4, LEAST_SIDE_WITH_LEGEND = 400 };

static int gap_for(double width, double height)
{
    return (int)fmax(round(fmax(width, height) / 320), 2);
}

/* The sides of the outline across, down and in depth. */
static spim_vec outline_of(const spim_camera *camera, spim_bounds box)
{
    const spim_vec axes[] = {camera->right, camera->down, camera->forward};
    spim_vec sides = {{0}};
    for (int corner = 0; corner < 8; corner++)
        for (int i = 0; i < 3; i++) {
            spim_vec offset = spim_vec_sub(spim_bounds_corner(box, corner), camera->center);
            sides.at[i] = fmax(sides.at[i], 2 * fabs(spim_vec_dot(offset, axes[i])));
        }
    return sides;
}

static int cells_along(const spim_grid *grid, int side)
{
    return side ? grid->rows : grid->columns;
}

static void set_columns(spim_grid *grid, int64_t columns)
{
    grid->columns = (int)spim_min(columns, grid->count);
    grid->rows = (int)spim_ceil_div(grid->count, grid->columns);
}

/* The length that the cells after the first show, along a side of the figure. */
static double other_length(const spim_grid *grid, spim_vec outline, int side)
{
    return outline.at[grid->kind == SPIM_PANELS_ORTHO ? 2 : side];
}

static int margins_along(const spim_grid *grid, int side)
{
    return grid->margins[side] + grid->margins[side + 2];
}

int spim_grid_inner_size(const spim_grid *grid, int side)
{
    return grid->size[side] - cells_along(grid, side) * margins_along(grid, side);
}

bool spim_grid_is_plain(const spim_grid *grid)
{
    return grid->count == 1 && !margins_along(grid, 0) && !margins_along(grid, 1);
}

static int room_along(const spim_grid *grid, int side)
{
    return spim_grid_inner_size(grid, side) - (cells_along(grid, side) - 1) * grid->gap;
}

/* For a grid whose size is set. Infinite if the panels have no room. */
static double fitting_pixel(const spim_grid *grid, spim_vec outline)
{
    double pixel = 0;
    for (int side = 0; side < 2; side++) {
        int cells = cells_along(grid, side), room = room_along(grid, side);
        if (room < cells) return INFINITY;
        if (grid->kind == SPIM_PANELS_CHANNELS) room -= room % cells;
        pixel = fmax(pixel,
                     (outline.at[side] + (cells - 1) * other_length(grid, outline, side)) / room);
    }
    return pixel;
}

static void choose_columns(const spim_scene *scene, spim_vec outline, spim_grid *grid)
{
    int best = grid->count <= MOST_IN_ONE_ROW ? grid->count : (int)ceil(sqrt(grid->count));
    if (grid->kind == SPIM_PANELS_ORTHO) {
        best = 2;
    } else if (spim_scene_has(scene, SPIM_OPT_COLUMNS)) {
        best = (int)spim_scene_number(scene, SPIM_OPT_COLUMNS, 0);
    } else if (spim_scene_has(scene, SPIM_OPT_SIZE)) {
        double finest = INFINITY;
        for (int columns = grid->count; columns > 0; columns--) {
            set_columns(grid, columns);
            if (fitting_pixel(grid, outline) < finest) best = columns;
            finest = fmin(finest, fitting_pixel(grid, outline));
        }
    }
    set_columns(grid, best);
}

static double pixels_for(const spim_grid *grid, double length)
{
    return fmax(ceil(length / grid->pixel - 1e-6), 1);
}

static spim_status set_size(spim_grid *grid, const double size[2], spim_error *err)
{
    if (fmax(size[0], size[1]) > SPIM_MAX_PICTURE_SIDE ||
        size[0] * size[1] > SPIM_MAX_PICTURE_PIXELS)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "option '%s': the figure would pass the limit of %d pixels a side and %d "
                         "in all; give --size",
                         grid->count > 1 ? "panels" : "margins", SPIM_MAX_PICTURE_SIDE,
                         SPIM_MAX_PICTURE_PIXELS);
    for (int side = 0; side < 2; side++) grid->size[side] = (int)size[side];
    return SPIM_OK;
}

spim_status spim_grid_add_margins(spim_grid *grid, const int margins[4], spim_error *err)
{
    double size[2];
    memcpy(grid->margins, margins, sizeof grid->margins);
    for (int side = 0; side < 2; side++)
        size[side] = grid->size[side] + (double)cells_along(grid, side) * margins_along(grid, side);
    return set_size(grid, size, err);
}

/* The gap follows the size, which includes it. So a stored size gives the same grid again. */
static spim_status size_around(spim_grid *grid, spim_vec outline, spim_error *err)
{
    double size[2] = {0};
    do {
        grid->gap = gap_for(size[0], size[1]);
        for (int side = 0; side < 2; side++)
            size[side] = pixels_for(grid, outline.at[side]) +
                         (cells_along(grid, side) - 1) *
                             (grid->gap + pixels_for(grid, other_length(grid, outline, side)));
        SPIM_TRY(set_size(grid, size, err));
    } while (gap_for(size[0], size[1]) != grid->gap);
    int margins[4];
    memcpy(margins, grid->margins, sizeof margins);
    return spim_grid_add_margins(grid, margins, err);
}

static void share_out(spim_grid *grid, spim_vec outline, int side)
{
    int room = room_along(grid, side);
    grid->first[side] = grid->others[side] = room / cells_along(grid, side);
    if (grid->kind != SPIM_PANELS_ORTHO) return;
    double first = pixels_for(grid, outline.at[side]), second = pixels_for(grid, outline.at[2]);
    grid->first[side] = (int)spim_clamp(llround(room * first / (first + second)), 1, room - 1);
    grid->others[side] = room - grid->first[side];
}

static spim_status arrange(const spim_scene *scene, spim_vec outline, spim_grid *grid,
                           spim_error *err)
{
    grid->gap = gap_for(grid->size[0], grid->size[1]);
    choose_columns(scene, outline, grid);
    grid->gap = gap_for(spim_grid_inner_size(grid, 0), spim_grid_inner_size(grid, 1));
    if (!spim_scene_has(scene, SPIM_OPT_SIZE))
        SPIM_TRY(size_around(grid, outline, err));
    else if (isinf(fitting_pixel(grid, outline)))
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "option 'size': %d x %d pixels have no room for %d panel%s%s; raise it",
                         grid->size[0], grid->size[1], grid->count, grid->count > 1 ? "s" : "",
                         spim_scene_has(scene, SPIM_OPT_MARGINS) ? " within --margins" : "");
    else if (!spim_scene_has(scene, SPIM_OPT_PIXEL_SIZE))
        grid->pixel = fitting_pixel(grid, outline);
    for (int side = 0; side < 2; side++) share_out(grid, outline, side);
    return SPIM_OK;
}

spim_grid spim_grid_of_one(const spim_camera *camera)
{
    return (spim_grid){.size = {camera->width, camera->height},
                       .pixel = camera->unzoomed_pixel,
                       .count = 1,
                       .columns = 1,
                       .rows = 1,
                       .first = {camera->width, camera->height}};
}

/* A legend would dwarf a small volume. By a whole factor, all voxels get as many pixels. */
static double magnification(const spim_scene *scene, const spim_camera *camera)
{
    if (!spim_scene_has_legend(scene) || spim_scene_has(scene, SPIM_OPT_SIZE) ||
        spim_scene_has(scene, SPIM_OPT_PIXEL_SIZE) || spim_scene_has(scene, SPIM_OPT_MARGINS) ||
        spim_scene_has(scene, SPIM_OPT_MODELVIEW))
        return 1;
    return ceil(LEAST_SIDE_WITH_LEGEND / fmax(camera->width, camera->height));
}

spim_status spim_grid_measure(const spim_scene *scene, const spim_render_desc *desc,
                              spim_grid *grid, spim_error *err)
{
    const spim_camera *camera = &desc->camera;
    *grid = spim_grid_of_one(camera);
    grid->kind = (spim_panels)spim_scene_number(scene, SPIM_OPT_PANELS, 0);
    if (grid->kind == SPIM_PANELS_CHANNELS && desc->data_count == 1) grid->kind = SPIM_PANELS_NONE;
    grid->pixel /= magnification(scene, camera);
    for (int i = 0; i < scene->values[SPIM_OPT_MARGINS].count; i++)
        grid->margins[i] = (int)spim_scene_number(scene, SPIM_OPT_MARGINS, i);
    if (grid->kind == SPIM_PANELS_NONE && spim_grid_is_plain(grid) &&
        grid->pixel == camera->unzoomed_pixel)
        return SPIM_OK;

    spim_vec outline = outline_of(camera, desc->world.cropped);
    if (spim_scene_has(scene, SPIM_OPT_MODELVIEW)) {
        if (grid->kind == SPIM_PANELS_ORTHO)
            return spim_fail(
                err, SPIM_ERR_ARGUMENT,
                "option 'panels': ortho needs the camera's angles; leave out modelview "
                "and projection");
        outline = (spim_vec){{camera->width * grid->pixel, camera->height * grid->pixel}};
    }
    if (grid->kind == SPIM_PANELS_CHANNELS) grid->main_panel = desc->data_count;
    grid->count = grid->kind == SPIM_PANELS_ORTHO ? 3 : grid->main_panel + 1;
    return arrange(scene, outline, grid, err);
}

spim_rect spim_grid_panel(const spim_grid *grid, int index)
{
    const int cell[2] = {index % grid->columns, index / grid->columns};
    spim_rect rect = {.size = {grid->first[0], grid->first[1]}};
    for (int side = 0; side < 2; side++) {
        rect.start[side] = grid->margins[side] + cell[side] * margins_along(grid, side);
        if (!cell[side]) continue;
        rect.size[side] = grid->others[side];
        rect.start[side] +=
            grid->first[side] + cell[side] * (grid->gap + grid->others[side]) - grid->others[side];
    }
    return rect;
}

spim_rect spim_grid_cell(const spim_grid *grid, int index)
{
    spim_rect rect = spim_grid_panel(grid, index);
    for (int side = 0; side < 2; side++) {
        rect.start[side] -= grid->margins[side];
        rect.size[side] += margins_along(grid, side);
    }
    return rect;
}

static spim_status store_pixel(const spim_grid *grid, spim_scene *scene, spim_error *err)
{
    if (spim_scene_has(scene, SPIM_OPT_MODELVIEW) || spim_scene_has(scene, SPIM_OPT_PIXEL_SIZE))
        return SPIM_OK;
    return spim_scene_set_numbers(scene, "pixel-size", &grid->pixel, 1, err);
}

spim_status spim_grid_settle(const spim_grid *grid, spim_scene *scene, spim_error *err)
{
    const double size[2] = {grid->size[0], grid->size[1]}, columns = grid->columns;
    if (grid->kind == SPIM_PANELS_CHANNELS)
        SPIM_TRY(spim_scene_set_numbers(scene, "columns", &columns, 1, err));
    const double margins[4] = {grid->margins[0], grid->margins[1], grid->margins[2],
                               grid->margins[3]};
    if (margins_along(grid, 0) || margins_along(grid, 1))
        SPIM_TRY(spim_scene_set_numbers(scene, "margins", margins, 4, err));
    if (!spim_scene_has(scene, SPIM_OPT_SIZE)) SPIM_TRY(store_pixel(grid, scene, err));
    return spim_scene_set_numbers(scene, "size", size, 2, err);
}

spim_status spim_grid_store(const spim_grid *grid, spim_scene *scene, spim_error *err)
{
    SPIM_TRY(spim_grid_settle(grid, scene, err));
    return store_pixel(grid, scene, err);
}

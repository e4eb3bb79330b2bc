#include "figure/margins.h"

#include "figure/overlay.h"

enum { LEFT, TOP, RIGHT, BOTTOM };

/* In ems. */
#define SCALE_BAR_HEIGHT 2.9
#define SCALE_BAR_WIDTH 6.0
#define AXES_SIDE 6.2
#define TICKS_WIDTH 4.2
#define TICKS_HEIGHT 1.8

bool spim_margins_are_automatic(const spim_scene *scene)
{
    return spim_scene_has_legend(scene) && !spim_scene_has(scene, SPIM_OPT_SIZE) &&
           !spim_scene_has(scene, SPIM_OPT_MARGINS);
}

/* Of the largest that a panel has. In pixels, with the way to the picture's edge. */
static spim_point largest_legend(spim_overlay overlay, const spim_grid *grid)
{
    spim_render_desc one = *overlay.desc;
    if (grid->kind == SPIM_PANELS_ORTHO && spim_legend_fits(&one, overlay.em, grid->others))
        return (spim_point){0};
    overlay.desc = &one;
    spim_point largest = spim_legend_size(&overlay);
    for (one.only_channel = 0; one.only_channel < grid->main_panel; one.only_channel++) {
        const spim_point own = spim_legend_size(&overlay);
        largest = (spim_point){fmax(largest.x, own.x), fmax(largest.y, own.y)};
    }
    return largest;
}

/* One panel has its legend at its right, and several have theirs above them. */
static void measure(spim_overlay *overlay, const spim_grid *grid, double room[4])
{
    const spim_scene *scene = overlay->scene;
    const double em = overlay->em, edge = SPIM_MARGIN * em;
    const double has_box = spim_overlay_is_on(scene, SPIM_OPT_BOX),
                 has_axes = spim_overlay_is_on(scene, SPIM_OPT_AXES),
                 has_bar = spim_overlay_is_on(scene, SPIM_OPT_SCALE_BAR);
    const spim_point legend = largest_legend(*overlay, grid);
    const bool is_beside = grid->count == 1;
    room[LEFT] = has_box * TICKS_WIDTH * em;
    room[RIGHT] = room[LEFT] + (is_beside && legend.x > 0 ? legend.x + edge : 0);
    room[BOTTOM] =
        (has_box * TICKS_HEIGHT + fmax(has_axes * AXES_SIDE, has_bar * SCALE_BAR_HEIGHT)) * em;

    const double width = room[LEFT] + grid->first[0] + room[RIGHT], others = legend.x + 2 * edge;
    const spim_point caption = spim_caption_size(overlay, width - others);
    const double least = fmax(caption.x > 0 ? caption.x + others : legend.x + edge,
                              (has_axes * AXES_SIDE + has_bar * SCALE_BAR_WIDTH) * em);
    room[LEFT] += fmax(least - width, 0) / 2;
    room[RIGHT] += fmax(least - width, 0) / 2;
    room[TOP] = fmax(fmax(caption.y, is_beside ? 0 : legend.y), has_box * em);
    room[BOTTOM] += is_beside ? fmax(legend.y - room[TOP] - grid->first[1], 0) : 0;
}

spim_status spim_margins_widen(const spim_scene *scene, const spim_render_desc *desc,
                               const spim_grid *grid, int margins[4], spim_error *err)
{
    if (!spim_scene_has_overlays(scene)) return SPIM_OK;
    spim_overlay overlay = {scene, desc, .em = spim_overlay_em(scene, grid->size, grid->first)};
    SPIM_TRY(spim_font_open(&overlay.font, err));
    double room[4];
    measure(&overlay, grid, room);
    spim_font_close(overlay.font);
    for (int i = 0; i < 4; i++)
        margins[i] = (int)fmax(margins[i], fmin(ceil(room[i]), SPIM_MAX_PICTURE_SIDE));
    return SPIM_OK;
}

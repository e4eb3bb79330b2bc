/* Which overlays a scene asks for, and the order that they are drawn in. */
#include "figure/overlay.h"

#include "base/text.h"

enum { SMALLEST_EM = 10 };

bool spim_overlay_is_on(const spim_scene *scene, spim_option_id id)
{
    if (spim_options[id].option.type == SPIM_OPTION_FLAG)
        return spim_scene_number(scene, id, 0) != 0;
    const spim_value *value = &scene->values[id];
    bool is_false = !spim_options[id].verbatim && value->count == 1 &&
                    spim_same_word(value->atoms->word, "false");
    return value->count && !is_false;
}

bool spim_scene_has_overlays(const spim_scene *scene)
{
    static const spim_option_id overlays[] = {
        SPIM_OPT_SCALE_BAR,     SPIM_OPT_BOX,        SPIM_OPT_AXES, SPIM_OPT_COLOR_BAR,
        SPIM_OPT_CHANNEL_NAMES, SPIM_OPT_TIME_STAMP, SPIM_OPT_TEXT, SPIM_OPT_TILE_OUTLINES};
    for (int i = 0; i < SPIM_COUNT(overlays); i++)
        if (spim_overlay_is_on(scene, overlays[i])) return true;
    return false;
}

bool spim_scene_has_legend(const spim_scene *scene)
{
    return spim_overlay_is_on(scene, SPIM_OPT_COLOR_BAR) ||
           spim_overlay_is_on(scene, SPIM_OPT_CHANNEL_NAMES);
}

double spim_overlay_em(const spim_scene *scene, const int figure_size[2], const int panel_size[2])
{
    if (spim_scene_has(scene, SPIM_OPT_FONT_SIZE))
        return spim_scene_number(scene, SPIM_OPT_FONT_SIZE, 0);
    double for_figure = sqrt((double)figure_size[0] * figure_size[1]) / 40;
    return fmax(fmin(for_figure, fmin(panel_size[0], panel_size[1]) / 12), SMALLEST_EM);
}

static void choose_inks(spim_overlay *overlay)
{

    float ink = spim_look_is_light(&overlay->desc->look) ? 0.0F : 1.0F;
    overlay->ink = (spim_ink){{ink, ink, ink}, 1, NULL};
    /* In the background's colour, a halo shows only where the text crosses the specimen. */
    overlay->halo = (spim_ink){.alpha = 0.8F};
    memcpy(overlay->halo.rgb, overlay->desc->look.background, sizeof overlay->halo.rgb);
}

spim_status spim_overlay_draw(spim_overlay *overlay, spim_error *err)
{
    const spim_scene *scene = overlay->scene;
    choose_inks(overlay);

    bool has_box = overlay->has_view && spim_overlay_is_on(scene, SPIM_OPT_BOX);
    if (has_box) spim_overlay_box_edges(overlay);
    if (overlay->has_view && spim_overlay_is_on(scene, SPIM_OPT_AXES)) spim_overlay_axes(overlay);
    if (spim_overlay_is_on(scene, SPIM_OPT_SCALE_BAR) && overlay->has_scale)
        spim_overlay_scale_bar(overlay);
    double legend_width = overlay->has_legend ? spim_overlay_legend(overlay) : 0;
    if (overlay->has_caption)
        spim_overlay_caption(overlay,
                             overlay->bitmap.width - legend_width - 2 * SPIM_MARGIN * overlay->em);
    if (overlay->has_view && spim_overlay_is_on(scene, SPIM_OPT_TILE_OUTLINES))
        spim_overlay_tiles(overlay);
    if (has_box) spim_overlay_box_ticks(overlay);
    return spim_font_report(overlay->font, overlay->logger, err);
}

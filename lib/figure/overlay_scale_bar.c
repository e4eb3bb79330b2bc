/* The scale bar, at the bottom right. */
#include "figure/overlay.h"
#include "figure/units.h"
#include "scene/scale_bar.h"

static double length_of(spim_overlay *overlay, double pixel)
{
    spim_bar_request wish;
    spim_scale_bar_parse(spim_scene_text(overlay->scene, SPIM_OPT_SCALE_BAR), &wish, NULL);
    if (wish.has_unit && !overlay->desc->world.calibrated)
        spim_log(overlay->logger, SPIM_LOG_WARNING,
                 "no voxel size is known, so the scale bar is in voxels; --voxel-size sets it");
    else if (wish.length > overlay->bitmap.width * pixel)
        spim_log(overlay->logger, SPIM_LOG_WARNING,
                 "the scale bar that was asked for is too long for the picture; it is shorter, and "
                 "labelled as such");
    else if (wish.length > 0)
        return wish.length;
    return spim_round_below(0.25 * overlay->bitmap.width * pixel);
}

void spim_overlay_scale_bar(spim_overlay *overlay)
{
    double pixel = overlay->desc->camera.pixel_size[0], length = length_of(overlay, pixel);
    double em = overlay->em, margin = SPIM_MARGIN * em, bar_width = length / pixel;
    if (overlay->desc->camera.perspective)
        spim_log(overlay->logger, SPIM_LOG_NOTE,
                 "in perspective, the scale bar is true in the plane through the centre");
    spim_phrase phrase =
        spim_length_phrase(length, spim_length_unit_for(length, overlay->desc->world.calibrated));
    spim_label label = {phrase.text, .align = {0.5, 1}, .size = 1};
    double half_label = spim_label_area(overlay, label).high.x, width = overlay->bitmap.width;
    label.size = fmin(width / (2 * half_label), 1);
    half_label *= label.size;

    /* In a small picture the margin gives way, since a bar or a label that is cut would lie. */
    double half = fmax(half_label, bar_width / 2);
    double middle = fmax(width - margin - half, width / 2);
    /* Three sides lie on the pixel grid. The fourth makes the length exact. */
    spim_area bar = {.high = {fmax(round(middle + bar_width / 2), ceil(bar_width)),
                              round(overlay->bitmap.height - margin)}};
    bar.low = (spim_point){bar.high.x - bar_width, bar.high.y - fmax(round(0.28 * em), 2)};
    spim_bitmap_rectangle(overlay->bitmap, spim_area_grow(bar, spim_overlay_line_width(overlay)),
                          overlay->halo);
    spim_bitmap_rectangle(overlay->bitmap, bar, overlay->ink);
    spim_overlay_take(overlay, bar);
    label.anchor = (spim_point){middle, bar.low.y - 0.45 * em};
    spim_label_draw(overlay, label);
}

/* Lines of text, and the room that they take from each other. */
#include <string.h>

#include "figure/overlay.h"

spim_area spim_label_area(spim_overlay *overlay, spim_label label)
{
    double size = label.size * overlay->em, height = SPIM_CAP_HEIGHT * size;
    double width = spim_font_width(overlay->font, size, label.text, strlen(label.text));
    spim_point low = {label.anchor.x - label.align.x * width,
                      label.anchor.y - label.align.y * height};
    return (spim_area){low, {low.x + width, low.y + height}};
}

void spim_label_draw(spim_overlay *overlay, spim_label label)
{
    spim_area area = spim_label_area(overlay, label);
    spim_type type = {label.size * overlay->em, label.ink ? *label.ink : overlay->ink,
                      overlay->halo, spim_overlay_line_width(overlay) * 1.6};
    spim_font_draw(overlay->font, overlay->bitmap, &type, (spim_point){area.low.x, area.high.y},
                   label.text, strlen(label.text));
    spim_overlay_take(overlay, area);
}

void spim_overlay_take(spim_overlay *overlay, spim_area area)
{
    if (overlay->taken_count < SPIM_MAX_LABELS)
        overlay->taken[overlay->taken_count++] = spim_area_grow(area, 0.4 * overlay->em);
}

bool spim_overlay_has_room(const spim_overlay *overlay, spim_area area)
{
    for (const spim_area *other = overlay->taken; other < overlay->taken + overlay->taken_count;
         other++)
        if (area.low.x < other->high.x && other->low.x < area.high.x &&
            area.low.y < other->high.y && other->low.y < area.high.y)
            return false;
    return area.low.x >= 1 && area.low.y >= 1 && area.high.x < overlay->bitmap.width &&
           area.high.y < overlay->bitmap.height - 1;
}

/* The volumes that were opened last. */
#include "panels/panels.h"
#include "session/recent.h"

bool recent_list_show(session *s, float width)
{
    const float left = ui_room().x;
    int chosen = -1;
    for (int i = 0; i < recent_count(s); i++) {
        ui_move_to((ui_point){left, ui_room().y});
        const ui_touch touch =
            ui_area(phrase_of("Recent %d", i + 1).text, width, UI_ROW_HEIGHT - 2);
        if (touch.hovered) ui_draw_box(touch.rect, UI_HOVER, 4);
        ui_draw_text((ui_point){left + 8, touch.rect.y + 3}, UI_TEXT,
                     phrase_fitted(recent_title(s, i).text, width - 16).text);
        if (touch.clicked) chosen = i;
    }
    if (chosen >= 0) recent_open(s, chosen);
    return chosen >= 0;
}

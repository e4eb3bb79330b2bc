/* Asks the user's word for the code or the hosts that came with a scene. */
#include "panels/panels.h"

enum { WIDTH = 460, BUTTON_WIDTH = 110, TALLEST_LIST = 200 };

static float height_of(const json_t *list, float width)
{
    float height = 2 * UI_PADDING;
    for (size_t i = 0; i < json_array_size(list); i++) {
        ui_point size = ui_text_size(json_string_value(json_array_get(list, i)));
        height += size.y * ceilf(size.x / width) + 2 * UI_GAP;
    }
    return height;
}

void consent_box_show(session *s, ui_rect over)
{
    if (!session_awaits_leave(s)) return;
    const bool is_code = s->consent.wanted == LEAVE_FOR_CODE;
    const document *doc = s->consent.is_taken_back ? &s->consent.doc : &s->doc;
    json_t *list = consent_list(doc, s->consent.wanted, &s->consent.error);
    const float width = fminf(WIDTH, over.width - 2 * UI_PADDING);
    widget_box_begin("Request", over, roundf(over.y + over.height / 5), width);
    ui_group_begin("Request");
    ui_paragraph(UI_TEXT, is_code ? "This scene holds code. Run it only if you trust it:"
                                  : "This scene reads from the network. It would connect to:");
    ui_list_begin("List", fminf(height_of(list, width - 6 * UI_PADDING),
                                fminf(TALLEST_LIST, over.height / 3)));
    for (size_t i = 0; i < json_array_size(list); i++)
        ui_paragraph(UI_WARNING, json_string_value(json_array_get(list, i)));
    ui_list_end();
    if (widget_button(is_code ? "Run it##Allow" : "Connect##Allow", BUTTON_WIDTH, false, NULL))
        session_answer_leave(s, true);
    ui_same_line(UI_GAP);
    if (widget_button("No##Refuse", BUTTON_WIDTH, false, NULL)) session_answer_leave(s, false);
    ui_group_end();
    ui_region_end();
    json_decref(list);
}

/* The notes and errors, at the top of the picture. */
#include "panels/panels.h"

void message_box_show(session *s, ui_rect over)
{
    static const ui_color colors[] = {[MESSAGE_NOTE] = UI_TEXT,
                                      [MESSAGE_WARNING] = UI_WARNING,
                                      [MESSAGE_REFUSAL] = UI_ERROR,
                                      [MESSAGE_ERROR] = UI_ERROR};
    messages now = messages_snapshot(&s->messages);
    if (!now.count) return;
    float width = 0;
    bool stays = false;
    for (int i = 0; i < now.count; i++) {
        width = fmaxf(width, ui_text_size(now.list[i].text).x + 2 * UI_PADDING + 2);
        stays |= now.list[i].kind != MESSAGE_NOTE;
    }
    width = fminf(width, fminf(560, over.width - 2 * UI_PADDING));
    widget_box_begin("Messages", over, over.y + UI_PADDING, width);
    for (int i = 0; i < now.count; i++) ui_paragraph(colors[now.list[i].kind], now.list[i].text);
    if (stays && widget_button("Dismiss", 0, false, "Esc")) messages_dismiss(&s->messages);
    ui_region_end();
}

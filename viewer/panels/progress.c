/* Long work, with its Cancel button. */
#include "panels/panels.h"

void progress_show(session *s, ui_rect over)
{
    worker *w = session_worker_at_work(s);
    progress now = worker_progress(w);
    if (!now.task[0]) return;
    const float width = fminf(380, over.width - 8), button_width = 70;
    widget_box_begin("Progress", over, over.y + over.height - 56, width);
    ui_text(UI_TEXT, phrase_title(now.task).text);
    ui_same_line(UI_PADDING);
    widget_progress(now.fraction, fmaxf(ui_room().width - button_width - UI_PADDING, 8));
    ui_same_line(UI_PADDING);
    if (widget_button("Cancel##Cancel work", button_width, false, "Esc")) worker_cancel(w);
    ui_region_end();
}

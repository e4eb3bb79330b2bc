/* The work that was left on this input, at the foot of the picture. */
#include "panels/panels.h"
#include "session/record.h"

enum { WIDTH = 440, BUTTON_WIDTH = 68, ABOVE_PROGRESS = 62 };

static void add_count(phrase *line, int count, const char *noun)
{
    if (count) *line = phrase_of("%s, %d %s%s", line->text, count, noun, count > 1 ? "s" : "");
}

static phrase summary_of(const store_entry *offer)
{
    phrase line = {0};
    struct tm saved;
    if (localtime_r(&offer->saved, &saved))
        (void)strftime(line.text, sizeof line.text, "%d %b %H:%M", &saved);
    const int steps = record_steps(offer->record), keyframes = record_keyframes(offer->record);
    add_count(&line, steps, "filter");
    add_count(&line, keyframes, "keyframe");
    add_count(&line, record_points(offer->record), "point");
    return steps || keyframes || record_points(offer->record)
               ? line
               : phrase_of("%s, the view", line.text);
}

/* Returns whether it was answered, which changes the list. */
static bool show_offer(session *s, int index)
{
    ui_group_begin(phrase_of("Offer %d", index + 1).text);
    const ui_rect row = ui_room();
    const float room = row.width - 2 * (BUTTON_WIDTH + UI_GAP);
    ui_text(UI_TEXT, phrase_fitted(summary_of(&s->recovery.offers[index]).text, room).text);
    ui_move_to((ui_point){row.x + room + UI_GAP, row.y});
    const bool restores = widget_button("Restore", BUTTON_WIDTH, true, "Go on from there");
    ui_same_line(UI_GAP);
    /* The second click of a double one would hit the offer that has moved into its place. */
    const bool discards = widget_button("Discard", BUTTON_WIDTH, false, "Delete it for good") &&
                          seconds_now() >= s->gesture_ends;
    if (discards) session_extend_gesture(s);
    ui_group_end();
    if (restores) session_restore(s, index);
    if (discards) recovery_discard(&s->recovery, index);
    return restores || discards;
}

/* They wait for a picture, which shows that the input may be read. */
void offers_show(session *s, ui_rect over)
{
    const int count = s->recovery.offer_count;
    const unsigned theirs = s->recovery.noted.sitting;
    if (!count || s->good.sitting != theirs || s->doc.sitting != theirs) return;
    const float width = fminf(WIDTH, over.width - 2 * UI_PADDING);
    const float height = (float)(count + 1) * (UI_ROW_HEIGHT + UI_GAP) + 14;
    const float below =
        worker_progress(session_worker_at_work(s)).task[0] ? ABOVE_PROGRESS : UI_PADDING;
    widget_box_begin("Offers", over, over.y + over.height - below - height, width);
    const ui_rect row = ui_room();
    ui_text(UI_DIM, phrase_fitted("Your earlier work on this volume", row.width - ICON_WIDTH).text);
    ui_move_to((ui_point){row.x + row.width - ICON_WIDTH, row.y});
    bool answered = widget_flat("✕##Not now", ICON_WIDTH, false, "Not now; ask at the next start");
    if (answered) recovery_postpone(&s->recovery);
    for (int i = 0; i < count && !answered; i++) answered = show_offer(s, i);
    ui_region_end();
}

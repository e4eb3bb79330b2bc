/* The keyframes: add, reorder, scrub and preview. */
#include "panels/panels.h"
#include "session/keyframes.h"

static const double seconds_between = 2;

static const char *show_eases(const char *present, float width)
{
    const char *names[16] = {0};
    for (int i = 0; i + 1 < (int)SDL_arraysize(names) && spim_ease_name(i); i++)
        names[i] = spim_ease_name(i);
    return widget_choice("ease", present, names, width);
}

/* Returns whether it changed the list. */
static bool show_row(session *s, spim_keyframes *keys, int index)
{
    const spim_keyframe_info key = *spim_keyframes_at(keys, index);
    double frame = (double)key.frame;
    if (widget_button(phrase_of("%d##go", index + 1).text, 30, s->movie.frame == frame,
                      "Show this view")) {
        motion_stop(s);
        keyframes_go_to(s, frame);
    }
    ui_same_line(UI_GAP);
    bool moved = widget_number("frame", &frame, 52);
    ui_tooltip("Its frame in the movie");
    ui_same_line(UI_GAP);
    const char *ease = show_eases(key.ease, -(4 * ICON_WIDTH + UI_GAP));
    ui_same_line(UI_GAP);
    if (widget_flat("↺##retake", ICON_WIDTH, false, "Replace it with the view on show"))
        keyframes_take_view(s, key.frame);
    ui_same_line(0);
    int move = widget_order(index, keyframes_count(keys));
    if (move) frame = (double)spim_keyframes_at(keys, index + move)->frame;
    ui_same_line(0);
    bool removed = widget_flat("✕##remove", ICON_WIDTH, false, "Remove this keyframe");

    spim_error err;
    if (removed) return session_check(s, spim_keyframes_remove(keys, index, &err), &err);
    if (ease) return session_check(s, spim_keyframes_set_ease(keys, index, ease, &err), &err);
    return (moved || move) &&
           session_check(
               s, spim_keyframes_move(keys, index, llround(SDL_clamp(frame, -1e15, 1e15)), &err),
               &err);
}

static void show_scrubber(session *s, double last)
{
    if (widget_button(s->previewing ? "❚❚##Preview" : "▶##Preview", 30, s->previewing, "Preview")) {
        bool starts = !s->previewing;
        motion_stop(s);
        s->previewing = starts;
        s->last_turn = seconds_now();
        if (starts && s->movie.frame >= last) s->movie.frame = 0;
    }
    ui_same_line(UI_GAP);
    double frame = round(s->movie.frame);
    if (!widget_slider("scrub", &frame, (span){0, last, .whole = true})) return;
    motion_stop(s);
    keyframes_go_to(s, fmin(fmax(frame, 0), last));
}

void keyframes_panel(session *s)
{
    spim_keyframes *keys = keyframes_of(s);
    int count = keyframes_count(keys);
    int64_t last = keyframes_last_frame(keys);
    if (count < 2)
        ui_paragraph(UI_DIM, "Add two or more views. The movie glides through their cameras, "
                             "crops, windows and time points.");
    bool changed = false;
    for (int i = 0; i < count && !changed; i++) {
        ui_group_begin(phrase_of("Keyframe %d", i + 1).text);
        changed = show_row(s, keys, i);
        ui_group_end();
    }
    if (changed) keyframes_store(s, keys);
    spim_keyframes_destroy(keys);
    if (widget_button("Add this view", ui_room().width, count < 2, NULL))
        keyframes_take_view(s, count ? last + llround(ceil(seconds_between * s->movie.fps)) : 0);
    if (count >= 2) show_scrubber(s, (double)last);
}

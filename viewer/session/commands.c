/* The commands and their keys. */
#include "session/camera.h"
#include "session/channels.h"

static void view_xy(session *s)
{
    camera_view_along(s, "xy");
}

static void view_xz(session *s)
{
    camera_view_along(s, "xz");
}

static void view_zy(session *s)
{
    camera_view_along(s, "zy");
}

static void next_mode(session *s)
{
    const char *const *modes = spim_option_find("mode")->choices, *const *mode = modes;
    while (strcmp(*mode, spim_scene_word(s->doc.scene, "mode", 0)) != 0) mode++;
    channel_set_mode(s, -1, mode[1] ? mode[1] : modes[0]);
}

static void time_back(session *s)
{
    s->playing = false;
    motion_step_time(s, -1);
}

static void time_on(session *s)
{
    s->playing = false;
    motion_step_time(s, 1);
}

static void undo(session *s)
{
    session_undo(s, -1);
}

static void redo(session *s)
{
    session_undo(s, 1);
}

/* One thing at a time, so that closing a message does not cancel an export. */
static void cancel(session *s)
{
    if (messages_dismiss(&s->messages)) return;
    if (worker_progress(s->worker).task[0])
        worker_cancel(s->worker);
    else if (panes_await_voxels(s))
        panes_stop_loading(s, true);
}

static const command commands[] = {
    {"view-xy", view_xy, NEEDS_INPUT, {"1"}, "1  2  3", "The xy, xz and zy views"},
    {"view-xz", view_xz, NEEDS_INPUT, {"2"}},
    {"view-zy", view_zy, NEEDS_INPUT, {"3"}},
    {"reset", camera_reset, NEEDS_INPUT, {"R"}, "R", "Reset the camera"},
    {"perspective", camera_toggle_perspective, NEEDS_INPUT, {"P"}, "P", "Perspective"},
    {"rotate", motion_toggle_spin, NEEDS_DATA, {"A"}, "A", "Rotate automatically"},
    {"next-mode", next_mode, NEEDS_INPUT, {"M"}, "M", "The next mode"},
    {"play", motion_toggle_play, NEEDS_DATA, {"Space"}, "Space", "Play or pause"},
    {"time-back", time_back, NEEDS_DATA, {"Left"}, "←  →", "Step through time", .repeats = true},
    {"time-on", time_on, NEEDS_DATA, {"Right"}, .repeats = true},
    {"undo", undo, NEEDS_NOTHING, {"Ctrl+Z"}, "Ctrl+Z", "Undo"},
    {"redo", redo, NEEDS_NOTHING, {"Ctrl+Shift+Z", "Ctrl+Y"}, "Ctrl+Shift+Z", "Redo"},
    {"open", NULL, NEEDS_NOTHING, {"Ctrl+O"}, "Ctrl+O", "Open"},
    {"save-picture", NULL, NEEDS_INPUT, {"S", "Ctrl+S"}, "S", "Save a PNG in the current folder"},
    {"copy-command", NULL, NEEDS_INPUT, {"Ctrl+C"}, "Ctrl+C", "Copy the command for this picture"},
    {"slices", NULL, NEEDS_NOTHING, {"O"}, "O", "The orthogonal slices"},
    {"panels", NULL, NEEDS_NOTHING, {"Tab"}, "Tab", "Hide the panels"},
    {"full-screen", NULL, NEEDS_NOTHING, {"F"}, "F", "Full screen"},
    {"cancel", cancel, NEEDS_NOTHING, {"Escape"}, "Esc", "Cancel, or dismiss a message"},
    {"help", NULL, NEEDS_NOTHING, {"F1"}, "?", "This list"},
    {"quit", NULL, NEEDS_NOTHING, {"Q", "Ctrl+Q"}, "Q", "Quit"},
    {0},
};

const command *session_commands(void)
{
    return commands;
}

const char *session_key(session *s, const char *key, bool is_repeat)
{
    const command *c = commands;
    while (c->name && !is_among(key, c->keys)) c++;
    if (is_repeat && !c->repeats) return NULL;
    if (is_repeat) session_extend_gesture(s);
    return c->name;
}

bool session_command(session *s, const char *name)
{
    const command *c = commands;
    while (c->name && strcmp(c->name, name) != 0) c++;
    if (!c->name || (c->needs == NEEDS_DATA && !session_knows_data(s)) ||
        (c->needs == NEEDS_INPUT && !spim_scene_input(s->doc.scene, 0)))
        return false;
    const uint64_t before = scene_hash(s->doc.scene);
    if (c->act) c->act(s);
    s->edited |= scene_hash(s->doc.scene) != before;
    return true;
}

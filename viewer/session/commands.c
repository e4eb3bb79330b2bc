/* The commands and their keys. */
#include "session/camera.h"
#include "session/channels.h"

static void look_along(session *s, int view)
{
    camera_view_along(s, spim_option_find("view")->choices[view]);
    if (slice_filling(s)) slice_move_cursor(s, slice_cursor(s));
}

static void toggle_fill(session *s)
{
    slice_fill(s, slice_filling(s) ? PANE_3D : MAX(s->pointed.pane, PANE_XY));
}

static void toggle_tool(session *s, int tool)
{
    s->tool = s->tool == (pointer_tool)tool ? TOOL_NONE : (pointer_tool)tool;
    s->ruler.count = 0;
}

static void next_mode(session *s)
{
    const char *const *modes = spim_option_find("mode")->choices, *const *mode = modes;
    while (strcmp(*mode, spim_scene_word(s->doc.scene, "mode", 0)) != 0) mode++;
    channel_set_mode(s, -1, mode[1] ? mode[1] : modes[0]);
}

static void step_time(session *s, int steps)
{
    s->playing = false;
    motion_step_time(s, steps);
}

/* One thing at a time, so that closing a message does not cancel an export. */
static void cancel(session *s)
{
    if (messages_dismiss(&s->messages)) return;
    if (worker_progress(s->worker).task[0])
        worker_cancel(s->worker);
    else if (s->tool)
        toggle_tool(s, TOOL_NONE);
    else if (panes_await_voxels(s) && !s->stopped)
        panes_stop_loading(s, true);
    else if (worker_progress(s->exporter).task[0])
        worker_cancel(s->exporter);
}

static const command commands[] = {
    {"view-xy", NEEDS_INPUT, {"1"}, "The xy, xz and zy views", NULL, look_along, 0, "1  2  3"},
    {"view-xz", NEEDS_INPUT, {"2"}, NULL, NULL, look_along, 1},
    {"view-zy", NEEDS_INPUT, {"3"}, NULL, NULL, look_along, 2},
    {"reset", NEEDS_INPUT, {"R"}, "Reset the camera", camera_reset},
    {"perspective", NEEDS_INPUT, {"P"}, "Perspective", camera_toggle_perspective},
    {"rotate", NEEDS_DATA, {"A"}, "Rotate automatically", motion_toggle_spin},
    {"next-mode", NEEDS_INPUT, {"M"}, "The next mode", next_mode},
    {"play", NEEDS_DATA, {"Space"}, "Play or pause", motion_toggle_play},
    {"time-back", NEEDS_DATA, {"Left"}, "Step through time", NULL, step_time, -1, "←  →", true},
    {"time-on", NEEDS_DATA, {"Right"}, NULL, NULL, step_time, 1, .repeats = true},
    {"undo", NEEDS_NOTHING, {"Ctrl+Z"}, "Undo", NULL, session_undo, -1},
    {"redo", NEEDS_NOTHING, {"Ctrl+Shift+Z", "Ctrl+Y"}, "Redo", NULL, session_undo, 1},
    {"open", NEEDS_NOTHING, {"Ctrl+O"}, "Open"},
    {"save-picture", NEEDS_INPUT, {"S", "Ctrl+S"}, "Save a PNG in the current folder"},
    {"copy-command", NEEDS_INPUT, {"Ctrl+C"}, "Copy the command for this picture"},
    {"slices", NEEDS_NOTHING, {"O"}, "The orthogonal slices"},
    {"fill", NEEDS_DATA, {"E"}, "Enlarge the slice under the pointer", toggle_fill},
    {"ruler",
     NEEDS_DATA,
     {"D"},
     "Measure a distance, by two clicks",
     NULL,
     toggle_tool,
     TOOL_RULER},
    {"place-points",
     NEEDS_DATA,
     {"N"},
     "Place points; a right click removes",
     NULL,
     toggle_tool,
     TOOL_POINTS},
    {"panels", NEEDS_NOTHING, {"Tab"}, "Hide the panels"},
    {"full-screen", NEEDS_NOTHING, {"F"}, "Full screen"},
    {"cancel", NEEDS_NOTHING, {"Escape"}, "Cancel, or dismiss a message", cancel, .label = "Esc"},
    {"help", NEEDS_NOTHING, {"F1"}, "This list", .label = "?"},
    {"quit", NEEDS_NOTHING, {"Q", "Ctrl+Q"}, "Quit"},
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
    if (c->act_by) c->act_by(s, c->amount);
    s->edited |= scene_hash(s->doc.scene) != before;
    return true;
}

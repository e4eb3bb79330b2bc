/* The keys. */
#include "camera.h"
#include "channels.h"

static void view_xy(app *a)
{
    camera_view_along(a, "xy");
}

static void view_xz(app *a)
{
    camera_view_along(a, "xz");
}

static void view_zy(app *a)
{
    camera_view_along(a, "zy");
}

static void next_mode(app *a)
{
    const char *const *modes = spim_option_find("mode")->choices, *const *mode = modes;
    while (strcmp(*mode, spim_scene_word(a->doc.scene, "mode", 0)) != 0) mode++;
    channel_set_mode(a, -1, mode[1] ? mode[1] : modes[0]);
}

static void time_back(app *a)
{
    a->playing = false;
    motion_step_time(a, -1);
}

static void time_on(app *a)
{
    a->playing = false;
    motion_step_time(a, 1);
}

static void undo(app *a)
{
    app_undo(a, -1);
}

static void redo(app *a)
{
    app_undo(a, 1);
}

void action_open(app *a)
{
    app_choose(a, "Open a volume, a folder, or a saved picture or scene", NULL, app_open_one);
}

static void toggle_slices(app *a)
{
    a->slices_hidden = !a->slices_hidden;
}

static void toggle_panels(app *a)
{
    a->panels_hidden = !a->panels_hidden;
}

static void toggle_full_screen(app *a)
{
    window_toggle_full_screen(&a->window);
}

static void toggle_help(app *a)
{
    a->help_shown = !a->help_shown;
}

/* One thing at a time, so that closing a message does not cancel an export. */
static void escape(app *a)
{
    if (a->help_shown)
        a->help_shown = false;
    else if (messages_dismiss(&a->messages))
        return;
    else if (worker_progress(a->worker).task[0])
        worker_cancel(a->worker);
    else if (panes_await_voxels(a))
        panes_stop_loading(a, true);
}

static void quit(app *a)
{
    a->quitting = true;
}

#define ON_INPUT .needs = NEEDS_INPUT
#define ON_DATA .needs = NEEDS_DATA

static const binding bindings[] = {
    {"1  2  3", "The xy, xz and zy views", SDLK_1, ON_INPUT, .act = view_xy},
    {.code = SDLK_2, ON_INPUT, .act = view_xz},
    {.code = SDLK_3, ON_INPUT, .act = view_zy},
    {"R", "Reset the camera", SDLK_r, ON_INPUT, .act = camera_reset},
    {"P", "Perspective", SDLK_p, ON_INPUT, .act = camera_toggle_perspective},
    {"A", "Rotate automatically", SDLK_a, ON_DATA, .act = motion_toggle_spin},
    {"M", "The next mode", SDLK_m, ON_INPUT, .act = next_mode},
    {"Space", "Play or pause", SDLK_SPACE, ON_DATA, .act = motion_toggle_play},
    {"←  →", "Step through time", SDLK_LEFT, ON_DATA, .repeats = true, .act = time_back},
    {.code = SDLK_RIGHT, ON_DATA, .repeats = true, .act = time_on},
    {"Ctrl+Z", "Undo", SDLK_z, KMOD_CTRL, .act = undo},
    {"Ctrl+Shift+Z", "Redo", SDLK_z, KMOD_CTRL | KMOD_SHIFT, .act = redo},
    {.code = SDLK_y, KMOD_CTRL, .act = redo},
    {"Ctrl+O", "Open", SDLK_o, KMOD_CTRL, .act = action_open},
    {"S", "Save a PNG in the current folder", SDLK_s, ON_INPUT, .act = output_screenshot},
    {.code = SDLK_s, KMOD_CTRL, ON_INPUT, .act = output_screenshot},
    {"Ctrl+C", "Copy the command for this picture", SDLK_c, KMOD_CTRL, ON_INPUT,
     .act = clipboard_copy_command},
    {"O", "The orthogonal slices", SDLK_o, .act = toggle_slices},
    {"Tab", "Hide the panels", SDLK_TAB, .act = toggle_panels},
    {"F", "Full screen", SDLK_f, .act = toggle_full_screen},
    {"Esc", "Cancel, or dismiss a message", SDLK_ESCAPE, .act = escape},
    {"?", "This list", SDLK_F1, .act = toggle_help},
    {"Q", "Quit", SDLK_q, .act = quit},
    {.code = SDLK_q, KMOD_CTRL, .act = quit},
};

const binding *binding_at(int index)
{
    return index < (int)SDL_arraysize(bindings) ? &bindings[index] : NULL;
}

/* Digits go by their place, since some layouts need Shift for them. */
static SDL_Keycode code_of(SDL_Keysym key)
{
    if (key.scancode >= SDL_SCANCODE_1 && key.scancode <= SDL_SCANCODE_3)
        return SDLK_1 + (SDL_Keycode)(key.scancode - SDL_SCANCODE_1);
    return key.sym >= SDLK_KP_1 && key.sym <= SDLK_KP_3 ? SDLK_1 + key.sym - SDLK_KP_1 : key.sym;
}

static bool is_usable(const app *a, const binding *b)
{
    if (b->needs == NEEDS_DATA) return app_knows_data(a);
    return b->needs == NEEDS_NOTHING || spim_scene_input(a->doc.scene, 0);
}

void input_key(app *a, const SDL_Event *event)
{
    if (ui_is_typing() || ui_popup_is_open()) return;
    if (event->type == SDL_TEXTINPUT && strcmp(event->text.text, "?") == 0) toggle_help(a);
    if (event->type != SDL_KEYDOWN || (event->key.keysym.mod & KMOD_ALT)) return;
    int held = event->key.keysym.mod, modifiers = 0;
    if (held & (KMOD_CTRL | KMOD_GUI)) modifiers = KMOD_CTRL | (held & KMOD_SHIFT ? KMOD_SHIFT : 0);
    for (const binding *b = bindings; b < bindings + SDL_arraysize(bindings); b++) {
        if (b->code != code_of(event->key.keysym) || b->modifiers != modifiers) continue;
        if ((event->key.repeat && !b->repeats) || !is_usable(a, b)) return;
        if (event->key.repeat) app_extend_gesture(a);
        b->act(a);
    }
}

/* The keys, and the commands that need the window. */
#include "app.h"

void app_choose(app *a, const char *title, const char *name,
                void (*then)(session *s, const char *path))
{
    a->on_chosen = then;
    chooser_ask(&a->chooser, title, name);
}

void clipboard_copy(session *s, char *text, const char *note)
{
    if (!text) return;
    if (SDL_SetClipboardText(text) == 0)
        session_note(s, note);
    else
        messages_add(&s->messages, MESSAGE_ERROR,
                     phrase_of("cannot use the clipboard: %s", SDL_GetError()).text);
    free(text);
}

void app_command(app *a, const char *name)
{
    session *s = a->session;
    if (strcmp(name, "cancel") == 0 && a->help_shown) name = "help";
    if (!session_command(s, name)) return;
    if (strcmp(name, "open") == 0)
        app_choose(a, "Open a volume, a folder, or a saved picture or scene", NULL,
                   session_open_one);
    if (strcmp(name, "save-picture") == 0) output_screenshot(s);
    if (strcmp(name, "copy-command") == 0)
        clipboard_copy(s, shell_render_command(s), "Copied the command for this picture");
    if (strcmp(name, "full-screen") == 0) window_toggle_full_screen(&a->window);
    a->slices_hidden ^= strcmp(name, "slices") == 0;
    a->panels_hidden ^= strcmp(name, "panels") == 0;
    a->help_shown ^= strcmp(name, "help") == 0;
    a->quitting |= strcmp(name, "quit") == 0;
}

/* Digits go by their place, since some layouts need Shift for them. */
static phrase name_of(SDL_Keysym key)
{
    if (key.scancode >= SDL_SCANCODE_1 && key.scancode <= SDL_SCANCODE_3)
        key.sym = SDLK_1 + (SDL_Keycode)(key.scancode - SDL_SCANCODE_1);
    if (key.sym >= SDLK_KP_1 && key.sym <= SDLK_KP_3) key.sym += SDLK_1 - SDLK_KP_1;
    const char *held = key.mod & KMOD_SHIFT ? "Ctrl+Shift+" : "Ctrl+";
    return phrase_of("%s%s", key.mod & (KMOD_CTRL | KMOD_GUI) ? held : "", SDL_GetKeyName(key.sym));
}

void input_key(app *a, const SDL_Event *event)
{
    if (ui_is_typing() || ui_popup_is_open()) return;
    if (event->type == SDL_TEXTINPUT && strcmp(event->text.text, "?") == 0) app_command(a, "help");
    if (event->type != SDL_KEYDOWN || (event->key.keysym.mod & KMOD_ALT)) return;
    const char *name = session_key(a->session, name_of(event->key.keysym).text, event->key.repeat);
    if (name) app_command(a, name);
}

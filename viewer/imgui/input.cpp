/* SDL's events and clipboard, for ImGui. */
#include "imgui/shim.h"

#include <string>

namespace
{

const struct {
    ImGuiKey key;
    SDL_Keycode code;
} keys[] = {{ImGuiKey_LeftArrow, SDLK_LEFT},
            {ImGuiKey_RightArrow, SDLK_RIGHT},
            {ImGuiKey_UpArrow, SDLK_UP},
            {ImGuiKey_DownArrow, SDLK_DOWN},
            {ImGuiKey_Home, SDLK_HOME},
            {ImGuiKey_End, SDLK_END},
            {ImGuiKey_Delete, SDLK_DELETE},
            {ImGuiKey_Backspace, SDLK_BACKSPACE},
            {ImGuiKey_Enter, SDLK_RETURN},
            {ImGuiKey_Escape, SDLK_ESCAPE},
            {ImGuiKey_Tab, SDLK_TAB},
            {ImGuiKey_A, SDLK_a},
            {ImGuiKey_C, SDLK_c},
            {ImGuiKey_V, SDLK_v},
            {ImGuiKey_X, SDLK_x},
            {ImGuiKey_Y, SDLK_y},
            {ImGuiKey_Z, SDLK_z}};

void feed_key(ImGuiIO &io, const SDL_KeyboardEvent &event)
{
    SDL_Keycode code = event.keysym.sym == SDLK_KP_ENTER ? SDLK_RETURN : event.keysym.sym;
    bool ctrl = event.keysym.mod & (KMOD_CTRL | KMOD_GUI), shift = event.keysym.mod & KMOD_SHIFT;
    input.escaped |= code == SDLK_ESCAPE && event.state == SDL_PRESSED;
#if IMGUI_VERSION_NUM >= 18900
    io.ConfigInputTrickleEventQueue = false;
    io.AddKeyEvent(ImGuiMod_Ctrl, ctrl);
    io.AddKeyEvent(ImGuiMod_Shift, shift);
#else
    io.KeyCtrl = ctrl;
    io.KeyShift = shift;
#endif
    for (const auto &entry : keys) {
        /* Outside a field, Tab is the viewer's. */
        bool down = event.state == SDL_PRESSED && (code != SDLK_TAB || io.WantTextInput);
#if IMGUI_VERSION_NUM >= 18900
        if (entry.code == code) io.AddKeyEvent(entry.key, down);
#else
        io.KeyMap[entry.key] = entry.key;
        if (entry.code == code) io.KeysDown[entry.key] = down;
#endif
    }
}

} // namespace

void connect_clipboard(ImGuiIO &io)
{
    static std::string clipboard;
    io.SetClipboardTextFn = [](void *, const char *text) { SDL_SetClipboardText(text); };
    io.GetClipboardTextFn = [](void *) {
        char *text = SDL_GetClipboardText();
        clipboard = text ? text : "";
        SDL_free(text);
        return clipboard.c_str();
    };
}

void ui_feed(const SDL_Event *event, float points_per_unit)
{
    ImGuiIO &io = ImGui::GetIO();
    auto move = [&](int x, int y) {
        input.pointer = {(static_cast<float>(x) + 0.5f) * points_per_unit,
                         (static_cast<float>(y) + 0.5f) * points_per_unit};
        io.MousePos = vec(input.pointer);
    };
    switch (event->type) {
    case SDL_MOUSEMOTION: move(event->motion.x, event->motion.y); break;
    case SDL_MOUSEBUTTONDOWN:
    case SDL_MOUSEBUTTONUP:
        if (event->button.button > SDL_BUTTON_RIGHT) break;
        move(event->button.x, event->button.y);
        io.MouseDown[event->button.button != SDL_BUTTON_LEFT] = event->button.state;
        /* Two quick drags from one place are no double click. */
        if (event->button.state == SDL_PRESSED)
            input.double_click = event->button.clicks == 2 && !input.has_dragged;
        else
            input.has_dragged = io.MouseDragMaxDistanceSqr[0] > 16;
        break;
    case SDL_MOUSEWHEEL: io.MouseWheel += event->wheel.preciseY; break;
    case SDL_TEXTINPUT: io.AddInputCharactersUTF8(event->text.text); break;
    case SDL_KEYDOWN:
    case SDL_KEYUP: feed_key(io, event->key); break;
    case SDL_WINDOWEVENT:
        if (event->window.event == SDL_WINDOWEVENT_LEAVE && !ImGui::IsAnyMouseDown())
            io.MousePos = {-FLT_MAX, -FLT_MAX};
        break;
    default: break;
    }
}

ui_point ui_pointer() { return input.pointer; }
bool ui_is_held() { return ImGui::IsAnyMouseDown(); }

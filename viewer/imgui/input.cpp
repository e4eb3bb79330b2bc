/* SDL's events, for ImGui. Its back end takes the keys, the text and the clipboard. The pointer
 * stays here: the back end polls it, which loses quick strokes and fractions of a point. */
#include "imgui/shim.h"

static void feed_key(ImGuiIO &io, SDL_Event event)
{
    SDL_Keysym &key = event.key.keysym;
    const bool down = event.type == SDL_KEYDOWN;
    input.escaped |= down && key.sym == SDLK_ESCAPE;
    if (down && key.sym == SDLK_TAB && !io.WantTextInput) return; /* it is the viewer's */
    /* Before 1.87, the back end knows a letter by its place, and takes the modifiers of now. */
    if (key.sym >= SDLK_a && key.sym <= SDLK_z)
        key.scancode = static_cast<SDL_Scancode>(SDL_SCANCODE_A + key.sym - SDLK_a);
    ImGui_ImplSDL2_ProcessEvent(&event);
#if IMGUI_VERSION_NUM < 18700
    io.KeyCtrl = key.mod & (KMOD_CTRL | KMOD_GUI);
    io.KeyShift = key.mod & KMOD_SHIFT;
    io.KeyAlt = io.KeySuper = false;
#else
    io.ConfigInputTrickleEventQueue = false;
#endif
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
    case SDL_TEXTINPUT: ImGui_ImplSDL2_ProcessEvent(event); break;
    case SDL_KEYDOWN:
    case SDL_KEYUP: feed_key(io, *event); break;
    case SDL_WINDOWEVENT:
        if (event->window.event == SDL_WINDOWEVENT_LEAVE && !ImGui::IsAnyMouseDown())
            io.MousePos = {-FLT_MAX, -FLT_MAX};
        break;
    default: break;
    }
}

ui_point ui_pointer() { return input.pointer; }
bool ui_is_held() { return ImGui::IsAnyMouseDown(); }

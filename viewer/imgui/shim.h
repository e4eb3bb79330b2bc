/* What the files of this folder share. They alone know Dear ImGui, and like it they serve one
 * window on one thread. */
#ifndef VIEWER_IMGUI_SHIM_H
#define VIEWER_IMGUI_SHIM_H

#include <imgui.h>

#include <backends/imgui_impl_opengl3.h>
#if __has_include(<backends/imgui_impl_sdl2.h>)
#include <backends/imgui_impl_sdl2.h>
#else
#include <backends/imgui_impl_sdl.h>
#endif

#include "ui/ui.h"

constexpr float font_size = 15;

/* What ImGui does not keep of the user's input, or not exactly enough. */
struct input_state {
    bool pointer_rests, escaped, double_click, has_dragged;
    ui_point pointer, pointer_before; /* ImGui cuts its own to whole points */
};
inline input_state input;

void apply_theme(ImGuiStyle &style);

inline ImVec2 vec(ui_point point) { return {point.x, point.y}; }
inline ImVec2 low(ui_rect rect) { return {rect.x, rect.y}; }
inline ImVec2 high(ui_rect rect) { return {rect.x + rect.width, rect.y + rect.height}; }
inline ImU32 packed(ui_color color) { return SDL_Swap32(color); }
inline ImVec4 floats(ui_color color) { return ImGui::ColorConvertU32ToFloat4(packed(color)); }
inline ImU32 faded(ui_color color) { return ImGui::GetColorU32(packed(color)); }
inline ImDrawList *canvas() { return ImGui::GetWindowDrawList(); }

#endif

/* Regions, lists and popups, and where the next control goes. */
#include "imgui/shim.h"

void ui_region_begin(const char *name, ui_rect rect, ui_point padding, ui_region_kind kind)
{
    ImGuiWindowFlags flags = ImGuiWindowFlags_NoTitleBar | ImGuiWindowFlags_NoResize |
                             ImGuiWindowFlags_NoMove | ImGuiWindowFlags_NoFocusOnAppearing;
    if (kind != UI_REGION_FLOATS)
        flags |= ImGuiWindowFlags_NoBackground | ImGuiWindowFlags_NoBringToFrontOnFocus;
    if (kind != UI_REGION_SCROLLS)
        flags |= ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse;
    ImGui::SetNextWindowPos(low(rect));
    ImGui::SetNextWindowSize({rect.width, kind == UI_REGION_FLOATS ? 0 : rect.height});
    ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, vec(padding));
    ImGui::Begin(name, nullptr, flags);
    ImGui::PopStyleVar();
}

void ui_region_end() { ImGui::End(); }

void ui_list_begin(const char *name, float height)
{
    ImGui::BeginChild(name, {0, height}, false, ImGuiWindowFlags_AlwaysUseWindowPadding);
}

void ui_list_end() { ImGui::EndChild(); }

void ui_disable_begin(bool disabled) { ImGui::BeginDisabled(disabled); }
void ui_disable_end() { ImGui::EndDisabled(); }
void ui_popup_open(const char *name) { ImGui::OpenPopup(name); }

bool ui_popup_begin(const char *name, float width, bool centred)
{
    ImGui::SetNextWindowSize({width, 0});
    if (centred) ImGui::SetNextWindowPos(ImGui::GetMainViewport()->GetCenter(), 0, {0.5f, 0.5f});
    if (!ImGui::BeginPopup(name, ImGuiWindowFlags_NoMove)) return false;
    if (input.escaped) ImGui::CloseCurrentPopup();
    return true;
}

bool ui_popup_is_open() { return ImGui::IsPopupOpen("", ImGuiPopupFlags_AnyPopup); }

void ui_popup_close() { ImGui::CloseCurrentPopup(); }
void ui_popup_end() { ImGui::EndPopup(); }
void ui_same_line(float gap) { ImGui::SameLine(0, gap); }

ui_rect ui_room()
{
    ImVec2 corner = ImGui::GetCursorScreenPos(), size = ImGui::GetContentRegionAvail();
    return {corner.x, corner.y, size.x, size.y};
}

void ui_move_to(ui_point place) { ImGui::SetCursorScreenPos(vec(place)); }
void ui_space(float width, float height) { ImGui::Dummy({width, height}); }

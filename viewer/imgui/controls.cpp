/* The controls, each of which tells the watcher its name and place. */
#include "imgui/shim.h"

#include <map>
#include <string>
#include <vector>

namespace
{

struct {
    void (*watch)(void *user, const char *name, ui_rect rect);
    void *watch_user;
    std::vector<std::string> groups;
    std::map<ImGuiID, std::string> drafts; /* of the fields being edited */
    std::string field;
} ui;

ui_rect last_rect()
{
    ImVec2 corner = ImGui::GetItemRectMin(), size = ImGui::GetItemRectSize();
    return {corner.x, corner.y, size.x, size.y};
}

void announce(const char *label, ui_rect rect)
{
    if (!ui.watch || !ImGui::IsRectVisible(low(rect), high(rect))) return;
    std::string name;
    for (const std::string &group : ui.groups) name += group + "/";
    const char *hidden = SDL_strstr(label, "##");
    ui.watch(ui.watch_user, (name + (hidden ? hidden + 2 : label)).c_str(), rect);
}

bool announced(const char *label, bool result)
{
    announce(label, last_rect());
    return result;
}

int grow_field(ImGuiInputTextCallbackData *data)
{
    ui.field.resize(static_cast<size_t>(data->BufTextLen));
    data->Buf = ui.field.data();
    return 0;
}

/* Returns whether it was clicked. A row is one item, and each heading its own. */
bool show_cell(const ui_table *table, int row, int column)
{
    ImGui::TableNextColumn();
    const std::string text = table->cell(table->user, row, column);
    if (row >= 0 && column > 0) {
        ImGui::TextUnformatted(text.c_str());
        return false;
    }
    const std::string label = row < 0 ? text : text + "##Row " + std::to_string(row + 1);
    return announced(label.c_str(),
                     ImGui::Selectable(label.c_str(), row >= 0 && row == table->chosen,
                                       row < 0 ? 0 : ImGuiSelectableFlags_SpanAllColumns));
}

} // namespace

void ui_watch(void (*watch)(void *user, const char *name, ui_rect rect), void *user)
{
    ui.watch = watch;
    ui.watch_user = user;
}

void ui_group_begin(const char *name)
{
    ImGui::PushID(name);
    ui.groups.emplace_back(name);
}

void ui_group_end()
{
    ImGui::PopID();
    ui.groups.pop_back();
}

bool ui_is_typing() { return !ui.drafts.empty() && ImGui::IsAnyItemActive(); }

void ui_text(ui_color color, const char *text)
{
    ImGui::AlignTextToFramePadding();
    ImGui::TextColored(floats(color), "%s", text);
}

void ui_paragraph(ui_color color, const char *text)
{
    ImGui::PushTextWrapPos();
    ImGui::TextColored(floats(color), "%s", text);
    ImGui::PopTextWrapPos();
}

void ui_tooltip(const char *text)
{
    if (!input.pointer_rests || !ImGui::IsItemHovered() || ImGui::IsAnyItemActive()) return;
    ImGui::BeginTooltip();
    ImGui::PushTextWrapPos(340);
    ImGui::TextUnformatted(text);
    ImGui::PopTextWrapPos();
    ImGui::EndTooltip();
}

bool ui_button(const char *label, float width, ui_color background)
{
    ImGui::PushStyleColor(ImGuiCol_Button, packed(background));
    ImGui::PushStyleColor(ImGuiCol_ButtonHovered,
                          packed(background == UI_CHOSEN ? 0x3A6C9EFF : UI_HOVER));
    if (width > 0) ImGui::PushStyleVar(ImGuiStyleVar_FramePadding, {0, 0});
    bool pressed = ImGui::Button(label, {width, UI_ROW_HEIGHT});
    ImGui::PopStyleVar(width > 0);
    ImGui::PopStyleColor(2);
    return announced(label, pressed);
}

bool ui_checkbox(const char *label, bool *value)
{
    /* A smaller box, in the middle of a row of the usual height. */
    const float inset = 3, top = ImGui::GetCursorPosY();
    ImGui::BeginGroup();
    ImGui::SetCursorPosY(top + inset);
    ImGui::PushStyleVar(ImGuiStyleVar_FramePadding, {0, ImGui::GetStyle().FramePadding.y - inset});
    bool changed = ImGui::Checkbox(label, value);
    ImGui::PopStyleVar();
    ImGui::SameLine(0, 0);
    ImGui::Dummy({0, UI_ROW_HEIGHT - inset});
    ImGui::EndGroup();
    return announced(label, changed);
}

bool ui_item(const char *label, bool chosen)
{
    return announced(label, ImGui::Selectable(label, chosen, ImGuiSelectableFlags_DontClosePopups));
}

bool ui_combo_begin(const char *label, const char *shown, float width)
{
    ui_rect rect = ui_room();
    rect = {rect.x, rect.y, width < 0 ? rect.width + width : width, UI_ROW_HEIGHT};
    announce(label, rect);
    ImDrawList *behind = canvas();
    ImGui::SetNextItemWidth(rect.width);
    bool open = ImGui::BeginCombo(label, shown,
                                  ImGuiComboFlags_NoArrowButton | ImGuiComboFlags_HeightLarge);
    float x = high(rect).x - 13, y = rect.y + rect.height / 2;
    if (open && input.escaped) ImGui::CloseCurrentPopup();
    behind->AddTriangleFilled({x - 4, y - 2}, {x + 4, y - 2}, {x, y + 3}, faded(UI_DIM));
    return open;
}

void ui_combo_end() { ImGui::EndCombo(); }

bool ui_color_picker(const char *label, float rgb[3], float width)
{
    ImGui::SetNextItemWidth(width);
    return announced(label, ImGui::ColorPicker3(label, rgb,
                                                ImGuiColorEditFlags_NoSidePreview |
                                                    ImGuiColorEditFlags_NoInputs |
                                                    ImGuiColorEditFlags_NoOptions));
}

void ui_focus_next() { ImGui::SetKeyboardFocusHere(); }

ui_edit ui_field(const char *label, const char *text, const char *hint, float width, int lines)
{
    ImGuiID id = ImGui::GetID(label);
    auto draft = ui.drafts.find(id);
    ui.field = draft == ui.drafts.end() ? text : draft->second;
    ImGuiInputTextFlags flags = ImGuiInputTextFlags_CallbackResize;
    ui_edit edit = {};
    ImGui::SetNextItemWidth(width);
    if (lines > 1)
        ImGui::InputTextMultiline(
            label, ui.field.data(), ui.field.capacity() + 1,
            {width, font_size * static_cast<float>(lines - 1) + UI_ROW_HEIGHT}, flags, grow_field);
    else
        edit.entered = ImGui::InputTextWithHint(
            label, hint ? hint : "", ui.field.data(), ui.field.capacity() + 1,
            flags | ImGuiInputTextFlags_EnterReturnsTrue | ImGuiInputTextFlags_AutoSelectAll,
            grow_field);
    edit.text = ui.field.c_str();
    edit.done = ImGui::IsItemDeactivatedAfterEdit() && SDL_strcmp(edit.text, text) != 0;
    if (ImGui::IsItemActive())
        ui.drafts[id] = edit.text;
    else
        ui.drafts.erase(id);
    announce(label, last_rect());
    return edit;
}

ui_table_click ui_table_show(const char *name, const ui_table *table)
{
    ui_table_click click = {-1, -1};
    if (!ImGui::BeginTable(name, table->columns,
                           ImGuiTableFlags_ScrollX | ImGuiTableFlags_ScrollY |
                               ImGuiTableFlags_RowBg | ImGuiTableFlags_PadOuterX))
        return click;
    for (int column = 0; column < table->columns; column++) {
        const float heading =
            ImGui::CalcTextSize(table->cell(table->user, -1, column), nullptr, true).x;
        ImGui::TableSetupColumn("", ImGuiTableColumnFlags_WidthFixed, SDL_max(heading + 20, 58));
    }
    ImGui::TableSetupScrollFreeze(0, 1);
    ImGui::TableNextRow(ImGuiTableRowFlags_Headers);
    for (int column = 0; column < table->columns; column++)
        if (show_cell(table, -1, column)) click.heading = column;
    ImGuiListClipper in_view;
    for (in_view.Begin(table->rows); in_view.Step();)
        for (int row = in_view.DisplayStart; row < in_view.DisplayEnd; row++)
            for (int column = 0; column < table->columns; column++)
                if (show_cell(table, row, column)) click.row = row;
    ImGui::EndTable();
    return click;
}

ui_touch ui_area(const char *label, float width, float height)
{
    const ImGuiIO &io = ImGui::GetIO();
    ui_touch touch = {};
    touch.clicked = announced(label, ImGui::InvisibleButton(label, {width, height},
                                                            ImGuiButtonFlags_MouseButtonLeft |
                                                                ImGuiButtonFlags_MouseButtonRight));
    touch.rect = last_rect();
    touch.hovered = ImGui::IsItemHovered();
    touch.pressed = ImGui::IsItemActivated();
    touch.held = ImGui::IsItemActive();
    touch.released = ImGui::IsItemDeactivated();
    touch.primary = io.MouseDown[0];
    touch.double_clicked = touch.pressed && touch.primary && input.double_click;
    if (touch.held && !touch.pressed)
        touch.drag = {input.pointer.x - input.pointer_before.x,
                      input.pointer.y - input.pointer_before.y};
    if (touch.hovered) touch.wheel = io.MouseWheel;
    return touch;
}

/* The only file that knows Dear ImGui. Like ImGui, it serves one window on one thread. */
#include <imgui.h>
#include <imgui_freetype.h>

#include <map>
#include <string>
#include <vector>

#include "ui/ui.h"

static_assert(sizeof(ui_vertex) == sizeof(ImDrawVert) && sizeof(ImDrawIdx) == 2, "");

namespace
{

constexpr float font_size = 15;

struct {
    void (*watch)(void *user, const char *name, ui_rect rect);
    void *watch_user;
    std::vector<std::string> groups;
    std::map<ImGuiID, std::string> drafts; /* of the fields being edited */
    std::string field, clipboard;
    bool pointer_rests, escaped, double_click, has_dragged;
    ui_point pointer, pointer_before; /* ImGui cuts its own to whole points */
} ui;

ImVec2 vec(ui_point point) { return {point.x, point.y}; }
ImVec2 low(ui_rect rect) { return {rect.x, rect.y}; }
ImVec2 high(ui_rect rect) { return {rect.x + rect.width, rect.y + rect.height}; }
ImU32 packed(ui_color color) { return SDL_Swap32(color); }
ImVec4 floats(ui_color color) { return ImGui::ColorConvertU32ToFloat4(packed(color)); }
ImU32 faded(ui_color color) { return ImGui::GetColorU32(packed(color)); }
ImDrawList *canvas() { return ImGui::GetWindowDrawList(); }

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

void apply_theme(ImGuiStyle &style)
{
    const struct {
        ui_color color;
        std::vector<ImGuiCol> uses;
    } palette[] = {
        {UI_TEXT, {ImGuiCol_Text}},
        {UI_DIM, {ImGuiCol_TextDisabled, ImGuiCol_ScrollbarGrabActive}},
        {UI_POPUP, {ImGuiCol_WindowBg, ImGuiCol_PopupBg}},
        {UI_PANEL, {ImGuiCol_ChildBg}},
        {UI_FIELD, {ImGuiCol_FrameBg, ImGuiCol_Button}},
        {UI_HOVER,
         {ImGuiCol_FrameBgHovered, ImGuiCol_FrameBgActive, ImGuiCol_ButtonHovered,
          ImGuiCol_HeaderHovered, ImGuiCol_Border, ImGuiCol_ScrollbarGrab,
          ImGuiCol_ScrollbarGrabHovered}},
        {UI_CHOSEN,
         {ImGuiCol_ButtonActive, ImGuiCol_Header, ImGuiCol_HeaderActive, ImGuiCol_TextSelectedBg}},
        {UI_ACCENT, {ImGuiCol_CheckMark}},
        {0, {ImGuiCol_ScrollbarBg, ImGuiCol_NavHighlight}}};
    for (const auto &entry : palette)
        for (ImGuiCol use : entry.uses) style.Colors[use] = floats(entry.color);
    style.FramePadding = {8, (UI_ROW_HEIGHT - font_size) / 2};
    style.ItemSpacing = style.ItemInnerSpacing = {UI_GAP, UI_GAP};
    style.WindowPadding = {UI_PADDING, 10};
    style.FrameRounding = style.ChildRounding = 4;
    style.WindowRounding = style.PopupRounding = 6;
    style.WindowBorderSize = style.ChildBorderSize = 0;
    style.WindowMinSize = {1, 1};
    style.ScrollbarSize = 10;
    style.DisabledAlpha = 0.4f;
    style.AntiAliasedLinesUseTex = false; /* that texture has one scale only */
}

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
    ui.escaped |= code == SDLK_ESCAPE && event.state == SDL_PRESSED;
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

void add_font(ImFontAtlas &atlas, const char *path, float pixels)
{
    /* Latin, Greek, Cyrillic, punctuation, arrows and shapes. */
    static const ImWchar text[] = {0x20,   0x17F,  0x370,  0x45F,  0x2010, 0x203A,
                                   0x2190, 0x21BB, 0x2212, 0x2265, 0x25A0, 0x25CF,
                                   0x2713, 0x2715, 0x275A, 0x275A, 0};
    ImFontConfig config;
    config.SizePixels = pixels;
    config.FontBuilderFlags = ImGuiFreeTypeBuilderFlags_LightHinting;
    if (!path || !atlas.AddFontFromFileTTF(path, pixels, &config, text))
        atlas.AddFontDefault(&config);
}

int grow_field(ImGuiInputTextCallbackData *data)
{
    ui.field.resize(static_cast<size_t>(data->BufTextLen));
    data->Buf = ui.field.data();
    return 0;
}

} // namespace

void ui_create(void (*watch)(void *user, const char *name, ui_rect rect), void *user)
{
    ui.watch = watch;
    ui.watch_user = user;
    ImGui::CreateContext();
    apply_theme(ImGui::GetStyle());
    ImGuiIO &io = ImGui::GetIO();
    io.IniFilename = io.LogFilename = nullptr;
    io.ConfigInputTextCursorBlink = false; /* an idle window draws nothing */
    io.SetClipboardTextFn = [](void *, const char *text) { SDL_SetClipboardText(text); };
    io.GetClipboardTextFn = [](void *) {
        char *text = SDL_GetClipboardText();
        ui.clipboard = text ? text : "";
        SDL_free(text);
        return ui.clipboard.c_str();
    };
}

void ui_destroy() { ImGui::DestroyContext(); }

ui_atlas ui_load_fonts(const char *regular, const char *bold, float scale)
{
    ImGuiIO &io = ImGui::GetIO();
    io.Fonts->Clear();
    io.Fonts->FontBuilderIO = ImGuiFreeType::GetBuilderForFreeType();
    io.FontGlobalScale = 1 / scale;
    add_font(*io.Fonts, regular, font_size * scale);
    add_font(*io.Fonts, bold, font_size * scale);
    add_font(*io.Fonts, regular, 2 * font_size * scale);
    ui_atlas atlas;
    unsigned char *rgba;
    io.Fonts->GetTexDataAsRGBA32(&rgba, &atlas.width, &atlas.height);
    atlas.rgba = rgba;
    return atlas;
}

void ui_feed(const SDL_Event *event, float points_per_unit)
{
    ImGuiIO &io = ImGui::GetIO();
    auto move = [&](int x, int y) {
        ui.pointer = {(static_cast<float>(x) + 0.5f) * points_per_unit,
                      (static_cast<float>(y) + 0.5f) * points_per_unit};
        io.MousePos = vec(ui.pointer);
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
            ui.double_click = event->button.clicks == 2 && !ui.has_dragged;
        else
            ui.has_dragged = io.MouseDragMaxDistanceSqr[0] > 16;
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

void ui_frame_begin(ui_point size, double elapsed, bool pointer_rests)
{
    ImGuiIO &io = ImGui::GetIO();
    io.DisplaySize = vec(size);
    /* A pause between frames must not count as a key held down. */
    io.DeltaTime = static_cast<float>(SDL_clamp(elapsed, 1e-6, 0.05));
    ui.pointer_rests = pointer_rests;
    ImGui::NewFrame();
}

void ui_frame_end()
{
    ImGui::Render();
    ui.pointer_before = ui.pointer;
    ui.escaped = false;
}

void ui_each_batch(void (*visit)(void *user, const ui_batch *batch), void *user)
{
    const ImDrawData *data = ImGui::GetDrawData();
    for (int i = 0; i < data->CmdListsCount; i++) {
        const ImDrawList *list = data->CmdLists[i];
        for (const ImDrawCmd &command : list->CmdBuffer) {
            const ImVec4 &clip = command.ClipRect;
            const ui_batch batch = {reinterpret_cast<const ui_vertex *>(list->VtxBuffer.Data),
                                    list->IdxBuffer.Data + command.IdxOffset,
                                    list->VtxBuffer.Size,
                                    static_cast<int>(command.ElemCount),
                                    {clip.x, clip.y, clip.z - clip.x, clip.w - clip.y},
                                    static_cast<unsigned>((uintptr_t)command.GetTexID())};
            if (batch.index_count) visit(user, &batch);
        }
    }
}

ui_point ui_pointer() { return ui.pointer; }
bool ui_is_typing() { return !ui.drafts.empty() && ImGui::IsAnyItemActive(); }
bool ui_is_held() { return ImGui::IsAnyMouseDown(); }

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

void ui_disable_begin(bool disabled) { ImGui::BeginDisabled(disabled); }
void ui_disable_end() { ImGui::EndDisabled(); }
void ui_popup_open(const char *name) { ImGui::OpenPopup(name); }

bool ui_popup_begin(const char *name, float width, bool centred)
{
    ImGui::SetNextWindowSize({width, 0});
    if (centred) ImGui::SetNextWindowPos(ImGui::GetMainViewport()->GetCenter(), 0, {0.5f, 0.5f});
    if (!ImGui::BeginPopup(name, ImGuiWindowFlags_NoMove)) return false;
    if (ui.escaped) ImGui::CloseCurrentPopup();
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
    if (!ui.pointer_rests || !ImGui::IsItemHovered() || ImGui::IsAnyItemActive()) return;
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
    if (open && ui.escaped) ImGui::CloseCurrentPopup();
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
    touch.primary = io.MouseDown[0];
    touch.double_clicked = touch.pressed && touch.primary && ui.double_click;
    if (touch.held && !touch.pressed)
        touch.drag = {ui.pointer.x - ui.pointer_before.x, ui.pointer.y - ui.pointer_before.y};
    if (touch.hovered) touch.wheel = io.MouseWheel;
    return touch;
}

void ui_draw_box(ui_rect rect, ui_color color, float rounding)
{
    canvas()->AddRectFilled(low(rect), high(rect), faded(color), rounding);
}

void ui_draw_disc(ui_point middle, float radius, ui_color color)
{
    canvas()->AddCircleFilled(vec(middle), radius, faded(color), 16);
}

void ui_draw_ramp(ui_rect rect, ui_color left, ui_color right)
{
    canvas()->AddRectFilledMultiColor(low(rect), high(rect), faded(left), faded(right),
                                      faded(right), faded(left));
}

void ui_draw_line(ui_point from, ui_point to, ui_color color, float width)
{
    const ImVec2 ends[] = {vec(from), vec(to)};
    canvas()->AddPolyline(ends, 2, faded(color), 0, width);
}

void ui_draw_text(ui_point corner, ui_color color, const char *text)
{
    canvas()->AddText(vec(corner), faded(color), text);
}

void ui_draw_image(ui_rect rect, unsigned texture)
{
    canvas()->AddImage((ImTextureID)(uintptr_t)texture, low(rect), high(rect));
}

void ui_clip_begin(ui_rect rect) { canvas()->PushClipRect(low(rect), high(rect), true); }
void ui_clip_end() { canvas()->PopClipRect(); }

ui_point ui_text_size(const char *text)
{
    ImVec2 size = ImGui::CalcTextSize(text, nullptr, true);
    return {size.x, size.y};
}

void ui_font_begin(ui_font font) { ImGui::PushFont(ImGui::GetIO().Fonts->Fonts[font]); }
void ui_font_end() { ImGui::PopFont(); }

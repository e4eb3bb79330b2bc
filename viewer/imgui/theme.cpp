/* Colours, spacing and fonts. */
#include "imgui/shim.h"

#include <imgui_freetype.h>

#include <vector>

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
        {UI_FIELD, {ImGuiCol_FrameBg, ImGuiCol_Button, ImGuiCol_TableHeaderBg}},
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

extern "C" {
extern const unsigned char embedded_regular_font[], embedded_bold_font[];
extern const size_t embedded_regular_font_bytes, embedded_bold_font_bytes;
}

static void add_font(ImFontAtlas &atlas, const unsigned char *font, size_t bytes, float pixels)
{
    /* Latin, Greek, Cyrillic, punctuation, arrows and shapes. */
    static const ImWchar text[] = {0x20,   0x17F,  0x370,  0x45F,  0x2010, 0x203A,
                                   0x2190, 0x21BB, 0x2212, 0x2265, 0x25A0, 0x25CF,
                                   0x2713, 0x2715, 0x275A, 0x275A, 0};
    ImFontConfig config;
    config.FontDataOwnedByAtlas = false;
    config.FontBuilderFlags = ImGuiFreeTypeBuilderFlags_LightHinting;
    atlas.AddFontFromMemoryTTF(const_cast<unsigned char *>(font), static_cast<int>(bytes), pixels,
                               &config, text);
}

void ui_load_fonts(float scale)
{
    ImGuiIO &io = ImGui::GetIO();
    io.Fonts->Clear();
    io.Fonts->FontBuilderIO = ImGuiFreeType::GetBuilderForFreeType();
    io.FontGlobalScale = 1 / scale;
    add_font(*io.Fonts, embedded_regular_font, embedded_regular_font_bytes, font_size * scale);
    add_font(*io.Fonts, embedded_bold_font, embedded_bold_font_bytes, font_size * scale);
    add_font(*io.Fonts, embedded_regular_font, embedded_regular_font_bytes, 2 * font_size * scale);
    ImGui_ImplOpenGL3_DestroyFontsTexture();
    ImGui_ImplOpenGL3_CreateFontsTexture();
}

void ui_font_begin(ui_font font) { ImGui::PushFont(ImGui::GetIO().Fonts->Fonts[font]); }
void ui_font_end() { ImGui::PopFont(); }

/* Shapes, text and pictures that the caller places itself. */
#include "imgui/shim.h"

void ui_draw_box(ui_rect rect, ui_color color, float rounding)
{
    canvas()->AddRectFilled(low(rect), high(rect), faded(color), rounding);
}

void ui_draw_disc(ui_point middle, float radius, ui_color color)
{
    canvas()->AddCircleFilled(vec(middle), radius, faded(color), 16);
}

void ui_draw_ring(ui_point middle, float radius, ui_color color, float width)
{
    canvas()->AddCircle(vec(middle), radius, faded(color), 0, width);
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

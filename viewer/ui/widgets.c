#include "ui/widgets.h"

#include <math.h>
#include <stdlib.h>

static const float knob_radius = 6, track_height = 4;

static bool continues_character(char byte)
{
    return (byte & 0xC0) == 0x80;
}

phrase phrase_fitted(const char *text, float width)
{
    phrase result = phrase_of("%s", text);
    int length = (int)strlen(text);
    for (int kept = SDL_min(length, 400) / 2; kept >= 0 && ui_text_size(result.text).x > width;
         kept--) {
        int head = kept, tail = length - kept;
        while (head > 0 && continues_character(text[head])) head--;
        while (continues_character(text[tail])) tail++;
        result = phrase_of("%.*s…%s", head, text, text + tail);
    }
    return result;
}

void widget_box_begin(const char *name, ui_rect over, float y, float width)
{
    ui_region_begin(name, (ui_rect){roundf(over.x + (over.width - width) / 2), y, width},
                    (ui_point){UI_PADDING, 10}, UI_REGION_FLOATS);
}

bool widget_section(const char *title, bool *folded)
{
    ui_touch touch = ui_area(title, ui_room().width, UI_ROW_HEIGHT + 4);
    ui_rect rect = touch.rect;
    *folded ^= touch.clicked;
    ui_font_begin(UI_FONT_BOLD);
    ui_draw_text((ui_point){rect.x, rect.y + 8}, UI_TEXT, title);
    ui_font_end();
    ui_point middle = {rect.x + rect.width - 8, rect.y + 16};
    ui_color color = touch.hovered ? UI_TEXT : UI_DIM;
    for (int side = -4; side <= 4; side += 8) {
        ui_point tip = {middle.x + (*folded ? 2.0f : 0), middle.y + (*folded ? 0 : 2.0f)};
        ui_point end = {*folded ? tip.x - 4 : tip.x + (float)side,
                        *folded ? tip.y + (float)side : tip.y - 4};
        ui_draw_line(end, tip, color, 1.5f);
    }
    return !*folded;
}

void widget_label(const char *label, const char *help)
{
    phrase fitted = phrase_fitted(label, LABEL_WIDTH - 4);
    ui_text(UI_DIM, fitted.text);
    if (help) ui_tooltip(help);
    ui_same_line(LABEL_WIDTH - ui_text_size(fitted.text).x);
}

float widget_share(int count)
{
    return floorf((ui_room().width - (float)(count - 1) * UI_GAP) / (float)count);
}

bool widget_button(const char *label, float width, bool chosen, const char *help)
{
    bool pressed = ui_button(label, width, chosen ? UI_CHOSEN : UI_FIELD);
    if (help) ui_tooltip(help);
    return pressed;
}

bool widget_flat(const char *label, float width, bool chosen, const char *help)
{
    bool pressed = ui_button(label, width, chosen ? UI_CHOSEN : 0);
    if (help) ui_tooltip(help);
    return pressed;
}

bool widget_number(const char *label, double *value, float width)
{
    ui_edit edit = ui_field(phrase_of("##%s", label).text,
                            isnan(*value) ? "" : phrase_number(*value).text, "auto", width, 1);
    if (!edit.done) return false;
    phrase typed = phrase_of("%s", edit.text);
    char *comma = strchr(typed.text, ','), *rest;
    if (comma) *comma = '.';
    double number = strtod(typed.text, &rest);
    if (rest == typed.text || rest[strspn(rest, " ")] || !isfinite(number)) return false;
    *value = number;
    return true;
}

static double share_of(span range, double value)
{
    double share = range.logarithmic ? log(value / range.min) / log(range.max / range.min)
                                     : (value - range.min) / (range.max - range.min);
    return fmin(fmax(share, 0), 1); /* NaN becomes 0 */
}

static double value_at(span range, double share)
{
    if (share <= 0 || share >= 1) return share <= 0 ? range.min : range.max;
    double value = range.logarithmic ? range.min * pow(range.max / range.min, share)
                                     : range.min + share * (range.max - range.min);
    if (range.whole) return round(value);
    return round_within(value, range.logarithmic ? value / 30 : (range.max - range.min) / 200);
}

static bool drag_nearest(double *values, int count, span range, double share, bool pressed)
{
    static int held; /* the pointer holds one knob at a time */
    if (pressed)
        held = count == 2 && 2 * share > share_of(range, values[0]) + share_of(range, values[1]);
    double value = value_at(range, share);
    double gap = range.whole ? 1 : (range.max - range.min) / 1000;
    if (count == 2) value = held ? fmax(value, values[0] + gap) : fmin(value, values[1] - gap);
    if (value == values[held]) return false;
    values[held] = value;
    return true;
}

bool widget_track(const char *label, double *values, int count, span range, float width)
{
    ui_touch touch = ui_area(label, fmaxf(width, 3 * knob_radius), UI_ROW_HEIGHT);
    float left = touch.rect.x + knob_radius, length = touch.rect.width - 2 * knob_radius;
    bool changed = touch.held && drag_nearest(values, count, range,
                                              (ui_pointer().x - left) / length, touch.pressed);
    float middle = touch.rect.y + touch.rect.height / 2, top = middle - track_height / 2;
    float knobs[2] = {left, left};
    for (int i = 0; i < count; i++)
        knobs[2 - count + i] += length * (float)share_of(range, values[i]);
    ui_draw_box((ui_rect){left - 2, top, length + 4, track_height}, UI_HOVER, 2);
    ui_draw_box((ui_rect){knobs[0] - 2, top, knobs[1] - knobs[0] + 2, track_height}, UI_ACCENT, 2);
    for (int i = 2 - count; i < 2; i++)
        ui_draw_disc((ui_point){knobs[i], middle}, knob_radius,
                     touch.hovered || touch.held ? 0xFFFFFFFF : UI_TEXT);
    return changed;
}

bool widget_slider(const char *label, double *value, span range)
{
    bool changed = widget_track(label, value, 1, range, ui_room().width - NUMBER_WIDTH - UI_GAP);
    ui_same_line(UI_GAP);
    return widget_number(phrase_of("%s value", label).text, value, NUMBER_WIDTH) || changed;
}

bool widget_range(const char *label, double ends[2], span range)
{
    const float number_width = NUMBER_WIDTH - 10;
    bool changed = widget_number(phrase_of("%s start", label).text, &ends[0], number_width);
    ui_same_line(UI_GAP);
    changed |= widget_track(label, ends, 2, range, ui_room().width - number_width - UI_GAP);
    ui_same_line(UI_GAP);
    return widget_number(phrase_of("%s end", label).text, &ends[1], number_width) || changed;
}

const char *widget_choice(const char *label, const char *shown, const char *const *choices,
                          float width)
{
    if (!ui_combo_begin(phrase_of("##%s", label).text, shown, width)) return NULL;
    const char *chosen = NULL;
    for (; *choices; choices++)
        if (ui_item(*choices, strcmp(*choices, shown) == 0)) chosen = *choices;
    if (chosen) ui_popup_close();
    ui_combo_end();
    return chosen;
}

int widget_order(int index, int count)
{
    ui_disable_begin(index == 0);
    bool up = widget_flat("↑##up", ICON_WIDTH, false, "Earlier");
    ui_disable_end();
    ui_same_line(0);
    ui_disable_begin(index + 1 == count);
    bool down = widget_flat("↓##down", ICON_WIDTH, false, "Later");
    ui_disable_end();
    return down - up;
}

void widget_progress(double fraction, float width)
{
    ui_rect rect = ui_room();
    rect = (ui_rect){rect.x, rect.y + (UI_ROW_HEIGHT - track_height) / 2, width, track_height};
    ui_space(width, UI_ROW_HEIGHT);
    ui_draw_box(rect, UI_HOVER, 2);
    rect.width = fmaxf(roundf(width * (float)fraction), track_height);
    ui_draw_box(rect, UI_ACCENT, 2);
}

void widget_rule(void)
{
    ui_rect rect = ui_room();
    ui_draw_box((ui_rect){rect.x, rect.y + 2, rect.width, 1}, UI_FIELD, 0);
    ui_space(1, 0);
}

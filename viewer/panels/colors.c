/* The choice of a channel's colour or colour map. */
#include "panels/panels.h"
#include "session/channels.h"

enum { SAMPLES = 32, POPUP_WIDTH = 300 };

static ui_color packed(const float rgb[3])
{
    ui_color color = 0;
    for (int i = 0; i < 3; i++) color = color << 8 | (ui_color)lroundf(255 * rgb[i]);
    return color << 8 | 0xFF;
}

/* A colour may name a file, which is not read again for every frame. */
static const float *samples_of(const char *name)
{
    static struct {
        phrase name;
        float rgb[SAMPLES][3];
    } known[64];
    static size_t next;
    for (size_t i = 0; i < SDL_arraysize(known); i++)
        if (strcmp(known[i].name.text, name) == 0) return known[i].rgb[0];
    next = (next + 1) % SDL_arraysize(known);
    known[next].name = phrase_of("%s", name);
    if (spim_color_sample(name, known[next].rgb[0], SAMPLES, NULL))
        memset(known[next].rgb, 0, sizeof known[next].rgb);
    return known[next].rgb[0];
}

ui_color color_named(const char *name)
{
    return packed(samples_of(name) + 3 * (size_t)(SAMPLES - 1));
}

void color_draw(ui_rect rect, const char *name)
{
    const float *rgb = samples_of(name);
    float step = rect.width / (SAMPLES - 1);
    for (int i = 0; i + 1 < SAMPLES; i++, rgb += 3)
        ui_draw_ramp((ui_rect){rect.x + (float)i * step, rect.y, step, rect.height}, packed(rgb),
                     packed(rgb + 3));
}

static bool show_swatch(const char *name, float width, bool chosen)
{
    ui_touch touch = ui_area(name, width, UI_ROW_HEIGHT - 2);
    ui_rect rect = touch.rect;
    if (chosen || touch.hovered) ui_draw_box(rect, chosen ? UI_CHOSEN : UI_HOVER, 4);
    color_draw((ui_rect){rect.x + 4, rect.y + 4, 48, rect.height - 8}, name);
    ui_draw_text((ui_point){rect.x + 60, rect.y + 3}, UI_TEXT, name);
    return touch.clicked;
}

static void show_choices(session *s, int channel, const char *present)
{
    float width = widget_share(2);
    for (int i = 0, count = 0; spim_color_name(i); i++) {
        const char *name = spim_color_name(i);
        if (strcmp(name, "grey") == 0 || strcmp(name, "white") == 0 || strcmp(name, "black") == 0)
            continue;
        if (count++ % 2) ui_same_line(UI_GAP);
        if (!show_swatch(name, width, strcmp(name, present) == 0)) continue;
        channel_set(s, channel, "color", name);
        ui_popup_close();
    }
    widget_rule();
    float rgb[3];
    memcpy(rgb, samples_of(present) + 3 * (size_t)(SAMPLES - 1), sizeof rgb);
    if (ui_color_picker("##Picker", rgb, width))
        channel_set(s, channel, "color", phrase_of("#%06x", packed(rgb) >> 8).text);
    ui_same_line(UI_GAP);
    ui_edit edit = ui_field("##Color name", present, "#rrggbb", UI_REST, 1);
    ui_tooltip("A name, #rrggbb, or the path of an ImageJ .lut file");
    if (edit.done && *edit.text) channel_set(s, channel, "color", edit.text);
}

void color_choice(session *s, int channel, float width)
{
    phrase present = channel_color(s, channel);
    ui_touch touch = ui_area("color", width, UI_ROW_HEIGHT);
    ui_tooltip("The colour or colour map");
    ui_rect rect = touch.rect;
    ui_draw_box(rect, touch.hovered ? UI_HOVER : UI_FIELD, 4);
    color_draw((ui_rect){rect.x + 4, rect.y + 4, rect.width - 8, rect.height - 8}, present.text);
    if (touch.clicked) ui_popup_open("colors");
    if (!ui_popup_begin("colors", POPUP_WIDTH, false)) return;
    show_choices(s, channel, present.text);
    ui_popup_end();
}

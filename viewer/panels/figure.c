/* Overlays, and the picture that is saved. */
#include "panels/panels.h"

void overlays_panel(session *s)
{
    control_group(s, "Overlays");
}

void screenshot_panel(session *s)
{
    control_option(s, "invert");
    static const char *const backgrounds[] = {"black", "white", "gray", "transparent", NULL};
    control_label("background");
    const char *background = widget_choice(
        "background", option_phrase(s->doc.scene, "background").text, backgrounds, UI_REST);
    if (background) session_set(s, "background", background);
    control_group(s, "Figure");
    control_option(s, "bits");

    const int *size = s->panes[PANE_3D].size;
    widget_label("Size", "Of the saved picture, as a multiple of the one on the screen");
    float width = widget_share(4);
    for (int scale = 1; scale <= 8; scale *= 2) {
        if (scale > 1) ui_same_line(UI_GAP);
        ui_disable_begin(!output_scale_fits(s, scale));
        if (widget_button(phrase_of("%d×##size %d", scale, scale).text, width,
                          scale == s->screenshot_scale, NULL))
            s->screenshot_scale = scale;
        ui_disable_end();
    }
    if (widget_button(phrase_of("Save %d × %d pixels##Save", size[0] * s->screenshot_scale,
                                size[1] * s->screenshot_scale)
                          .text,
                      ui_room().width, true, "A PNG with its scene, in the current folder (S)"))
        output_screenshot(s);
    ui_paragraph(UI_DIM, "Supersample, panels and bits show in the saved picture only.");
}

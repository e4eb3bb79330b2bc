/* Overlays, and the picture that is saved. */
#include "panels/panels.h"

void overlays_panel(app *a)
{
    control_group(a, "Overlays");
}

void screenshot_panel(app *a)
{
    control_option(a, "invert");
    static const char *const backgrounds[] = {"black", "white", "gray", "transparent", NULL};
    control_label("background");
    const char *background = widget_choice(
        "background", option_phrase(a->doc.scene, "background").text, backgrounds, UI_REST);
    if (background) app_set(a, "background", background);
    control_group(a, "Figure");
    control_option(a, "bits");

    const int *size = a->panes[PANE_3D].size;
    widget_label("Size", "Of the saved picture, as a multiple of the one on the screen");
    float width = widget_share(4);
    for (int scale = 1; scale <= 8; scale *= 2) {
        if (scale > 1) ui_same_line(UI_GAP);
        ui_disable_begin(!output_scale_fits(a, scale));
        if (widget_button(phrase_of("%d×##size %d", scale, scale).text, width,
                          scale == a->screenshot_scale, NULL))
            a->screenshot_scale = scale;
        ui_disable_end();
    }
    if (widget_button(phrase_of("Save %d × %d pixels##Save", size[0] * a->screenshot_scale,
                                size[1] * a->screenshot_scale)
                          .text,
                      ui_room().width, true, "A PNG with its scene, in the current folder (S)"))
        output_screenshot(a);
    ui_paragraph(UI_DIM, "Supersample, panels and bits show in the saved picture only.");
}

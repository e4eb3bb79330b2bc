/* The mode of all channels, and the options that they share. */
#include "channels.h"
#include "panels/panels.h"

static bool any_takes(const app *a, const char *option)
{
    for (int place = 0; channel_at(a, place) >= 0; place++)
        if (channel_takes(a, channel_at(a, place), option)) return true;
    return false;
}

void rendering_panel(app *a)
{
    phrase modes = option_phrase(a->doc.scene, "mode");
    control_label("mode");
    const char *mode = widget_choice("mode", strchr(modes.text, ',') ? "mixed" : modes.text,
                                     spim_option_find("mode")->choices, UI_REST);
    if (mode) channel_set_mode(a, -1, mode);
    control_option(a, "interpolation");
    if (any_takes(a, "smooth")) control_slider(a, "smooth", (span){0, 8});
    if (any_takes(a, "occlusion")) control_option(a, "occlusion");
}

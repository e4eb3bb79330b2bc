/* The mode of all channels, and the options that they share. */
#include "panels/panels.h"
#include "session/channels.h"

static bool any_takes(const session *s, const char *option)
{
    for (int place = 0; channel_at(s, place) >= 0; place++)
        if (channel_takes(s, channel_at(s, place), option)) return true;
    return false;
}

void rendering_panel(session *s)
{
    phrase modes = option_phrase(s->doc.scene, "mode");
    control_label("mode");
    const char *mode = widget_choice("mode", strchr(modes.text, ',') ? "mixed" : modes.text,
                                     spim_option_find("mode")->choices, UI_REST);
    if (mode) channel_set_mode(s, -1, mode);
    control_option(s, "interpolation");
    if (any_takes(s, "smooth")) control_slider(s, "smooth", (span){0, 8});
    if (any_takes(s, "occlusion")) control_option(s, "occlusion");
}

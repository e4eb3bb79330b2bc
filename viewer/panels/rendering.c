/* The mode of all channels, and the options that they share. */
#include "panels/panels.h"
#include "session/channels.h"

void rendering_panel(session *s)
{
    phrase modes = option_phrase(s->doc.scene, "mode");
    control_label("mode");
    const char *mode = widget_choice("mode", strchr(modes.text, ',') ? "mixed" : modes.text,
                                     spim_option_find("mode")->choices, UI_REST);
    if (mode) channel_set_mode(s, -1, mode);
    control_option(s, "interpolation");
    if (channels_take(s, "light")) light_dial_show(s);
    if (channels_take(s, "smooth")) control_slider(s, "smooth", (span){0, 8});
    if (channels_take(s, "occlusion")) control_option(s, "occlusion");
    if (channels_take(s, "see-through")) control_option(s, "see-through");
}

/* A label volume over the data. */
#include "panels/panels.h"

static void use_labels(session *s, const char *path)
{
    session_set(s, "labels", path);
}

void label_controls(session *s)
{
    control_option(s, "label-style");
    control_option(s, "label-ids");
    control_slider(s, "label-opacity", (span){0, 1});
}

void labels_panel(app *a)
{
    session *s = a->session;
    const char *path = spim_scene_word(s->doc.scene, "labels", 0);
    if (!path) {
        if (widget_button("Open a label volume…##Open labels", ui_room().width, false,
                          spim_option_find("labels")->summary))
            app_choose(a, "Open a label volume", NULL, use_labels);
        return;
    }
    ui_rect row = ui_room();
    ui_text(UI_TEXT, phrase_fitted(path, row.width - ICON_WIDTH - UI_GAP).text);
    ui_move_to((ui_point){row.x + row.width - ICON_WIDTH, row.y});
    if (widget_flat("✕##Close labels", ICON_WIDTH, false, NULL)) session_set(s, "labels", NULL);
    label_controls(s);
}

/* Labels, from a file or from the filters, and the table of their objects. */
#include "panels/panels.h"
#include "session/channels.h"
#include "session/objects.h"
#include "session/pipeline.h"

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

static void show_file(app *a, const char *path)
{
    if (!path) {
        if (widget_button("Open a label volume…##Open labels", ui_room().width, false,
                          spim_option_find("labels")->summary))
            app_choose(a, "Open a label volume", NULL, use_labels);
        return;
    }
    ui_rect row = ui_room();
    ui_text(UI_TEXT, phrase_fitted(path, row.width - ICON_WIDTH - UI_GAP).text);
    ui_move_to((ui_point){row.x + row.width - ICON_WIDTH, row.y});
    if (widget_flat("✕##Close labels", ICON_WIDTH, false, NULL))
        session_set(a->session, "labels", NULL);
}

void labels_panel(app *a)
{
    session *s = a->session;
    show_file(a, spim_scene_word(s->doc.scene, "labels", 0));
    if (!option_is_set(s->doc.scene, "labels") && !channels_show_labels(s)) return;
    if (channels_show_labels(s) && option_is_set(s->doc.scene, "filter"))
        control_option(s, "label-overlay");
    label_controls(s);
    ui_disable_begin(pipeline_has_failed(s));
    if (widget_button("List the objects##List objects", ui_room().width, true,
                      "Measure them, into a table that sorts and leads to each"))
        objects_measure(s);
    ui_disable_end();
}

/* The files of points, tracks and traces, and their look. */
#include "panels/panels.h"

static void show_file(session *s, const char *option, const char *path)
{
    if (strcmp(option, "swc") == 0)
        widget_label("Traces", spim_option_find(option)->summary);
    else
        control_label(option);
    const ui_rect row = ui_room();
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    ui_text(UI_TEXT, phrase_fitted(name, row.width - ICON_WIDTH - UI_GAP).text);
    ui_tooltip(path);
    ui_move_to((ui_point){row.x + row.width - ICON_WIDTH, row.y});
    if (widget_flat(phrase_of("✕##Close %s", option).text, ICON_WIDTH, false, NULL))
        annotations_set(s, option, NULL);
}

/* A file that looks like none is read all the same, so that the user learns what it lacks. */
static void use_file(session *s, const char *path)
{
    const char *option = spim_annotation_option(path);
    annotations_set(s, option ? option : "points", path);
}

void annotations_panel(app *a)
{
    session *s = a->session;
    bool has_any = false;
    for (const char *const *option = annotation_options; *option; option++) {
        const char *path = spim_scene_word(s->doc.scene, *option, 0);
        has_any |= path != NULL;
        if (path) show_file(s, *option, path);
    }
    const bool has_tracks = option_is_set(s->doc.scene, "tracks");
    if (has_tracks) control_option(s, "tail");
    if (has_tracks || option_is_set(s->doc.scene, "points")) control_option(s, "point-size");
    if (has_any) control_option(s, "point-color");
    if (has_any) control_option(s, "color-by");
    if (widget_button("Open points, tracks or traces…##Open annotations", ui_room().width, false,
                      "A CSV table, TrackMate's XML or an SWC file. Or drop it on the window"))
        app_choose(a, "Open points, tracks or traces", NULL, use_file);
}

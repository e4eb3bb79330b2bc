
#include "panels/panels.h"
#include "session/recent.h"

static const char help_label[] = "Keys";

static void tool(app *a, const char *label, const char *name, bool chosen, bool usable,
                 const char *help)
{
    /* In a narrow window the last tools go, but not the list of their keys. */
    float reserved = strcmp(label, help_label) == 0 ? 0 : ui_text_size(help_label).x + 36;
    if (ui_text_size(label).x + reserved > ui_room().width) return;
    ui_disable_begin(!usable);
    if (widget_flat(label, 0, chosen, help)) app_command(a, name);
    ui_disable_end();
    ui_same_line(2);
}

static void divider(void)
{
    ui_rect at = ui_room();
    if (at.width < 120) return;
    ui_draw_box((ui_rect){at.x + 3, at.y + 4, 1, UI_ROW_HEIGHT - 8}, UI_HOVER, 0);
    ui_space(7, UI_ROW_HEIGHT);
    ui_same_line(2);
}

static bool looks_along(const spim_scene *scene, const char *view)
{
    return strcmp(spim_scene_word(scene, "view", 0), view) == 0 &&
           !option_is_set(scene, "modelview") && option_number(scene, "azimuth") == 0 &&
           option_number(scene, "elevation") == 0 && option_number(scene, "roll") == 0;
}

static void show_camera_tools(app *a, bool usable)
{
    const spim_scene *scene = a->session->doc.scene;
    const char *const *views = spim_option_find("view")->choices;
    for (int i = 0; views[i]; i++)
        tool(a, views[i], phrase_of("view-%s", views[i]).text,
             usable && looks_along(scene, views[i]), usable,
             phrase_of("Look at the %s plane (%d)", views[i], i + 1).text);
    tool(a, "Reset", "reset", false, usable, "Frame the whole volume again (R)");
    divider();
    tool(a, "Perspective", "perspective", option_number(scene, "perspective") > 0, usable,
         "Show near things larger (P)");
    tool(a, "Rotate", "rotate", a->session->spinning, usable, "Rotate automatically (A)");
    tool(a, "Slices", "slices", usable && !a->slices_hidden, usable, "The orthogonal slices (O)");
}

static void show_recent(session *s)
{
    const float width = 520;
    ui_disable_begin(!recent_count(s));
    if (widget_flat("▾##Open recent", 18, false, "Recent files")) ui_popup_open("recent");
    ui_disable_end();
    ui_same_line(2);
    if (!ui_popup_begin("recent", width, false)) return;
    if (recent_list_show(s, width - 2 * UI_PADDING)) ui_popup_close();
    ui_popup_end();
}

void toolbar_show(app *a, ui_rect rect)
{
    const history *past = &a->session->history;
    bool usable = session_knows_data(a->session);
    ui_region_begin("Toolbar", rect, (ui_point){4, 8}, UI_REGION_FIXED);
    tool(a, "Open…##Open", "open", false, true, "Open a file or folder, or drop it here (Ctrl+O)");
    show_recent(a->session);
    tool(a, "Save picture", "save-picture", false, usable,
         "A PNG with its scene, in the current folder (S)");
    tool(a, "Copy command", "copy-command", false, usable,
         "The command that renders this picture (Ctrl+C)");
    divider();
    tool(a, "Undo", "undo", false, past->present > 0, "Ctrl+Z");
    tool(a, "Redo", "redo", false, past->present + 1 < past->count, "Ctrl+Shift+Z");
    divider();
    show_camera_tools(a, usable);
    tool(a, "Ruler", "ruler", a->session->tool == TOOL_RULER, usable,
         "Measure a distance, by two clicks (D)");
    tool(a, "Points", "place-points", a->session->tool == TOOL_POINTS, usable,
         "Place points by clicks, and remove them by right clicks (N)");
    float room = ui_room().width - ui_text_size(help_label).x - 20;
    if (room > 0) ui_space(room, 1);
    if (room > 0) ui_same_line(0);
    tool(a, help_label, "help", a->help_shown, true, "What the mouse and the keys do (?)");
    ui_draw_box((ui_rect){rect.x, rect.y + rect.height - 1, rect.width, 1}, UI_FIELD, 0);
    ui_region_end();
}

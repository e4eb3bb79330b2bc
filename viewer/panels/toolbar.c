/* The row of tools. Those that a narrow window has no room for go into a menu. */
#include "panels/panels.h"
#include "session/recent.h"

enum { MOST_TOOLS = 20, ARROW_WIDTH = 18, MENU_WIDTH = 150 };

static const char help_label[] = "Keys";

typedef struct {
    const char *label;
    phrase command;
    bool chosen, usable;
    phrase help;
} tool_button;

typedef struct {
    app *app;
    tool_button spilled[MOST_TOOLS];
    int spilled_count;
} toolbar;

static bool show_tool(app *a, const tool_button *t, float width)
{
    ui_disable_begin(!t->usable);
    const bool pressed = widget_flat(t->label, width, t->chosen, t->help.text);
    if (pressed) app_command(a, t->command.text);
    ui_disable_end();
    return pressed;
}

static void tool(toolbar *bar, const char *label, const char *name, bool chosen, bool usable,
                 const char *help)
{
    const tool_button t = {label, phrase_of("%s", name), chosen, usable, phrase_of("%s", help)};
    const float reserved = ARROW_WIDTH + ui_text_size(help_label).x + 40;
    if (bar->spilled_count || ui_text_size(label).x + reserved > ui_room().width) {
        bar->spilled[bar->spilled_count++] = t;
        return;
    }
    show_tool(bar->app, &t, 0);
    ui_same_line(2);
}

static void show_spilled(const toolbar *bar)
{
    if (!bar->spilled_count) return;
    if (widget_flat("▾##More tools", ARROW_WIDTH, false, "More tools")) ui_popup_open("tools");
    ui_same_line(2);
    if (!ui_popup_begin("tools", MENU_WIDTH, false)) return;
    for (int i = 0; i < bar->spilled_count; i++)
        if (show_tool(bar->app, &bar->spilled[i], MENU_WIDTH - 2 * UI_PADDING)) ui_popup_close();
    ui_popup_end();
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

static void show_camera_tools(toolbar *bar, bool usable)
{
    const app *a = bar->app;
    const spim_scene *scene = a->session->doc.scene;
    const char *const *views = spim_option_find("view")->choices;
    for (int i = 0; views[i]; i++)
        tool(bar, views[i], phrase_of("view-%s", views[i]).text,
             usable && looks_along(scene, views[i]), usable,
             phrase_of("Look at the %s plane (%d)", views[i], i + 1).text);
    tool(bar, "Reset", "reset", false, usable, "Frame the whole volume again (R)");
    divider();
    tool(bar, "Perspective", "perspective", option_number(scene, "perspective") > 0, usable,
         "Show near things larger (P)");
    tool(bar, "Rotate", "rotate", a->session->spinning, usable, "Rotate automatically (A)");
    tool(bar, "Slices", "slices", usable && !a->slices_hidden, usable, "The orthogonal slices (O)");
}

static void show_recent(session *s)
{
    const float width = 520;
    ui_disable_begin(!recent_count(s));
    if (widget_flat("▾##Open recent", ARROW_WIDTH, false, "Recent files")) ui_popup_open("recent");
    ui_disable_end();
    ui_same_line(2);
    if (!ui_popup_begin("recent", width, false)) return;
    if (recent_list_show(s, width - 2 * UI_PADDING)) ui_popup_close();
    ui_popup_end();
}

void toolbar_show(app *a, ui_rect rect)
{
    toolbar *bar = &(toolbar){a};
    const history *past = &a->session->history;
    bool usable = session_knows_data(a->session);
    ui_region_begin("Toolbar", rect, (ui_point){4, 8}, UI_REGION_FIXED);
    tool(bar, "Open…##Open", "open", false, true,
         "Open a file or folder, or drop it here (Ctrl+O)");
    show_recent(a->session);
    tool(bar, "Save picture", "save-picture", false, usable,
         "A PNG with its scene, in the current folder (S)");
    tool(bar, "Copy command", "copy-command", false, usable,
         "The command that renders this picture (Ctrl+C)");
    divider();
    tool(bar, "Undo", "undo", false, past->present > 0, "Ctrl+Z");
    tool(bar, "Redo", "redo", false, past->present + 1 < past->count, "Ctrl+Shift+Z");
    divider();
    show_camera_tools(bar, usable);
    tool(bar, "Ruler", "ruler", a->session->tool == TOOL_RULER, usable,
         "Measure a distance, by two clicks (D)");
    tool(bar, "Points", "place-points", a->session->tool == TOOL_POINTS, usable,
         "Place points by clicks, and remove them by right clicks (N)");
    show_spilled(bar);
    float room = ui_room().width - ui_text_size(help_label).x - 20;
    if (room > 0) ui_space(room, 1);
    if (room > 0) ui_same_line(0);
    if (widget_flat(help_label, 0, a->help_shown, "What the mouse and the keys do (?)"))
        app_command(a, "help");
    ui_draw_box((ui_rect){rect.x, rect.y + rect.height - 1, rect.width, 1}, UI_FIELD, 0);
    ui_region_end();
}

#include "camera.h"
#include "panels/panels.h"

static const char help_label[] = "Keys";

static bool tool(const char *label, bool chosen, bool usable, const char *help)
{
    /* In a narrow window the last tools go, but not the list of their keys. */
    float reserved = strcmp(label, help_label) == 0 ? 0 : ui_text_size(help_label).x + 40;
    if (ui_text_size(label).x + reserved > ui_room().width) return false;
    ui_disable_begin(!usable);
    bool pressed = widget_flat(label, 0, chosen, help);
    ui_disable_end();
    ui_same_line(2);
    return pressed;
}

static void divider(void)
{
    ui_rect at = ui_room();
    if (at.width < 120) return;
    ui_draw_box((ui_rect){at.x + 8, at.y + 4, 1, UI_ROW_HEIGHT - 8}, UI_HOVER, 0);
    ui_space(17, UI_ROW_HEIGHT);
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
    const char *const *views = spim_option_find("view")->choices;
    for (int i = 0; views[i]; i++)
        if (tool(views[i], usable && looks_along(a->doc.scene, views[i]), usable,
                 phrase_of("Look at the %s plane (%d)", views[i], i + 1).text))
            camera_view_along(a, views[i]);
    if (tool("Reset", false, usable, "Frame the whole volume again (R)")) camera_reset(a);
    divider();
    if (tool("Perspective", option_number(a->doc.scene, "perspective") > 0, usable,
             "Show near things larger (P)"))
        camera_toggle_perspective(a);
    if (tool("Rotate", a->spinning, usable, "Rotate automatically (A)")) motion_toggle_spin(a);
    if (tool("Slices", usable && !a->slices_hidden, usable, "The orthogonal slices (O)"))
        a->slices_hidden = !a->slices_hidden;
}

void toolbar_show(app *a, ui_rect rect)
{
    bool usable = app_knows_data(a);
    ui_region_begin("Toolbar", rect, (ui_point){4, 8}, UI_REGION_FIXED);
    if (tool("Open…##Open", false, true, "Open a file or folder, or drop it here (Ctrl+O)"))
        action_open(a);
    if (tool("Save picture", false, usable, "A PNG with its scene, in the current folder (S)"))
        output_screenshot(a);
    if (tool("Copy command", false, usable, "The command that renders this picture (Ctrl+C)"))
        clipboard_copy_command(a);
    divider();
    if (tool("Undo", false, a->history.present > 0, "Ctrl+Z")) app_undo(a, -1);
    if (tool("Redo", false, a->history.present + 1 < a->history.count, "Ctrl+Shift+Z"))
        app_undo(a, 1);
    divider();
    show_camera_tools(a, usable);
    float room = ui_room().width - ui_text_size(help_label).x - 20;
    if (room > 0) ui_space(room, 1);
    if (room > 0) ui_same_line(0);
    if (tool(help_label, a->help_shown, true, "What the mouse and the keys do (?)"))
        a->help_shown = !a->help_shown;
    ui_draw_box((ui_rect){rect.x, rect.y + rect.height - 1, rect.width, 1}, UI_FIELD, 0);
    ui_region_end();
}

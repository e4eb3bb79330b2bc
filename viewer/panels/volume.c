/* How the voxels lie in the world: their size, and the deskewing of a stage scan. */
#include <stdlib.h>

#include "camera.h"
#include "panels/panels.h"

static const double usual_angle = 30;

/* The text after "key=" in a setting such as "angle=30:axis=y", or NULL. */
static const char *value_of(const char *setting, const char *key)
{
    const char *found = strcasestr(setting, key);
    found = found ? strchr(found, '=') : NULL;
    return found ? found + 1 + strspn(found + 1, " ") : NULL;
}

static bool show_step(const char **key, double *step)
{
    static const char *const kinds[] = {"step", "spacing", NULL};
    const char *chosen = widget_choice("deskew by", *key, kinds, LABEL_WIDTH - UI_GAP);
    ui_tooltip(
        "The stage's travel per plane, or the distance between planes; the z step by default");
    if (chosen) *key = chosen;
    ui_same_line(UI_GAP);
    return widget_number("deskew step", step, UI_REST) || chosen;
}

static bool show_deskew(app *a)
{
    phrase setting = option_phrase(a->doc.scene, "deskew");
    bool on = option_is_set(a->doc.scene, "deskew"), changed = ui_checkbox("Deskew", &on);
    ui_tooltip(spim_option_find("deskew")->summary);
    if (!on) return changed && app_set(a, "deskew", NULL);

    const char *key = value_of(setting.text, "spacing") ? "spacing" : "step";
    const char *angle_text = value_of(setting.text, "angle"),
               *axis_text = value_of(setting.text, "axis");
    double angle = angle_text ? strtod(angle_text, NULL) : usual_angle, lean = fabs(angle);
    double step = value_of(setting.text, key) ? strtod(value_of(setting.text, key), NULL) : NAN;
    const char *axis = axis_text && SDL_tolower(*axis_text) == 'x' ? "x" : "y";

    widget_label("Angle", "Between the planes and the stage's travel, in degrees");
    changed |= widget_slider("deskew angle", &lean, (span){5, 90});
    angle = copysign(lean, angle);
    widget_label("Along", "The axis of a plane that leans");
    const char *chosen =
        widget_choice("deskew axis", axis, (const char *const[]){"x", "y", NULL}, widget_share(2));
    ui_same_line(UI_GAP);
    bool reversed =
        widget_button("Reverse", ui_room().width, step < 0, "The stage travelled the other way");
    if (reversed) step = isnan(step) ? -a->facts.voxel_size[2] : -step;
    changed |= show_step(&key, &step) || chosen || reversed;
    if (changed && isnan(step) && strcmp(key, "spacing") == 0) step = a->facts.voxel_size[2];
    phrase travel = isnan(step) ? (phrase){0} : phrase_of(":%s=%.9g", key, step);
    return changed &&
           app_set(
               a, "deskew",
               phrase_of("angle=%.9g:axis=%s%s", angle, chosen ? chosen : axis, travel.text).text);
}

void volume_panel(app *a)
{
    bool changed = control_triple(a, "voxel-size", a->facts.voxel_size);
    if (option_is_set(a->doc.scene, "voxel-size")) {
        widget_label("", NULL);
        if (widget_button("As in the file", ui_room().width, false, NULL))
            changed = app_set(a, "voxel-size", NULL);
    } else if (!a->facts.calibrated) {
        ui_paragraph(UI_WARNING, "The file states no voxel size. Enter it in µm.");
    }
    changed |= show_deskew(a);
    if (!changed) return;
    camera_refit(a);
    a->cursor_is_set = false;
}

void reading_panel(app *a)
{
    if (control_option(a, "series")) camera_refit(a);
    control_option(a, "level");
    control_option(a, "reduce");
    control_group(a, "Reading");
}

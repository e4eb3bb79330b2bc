/* How the voxels lie in the world: their size, and the deskewing of a stage scan. */
#include <stdlib.h>

#include "panels/panels.h"
#include "session/camera.h"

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

static bool show_deskew(session *s)
{
    phrase setting = option_phrase(s->doc.scene, "deskew");
    bool as_stated = SDL_strcasecmp(setting.text, "none") != 0;
    bool on = as_stated && option_is_set(s->doc.scene, "deskew"),
         changed = ui_checkbox("Deskew", &on);
    ui_tooltip(spim_option_find("deskew")->summary);
    if (!on) {
        ui_same_line(UI_GAP);
        changed |= ui_checkbox("If the file says so", &as_stated);
        ui_tooltip("Straighten a stack whose file states its skew");
        return changed && session_set(s, "deskew", as_stated ? NULL : "none");
    }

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
    if (reversed) step = isnan(step) ? -s->facts.voxel_size[2] : -step;
    changed |= show_step(&key, &step) || chosen || reversed;
    if (changed && isnan(step) && strcmp(key, "spacing") == 0) step = s->facts.voxel_size[2];
    phrase travel = isnan(step) ? (phrase){0} : phrase_of(":%s=%.9g", key, step);
    return changed &&
           session_set(
               s, "deskew",
               phrase_of("angle=%.9g:axis=%s%s", angle, chosen ? chosen : axis, travel.text).text);
}

void volume_panel(session *s)
{
    bool changed = control_triple(s, "voxel-size", s->facts.voxel_size);
    if (option_is_set(s->doc.scene, "voxel-size")) {
        widget_label("", NULL);
        if (widget_button("As in the file", ui_room().width, false, NULL))
            changed = session_set(s, "voxel-size", NULL);
    } else if (!s->facts.calibrated) {
        ui_paragraph(UI_WARNING, "The file states no voxel size. Enter it in µm.");
    }
    changed |= show_deskew(s);
    if (!changed) return;
    camera_refit(s);
    s->cursor_is_set = false;
}

void reading_panel(session *s)
{
    control_option(s, "level");
    control_option(s, "reduce");
    control_group(s, "Reading");
}

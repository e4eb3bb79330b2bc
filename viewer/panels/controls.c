/* Controls for single options, made from their rows in the option table. */
#include "panels/panels.h"

void control_label(const char *name)
{
    widget_label(phrase_title(name).text, spim_option_find(name)->summary);
}

static bool control_switch(session *s, const spim_option *option, bool on)
{
    bool changed =
        ui_checkbox(phrase_of("%s##%s", phrase_title(option->name).text, option->name).text, &on);
    ui_tooltip(option->summary);
    return changed && session_set(s, option->name, on ? "true" : NULL);
}

/* Emptying the field restores the default. */
static bool control_field(session *s, const spim_option *option, const char *hint)
{
    char *value = NULL;
    if (option_is_set(s->doc.scene, option->name))
        spim_scene_get(s->doc.scene, option->name, &value, NULL);
    bool bare = option->syntax[0] == '[' && value && strcmp(value, "true") == 0;
    ui_edit edit = ui_field(phrase_of("##%s value", option->name).text, value && !bare ? value : "",
                            hint, UI_REST, 1);
    spim_text_free(value);
    ui_tooltip(option->syntax);
    const char *emptied = option->syntax[0] == '[' ? "true" : NULL;
    return edit.done && session_set(s, option->name, *edit.text ? edit.text : emptied);
}

/* An option such as the scale bar is a switch, and takes a value when it is on. */
static bool control_optional_value(session *s, const spim_option *option)
{
    ui_rect row = ui_room();
    bool on = option_is_set(s->doc.scene, option->name), changed = control_switch(s, option, on);
    if (!on) return changed;
    ui_move_to((ui_point){row.x + row.width / 2, row.y});
    return control_field(s, option, "auto") || changed;
}

bool control_option(session *s, const char *name)
{
    const spim_option *option = spim_option_find(name);
    if (option->type == SPIM_OPTION_FLAG)
        return control_switch(s, option, option_number(s->doc.scene, name) != 0);
    if (option->syntax[0] == '[') return control_optional_value(s, option);
    control_label(name);
    if (option->type != SPIM_OPTION_CHOICE)
        return control_field(s, option, option->type == SPIM_OPTION_TEXT ? "" : "auto");
    const char *chosen =
        widget_choice(name, option_phrase(s->doc.scene, name).text, option->choices, UI_REST);
    return chosen && session_set(s, name, chosen);
}

bool control_slider(session *s, const char *name, span range)
{
    double value = option_number(s->doc.scene, name);
    control_label(name);
    return widget_slider(name, &value, range) && session_set_numbers(s, name, &value, 1);
}

bool control_triple(session *s, const char *name, const double automatic[3])
{
    double values[3] = {automatic[0], automatic[1], automatic[2]};
    option_numbers(s->doc.scene, name, values, 3);
    control_label(name);
    float width = widget_share(3);
    bool changed = false;
    for (int axis = 0; axis < 3; axis++) {
        if (axis) ui_same_line(UI_GAP);
        changed |= widget_number(phrase_of("%s %c", name, 'x' + axis).text, &values[axis], width);
    }
    return changed && session_set_numbers(s, name, values, 3);
}

void control_group(session *s, const char *group)
{
    for (int switches = 1; switches >= 0; switches--)
        for (int i = 0; spim_option_at(i); i++) {
            const spim_option *option = spim_option_at(i);
            bool is_switch = !option->syntax || option->syntax[0] == '[';
            bool is_with_series = strncmp(option->name, "tile-", 5) == 0;
            if (strcmp(option->group, group) == 0 && is_switch == switches && !is_with_series)
                control_option(s, option->name);
        }
}

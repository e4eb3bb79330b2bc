/* The parameters of one filter step, from the filter table. */
#include "panels/panels.h"

static phrase help_of(const spim_filter_key *key)
{
    return phrase_of("%s%s%s", key->summary, key->per_axis ? "\nOne number, or x,y,z" : "",
                     key->takes_um ? "; in voxels, or as in 2um" : "");
}

/* Returns the new value, which is empty to leave the key out, or NULL. */
static const char *show_key(const spim_filter_key *key, const char *value, bool *is_draft)
{
    const char *fallback = key->default_value ? key->default_value : "";
    widget_label(phrase_title(key->name).text, help_of(key).text);
    if (key->type == SPIM_KEY_CHOICE)
        return widget_choice(key->name, value ? value : fallback, key->choices, UI_REST);
    ui_edit edit = ui_field(phrase_of("##%s", key->name).text, value ? value : "",
                            key->type == SPIM_KEY_ARRAY ? "@path" : fallback, UI_REST,
                            strcmp(key->name, "code") == 0 ? 6 : 1);
    *is_draft = !edit.done && strcmp(edit.text, value ? value : "") != 0;
    return edit.done || *is_draft ? edit.text : NULL;
}

char *filter_keys_show(const char *step, bool all, bool *is_draft)
{
    const spim_filter_info *filter = spim_filter_find(step);
    char *changed = NULL;
    for (const spim_filter_key *const *key = filter->keys; *key; key++) {
        char *value = NULL, *typical = NULL;
        spim_step_get(step, (*key)->name, &value, NULL);
        spim_step_get(filter->example, (*key)->name, &typical, NULL);
        bool is_typing = false;
        const char *typed =
            all || value || typical || (*key)->required ? show_key(*key, value, &is_typing) : NULL;
        if (typed && (!changed || *is_draft)) {
            spim_text_free(changed);
            spim_step_set(step, (*key)->name, *typed ? typed : NULL, &changed, NULL);
            *is_draft = is_typing;
        }
        spim_text_free(value);
        spim_text_free(typical);
    }
    return changed;
}

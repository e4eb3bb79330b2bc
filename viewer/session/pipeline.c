#include "session/pipeline.h"

#include <stdio.h>
#include <stdlib.h>

#include "session/channels.h"

static const char step_lead[] = "filter step "; /* of a message, before the step's number */

const char *step_text(const json_t *step)
{
    return json_string_value(json_array_get(step, 0));
}

bool step_is_on(const json_t *step)
{
    return json_is_true(json_array_get(step, 1));
}

static json_t *step_of(const char *text, json_t *second)
{
    return must(json_pack("[oo]", json_string_nocheck(text), second));
}

/* The extra "off" holds [text, place in the whole list]. */
json_t *pipeline_steps(const session *s)
{
    json_t *steps = must(json_array()), *off = json_object_get(s->doc.extras, "off");
    for (int i = 0; spim_scene_word(s->doc.scene, "filter", i); i++)
        json_array_append_new(steps,
                              step_of(spim_scene_word(s->doc.scene, "filter", i), json_true()));
    for (size_t i = 0; i < json_array_size(off); i++) {
        const json_t *step = json_array_get(off, i);
        size_t place = (size_t)json_integer_value(json_array_get(step, 1));
        json_array_insert_new(steps, MIN(place, json_array_size(steps)),
                              step_of(step_text(step), json_false()));
    }
    return steps;
}

static spim_status store_steps(document *doc, const json_t *steps, spim_error *err)
{
    json_t *off = document_list(doc, "off");
    json_array_clear(off);
    spim_status status = spim_scene_set(doc->scene, "filter", NULL, err);
    for (size_t i = 0; i < json_array_size(steps) && !status; i++) {
        const json_t *step = json_array_get(steps, i);
        if (step_is_on(step))
            status = spim_scene_append(doc->scene, "filter", step_text(step), err);
        else
            json_array_append_new(off, step_of(step_text(step), json_integer((json_int_t)i)));
    }
    return status;
}

void pipeline_store(session *s, const json_t *steps)
{
    spim_error err;
    document edited = document_copy(&s->doc);
    if (session_check(s, store_steps(&edited, steps, &err), &err))
        document_assign(&s->doc, &edited);
    document_clear(&edited);
    pipeline_draft(s, NULL);
    if (!s->filters.edited) s->filters.had_labels = channels_show_labels(s);
    s->filters.edited = true;
}

void pipeline_draft(session *s, const json_t *steps)
{
    json_decref(s->filters.draft);
    s->filters.draft = json_deep_copy(steps);
}

document pipeline_drafted(const session *s)
{
    document drafted = s->filters.draft ? document_copy(&s->doc) : (document){0};
    if (drafted.scene && store_steps(&drafted, s->filters.draft, NULL)) document_clear(&drafted);
    return drafted;
}

static uint64_t key_of(const spim_scene *scene)
{
    return inputs_hash(scene) ^ option_hash(scene, "filter");
}

bool pipeline_has_failed(const session *s)
{
    return s->filters.error.status && s->filters.key == key_of(s->doc.scene);
}

bool pipeline_take_failure(session *s, const spim_error *error)
{
    bool is_new =
        session_knows_data(s) && key_of(spim_frame_scene(s->facts.frame)) != key_of(s->doc.scene);
    if (pipeline_has_failed(s) || !option_is_set(s->doc.scene, "filter") ||
        !(is_new || strstr(error->message, step_lead)))
        return false;
    s->filters.key = key_of(s->doc.scene);
    s->filters.error = *error;
    s->filters.failures++;
    if (error->status != SPIM_ERR_CANCELLED)
        (void)fprintf(stderr, "spimray: error: %s\n", error->message);
    return true;
}

void pipeline_fall_back(const session *s, spim_scene *scene)
{
    if (!pipeline_has_failed(s)) return;
    spim_scene_set(scene, "filter", NULL, NULL);
    const spim_scene *shown = session_knows_data(s) ? spim_frame_scene(s->facts.frame) : NULL;
    if (shown && key_of(shown) != s->filters.key) option_copy(shown, scene, "filter");
}

uint64_t pipeline_dataset_hash(const session *s)
{
    bool falls_back = pipeline_has_failed(s) && session_knows_data(s);
    return hash_up_to(falls_back ? spim_frame_scene(s->facts.frame) : s->doc.scene, STAGE_DATASET);
}

bool pipeline_show_signal(session *s)
{
    if (!s->filters.edited || s->filters.had_labels || !channels_show_labels(s)) return false;
    s->filters.had_labels = true;
    document *present = &s->history.states[s->history.present];
    const bool is_recorded = s->history.count && document_equals(present, &s->doc);
    session_set(s, "label-overlay", "true");
    if (!option_is_set(s->doc.scene, "label-style") && !channels_take(s, "light"))
        session_set(s, "label-style", "outline");
    if (is_recorded) document_assign(present, &s->doc);
    return !panes_show_document(s);
}

void pipeline_check_windows(session *s)
{
    for (int place = 0, each; s->filters.edited && (each = channel_at(s, place)) >= 0; place++) {
        const spim_frame_channel_info *about = facts_channel(&s->facts, each);
        double share = (about->range[1] - about->window[0]) / (about->window[1] - about->window[0]);
        if (share < 0.05 && channel_item(s, each, "window").text[0])
            channel_set(s, each, "window", ":");
    }
    s->filters.edited = false;
}

int pipeline_failed_step(const session *s)
{
    const char *found = pipeline_has_failed(s) ? strstr(s->filters.error.message, step_lead) : NULL;
    return found ? (int)strtol(found + strlen(step_lead), NULL, 10) - 1 : -1;
}

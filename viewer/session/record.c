#include "session/record.h"

#include <string.h>

#include "session/consent.h"

#define ROOT "/"

json_t *record_scene(const spim_scene *scene)
{
    char *text;
    spim_scene_to_json(scene, ROOT, &text, NULL);
    json_t *json = json_loads(must(text), 0, NULL);
    spim_text_free(text);
    return must(json);
}

spim_status record_load_scene(const json_t *json, spim_scene **out, spim_error *err)
{
    char *text = json ? must(json_dumps(json, JSON_ENCODE_ANY)) : NULL;
    spim_status status = spim_scene_from_json(text ? text : "{\"spimray\": 1}", ROOT, out, err);
    free(text);
    return status;
}

/* A step that is switched off has paths too, so it travels in a scene of its own. */
static json_t *stored_step(const json_t *step)
{
    spim_scene *scene;
    spim_scene_create(&scene, NULL);
    spim_scene_append(must(scene), "filter", json_string_value(step), NULL);
    json_t *json = record_scene(scene);
    json_t *stored = json_pack("{s:O, s:O*}", "spimray", json_object_get(json, "spimray"), "filter",
                               json_object_get(json, "filter"));
    json_decref(json);
    spim_scene_destroy(scene);
    return must(stored);
}

json_t *record_of(const document *doc)
{
    json_t *extras = must(json_deep_copy(doc->extras)), *off = json_object_get(extras, "off");
    for (size_t i = 0; i < json_array_size(off); i++) {
        json_t *entry = json_array_get(off, i);
        json_array_set_new(entry, 0, stored_step(json_array_get(entry, 0)));
    }
    return must(json_pack("{s:o, s:o, s:o}", "scene", record_scene(doc->scene), "extras", extras,
                          "foreign", json_deep_copy(doc->foreign)));
}

static spim_status fail_damaged(spim_error *err)
{
    *err = (spim_error){SPIM_ERR_FORMAT, "its file is damaged"};
    return err->status;
}

static spim_status load_steps(json_t *off, spim_error *err)
{
    spim_status status = SPIM_OK;
    for (size_t i = 0; i < json_array_size(off) && !status; i++) {
        json_t *entry = json_array_get(off, i);
        spim_scene *scene;
        status = record_load_scene(json_array_get(entry, 0), &scene, err);
        const char *step = status ? NULL : spim_scene_word(scene, "filter", 0);
        if (step) json_array_set_new(entry, 0, json_string_nocheck(step));
        if (!step && !status) status = fail_damaged(err);
        spim_scene_destroy(scene);
    }
    return status;
}

static spim_status check_keyframes(const json_t *list, spim_error *err)
{
    if (!json_array_size(list)) return SPIM_OK;
    char *text = must(json_dumps(list, 0));
    spim_keyframes *keys;
    spim_status status = spim_keyframes_from_json(text, &keys, err);
    spim_keyframes_destroy(keys);
    free(text);
    return status;
}

/* Setting the labels vouches for their host, so those that came with a scene stay as they are. */
static void take_options(const json_t *stored, const spim_scene *loaded, const document *shown,
                         spim_scene *scene)
{
    json_t *own = consent_has(shown, LEAVE_FOR_HOSTS) ? record_scene(shown->scene) : NULL;
    for (int i = 0; spim_option_at(i); i++) {
        const char *name = spim_option_at(i)->name;
        if (json_equal(json_object_get(stored, name), json_object_get(own, name)))
            option_copy(shown->scene, scene, name);
        else if (strcmp(name, "labels") != 0 ||
                 option_hash(loaded, name) != option_hash(scene, name))
            option_copy(loaded, scene, name);
    }
    json_decref(own);
}

spim_status record_load(const json_t *record, const document *shown, document *out, spim_error *err)
{
    json_t *stored = json_object_get(record, "scene");
    document doc = {.extras = json_deep_copy(json_object_get(record, "extras")),
                    .foreign = json_deep_copy(json_object_get(record, "foreign"))};
    spim_scene *loaded = NULL;
    bool is_whole = stored && json_is_object(doc.extras) && json_is_object(doc.foreign);
    spim_status status = is_whole ? record_load_scene(stored, &loaded, err) : fail_damaged(err);
    if (!status) status = load_steps(json_object_get(doc.extras, "off"), err);
    if (!status) status = check_keyframes(json_object_get(doc.extras, "keyframes"), err);
    if (!status) status = consent_scene(doc.foreign, &doc.scene, err);
    if (!status) take_options(stored, loaded, shown, doc.scene);
    if (!status) spim_scene_clear_inputs(doc.scene);
    for (int i = 0; spim_scene_input(shown->scene, i) && !status; i++)
        status = spim_scene_add_path(doc.scene, spim_scene_input(shown->scene, i), err);
    spim_scene_destroy(loaded);
    if (status) document_clear(&doc);
    *out = doc;
    return status;
}

static int count_in(const json_t *record, const char *part, const char *list)
{
    return (int)json_array_size(json_object_get(json_object_get(record, part), list));
}

int record_keyframes(const json_t *record)
{
    return count_in(record, "extras", "keyframes");
}

int record_points(const json_t *record)
{
    return count_in(record, "extras", "points");
}

int record_steps(const json_t *record)
{
    return count_in(record, "scene", "filter") + count_in(record, "extras", "off");
}

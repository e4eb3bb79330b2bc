/* Keyframes as a JSON list of objects, whose keys are "frame", "ease", "turn" and options. */
#include <stdlib.h>

#include "base/json.h"
#include "base/text.h"
#include "formats/replacing.h"
#include "job/keyframes.h"
#include "os/file.h"
#include "os/output.h"
#include "scene/scene_json.h"

#define LARGEST_FILE (64 * SPIM_MIB)

/* These decide the shape of the video, or name files and code, which belong to the scene. */
static bool is_fixed(spim_option_id id)
{
    return id == SPIM_OPT_SIZE || id == SPIM_OPT_BITS || id == SPIM_OPT_PANELS ||
           id == SPIM_OPT_COLUMNS || id == SPIM_OPT_MARGINS || id == SPIM_OPT_CHANNELS ||
           id == SPIM_OPT_FILTER || id == SPIM_OPT_LABELS || id == SPIM_OPT_POINTS ||
           id == SPIM_OPT_TRACKS || id == SPIM_OPT_SWC;
}

static spim_status read_option(spim_keyframe *key, const char *name, const json_t *json,
                               spim_error *err)
{
    spim_option_id id;
    SPIM_TRY(spim_option_lookup(name, &id, err));
    if (is_fixed(id))
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "option '%s' cannot change during a movie; give it as --%s", name, name);
    key->states[id] = true;
    return spim_scene_set_json(key->values, name, json, err);
}

static spim_status read_entry(spim_keyframe *key, const char *name, const json_t *json,
                              spim_error *err)
{
    const char *word = json_is_string(json) ? json_string_value(json) : "";
    if (strcmp(name, "frame") == 0) return SPIM_OK;
    if (strcmp(name, "ease") == 0) return spim_keyframe_set_ease(key, word, err);
    if (strcmp(name, "turn") != 0) return read_option(key, name, json, err);
    key->shortest_turn = spim_same_word(word, "shortest");
    if (key->shortest_turn) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT, "\"turn\" can only be \"shortest\"");
}

static spim_status read_key(spim_keyframes *keyframes, json_t *object, spim_error *err)
{
    const json_t *number = json_object_get(object, "frame");
    double frame = json_number_value(number);
    if (json_is_string(number))
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "\"frame\" is a text; write its number without quotes");
    if (!json_is_number(number) || frame != floor(frame) || fabs(frame) > 1e15)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "expected an object with a whole \"frame\", as in {\"frame\": 0, "
                         "\"azimuth\": 30}");
    spim_keyframe *key;
    SPIM_TRY(spim_keyframes_insert(keyframes, (int64_t)frame, &key, err));
    const char *name;
    json_t *json;
    json_object_foreach (object, name, json) SPIM_TRY(read_entry(key, name, json, err));
    return SPIM_OK;
}

static spim_status read_list(spim_keyframes *keyframes, const json_t *list, spim_error *err)
{
    if (!json_is_array(list))
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "expected a list such as [{\"frame\": 0, \"azimuth\": 0}, {\"frame\": 50, "
                         "\"azimuth\": 90}]");
    for (size_t i = 0; i < json_array_size(list); i++) {
        spim_status status = read_key(keyframes, json_array_get(list, i), err);
        if (status == SPIM_ERR_ARGUMENT) status = SPIM_ERR_FORMAT;
        if (status) return spim_fail_within(err, status, "entry %zu", i);
    }
    spim_keyframes_review(keyframes);
    return SPIM_OK;
}

static spim_status parse(const char *text, size_t length, spim_keyframes **out, spim_error *err)
{
    json_t *list;
    SPIM_TRY(spim_json_parse(text, length, &list, err));
    spim_status status = spim_keyframes_create(out, err);
    if (!status) status = read_list(*out, list, err);
    json_decref(list);
    if (status) {
        spim_keyframes_destroy(*out);
        *out = NULL;
    }
    return status;
}

spim_status spim_keyframes_from_json(const char *json, spim_keyframes **out, spim_error *err)
{
    SPIM_REQUIRE(out, err);
    *out = NULL;
    SPIM_REQUIRE(json, err);
    spim_status status = parse(json, strlen(json), out, err);
    return status ? spim_fail_within(err, status, "keyframes") : SPIM_OK;
}

spim_status spim_keyframes_load(const char *path, spim_keyframes **out, spim_error *err)
{
    SPIM_REQUIRE(out, err);
    *out = NULL;
    SPIM_REQUIRE(path, err);
    spim_bytes text;
    SPIM_TRY(spim_path_load(path, LARGEST_FILE, &text, err));
    char *origin = spim_text_copy(path);
    spim_status status =
        origin ? parse(text.data, text.size, out, err) : spim_fail_memory(err, "a path");
    if (status)
        free(origin);
    else
        (*out)->origin = origin;
    free(text.data);
    return status ? spim_fail_within(err, status, "keyframes '%s'", path) : SPIM_OK;
}

/* NULL if memory runs out. */
static char *key_text(const spim_keyframes *keyframes, const spim_keyframe *key)
{
    json_t *object = json_pack("{s:I, s:s, s:s*}", "frame", (json_int_t)key->info.frame, "ease",
                               key->info.ease, "turn", key->shortest_turn ? "shortest" : NULL);
    int failed = 0;
    for (spim_option_id id = 0; id < SPIM_OPT_COUNT; id++) {
        if (!key->states[id] || !spim_keyframes_drive(keyframes, id)) continue;
        const spim_value *value = &key->values->values[id];
        failed |= json_object_set_new(object, spim_options[id].option.name,
                                      value->count ? spim_json_from_value(value, &spim_options[id])
                                                   : json_null());
    }
    char *text = failed ? NULL : spim_json_document(object);
    json_decref(object);
    return text;
}

spim_status spim_keyframes_to_json(const spim_keyframes *keyframes, char **out, spim_error *err)
{
    SPIM_REQUIRE(out, err);
    *out = NULL;
    SPIM_REQUIRE(keyframes, err);
    spim_builder list = {0};
    spim_builder_add(&list, "[");
    for (int i = 0; i < keyframes->count; i++) {
        char *text = key_text(keyframes, &keyframes->at[i]);
        if (text) spim_builder_add(&list, "%s%s", i ? ", " : "", spim_trim(text));
        list.failed |= !text;
        free(text);
    }
    spim_builder_add(&list, "]\n");
    *out = spim_builder_finish(&list);
    return *out ? SPIM_OK : spim_fail_memory(err, "keyframes");
}

spim_status spim_keyframes_save(const spim_keyframes *keyframes, const char *path, spim_error *err)
{
    SPIM_REQUIRE(path, err);
    SPIM_TRY(spim_output_admit(path, SPIM_FILE_KEYFRAMES, err));
    char *json;
    SPIM_TRY(spim_keyframes_to_json(keyframes, &json, err));
    spim_output output;
    spim_status status = spim_output_open(&output, path, err);
    if (!status) status = spim_output_text(&output, json, err);
    status = spim_output_conclude(&output, status, err);
    free(json);
    return status;
}

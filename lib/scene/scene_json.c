#include "scene/scene_json.h"

#include <stdlib.h>
#include <string.h>

#include "base/error_scope.h"
#include "base/json.h"
#include "base/text.h"
#include "filter/step.h"
#include "os/path.h"

#include "formats/png.h"
#include "formats/replacing.h"

enum { FORMAT_VERSION = 1 };
#define LARGEST_SCENE (16 * SPIM_MIB)

/* `folder` is NULL for paths that stay as they are. False if memory runs out. */
static bool move_paths(spim_value *value, const spim_param *param, spim_path_mover move,
                       const char *folder)
{
    for (int i = 0; i < value->count && param->move_paths && folder; i++) {
        char *moved = param->move_paths(value->atoms[i].word, move, (void *)folder);
        if (!moved) return false;
        free(value->atoms[i].word);
        value->atoms[i].word = moved;
    }
    return true;
}

static json_t *input_json(const char *path, const char *folder)
{
    char *stored = folder ? spim_path_as_stored(path, (void *)folder) : spim_text_copy(path);
    json_t *text = stored ? spim_json_text(stored) : NULL;
    free(stored);
    return text;
}

static json_t *option_json(const spim_scene *scene, spim_option_id id, const char *folder)
{
    spim_value value;
    bool moved = !spim_value_copy(&scene->values[id], &value, NULL) &&
                 move_paths(&value, &spim_options[id], spim_path_as_stored, folder);
    json_t *json = moved ? spim_json_from_value(&value, &spim_options[id]) : NULL;
    spim_value_clear(&value);
    return json;
}

/* Defaults are written too, so that a stored scene does not depend on them. */
static spim_status to_json(const spim_scene *scene, const char *folder, char **out, spim_error *err)
{
    *out = NULL;
    json_t *root = json_pack("{s:i, s:[]}", "spimray", FORMAT_VERSION, "input");
    int failed = 0;
    for (int i = 0; i < scene->input_count; i++)
        failed |= json_array_append_new(json_object_get(root, "input"),
                                        input_json(scene->inputs[i].path, folder));
    for (spim_option_id id = 0; id < SPIM_OPT_COUNT; id++)
        if (spim_scene_has(scene, id))
            failed |= json_object_set_new(root, spim_options[id].option.name,
                                          option_json(scene, id, folder));
    if (!failed) *out = spim_json_document(root);
    json_decref(root);
    return *out ? SPIM_OK : spim_fail_memory(err, "a scene");
}

spim_status spim_scene_to_json(const spim_scene *scene, const char *folder, char **out,
                               spim_error *err)
{
    SPIM_REQUIRE(out, err);
    *out = NULL;
    SPIM_REQUIRE(scene, err);
    return to_json(scene, folder ? folder : "", out, err);
}

/* A letter for the code, and one for each option that yields, come before the JSON. */
spim_status spim_scene_pack(const spim_scene *scene, char **out, spim_error *err)
{
    char *json;
    SPIM_TRY(to_json(scene, NULL, &json, err));
    spim_builder packed = {0};
    spim_builder_add(&packed, "%d", scene->code_forbidden);
    for (spim_option_id id = 0; id < SPIM_OPT_COUNT; id++)
        spim_builder_add(&packed, "%d", spim_scene_yields(scene, id));
    spim_builder_add(&packed, "%s", json);
    free(json);
    *out = spim_builder_finish(&packed);
    return *out ? SPIM_OK : spim_fail_memory(err, "a scene");
}

spim_status spim_scene_json_for(const spim_scene *scene, const char *path, char **out,
                                spim_error *err)
{
    *out = NULL;
    char *folder = spim_path_folder(path);
    spim_status status = folder
                             ? SPIM_IN_ERROR_SCOPE(spim_scene_to_json(scene, folder, out, err), err)
                             : spim_fail_memory(err, "a path");
    if (status) {
        free(*out);
        *out = NULL;
    }
    free(folder);
    return status;
}

spim_status spim_scene_write(const spim_scene *scene, spim_output *output, spim_error *err)
{
    char *json;
    SPIM_TRY(spim_scene_json_for(scene, output->path, &json, err));
    spim_status status = spim_output_text(output, json, err);
    free(json);
    return status;
}

static spim_status read_input(spim_scene *scene, const json_t *json, const char *folder,
                              spim_error *err)
{
    if (!json_is_string(json))
        return spim_fail(err, SPIM_ERR_FORMAT, "'input' must be a path or a list of paths");
    char *stored = spim_json_text_bytes(json);
    char *path =
        stored ? (folder ? spim_path_as_loaded(stored, (void *)folder) : spim_text_copy(stored))
               : NULL;
    spim_status status =
        path ? spim_scene_add_path(scene, path, err) : spim_fail_memory(err, "a path");
    free(path);
    free(stored);
    return status;
}

static spim_status set_text(spim_scene *scene, const char *key, const json_t *string,
                            spim_error *err)
{
    char *text = spim_json_text_bytes(string);
    spim_status status =
        text ? spim_scene_set(scene, key, text, err) : spim_fail_memory(err, "an option");
    free(text);
    return status;
}

spim_status spim_scene_set_json(spim_scene *scene, const char *key, const json_t *json,
                                spim_error *err)
{
    spim_option_id id;
    SPIM_TRY(spim_option_lookup(key, &id, err));
    if (json_is_null(json)) return spim_scene_set(scene, key, NULL, err);
    if (json_is_string(json)) return set_text(scene, key, json, err);
    if (json_is_array(json) && !json_array_size(json) && spim_options[id].option.repeatable)
        return SPIM_OK;
    spim_value value = {0};
    return spim_scene_store(scene, id, &value,
                            spim_value_add_json(&value, &spim_options[id], json, err), err);
}

static spim_status read_entry(spim_scene *scene, const char *key, const json_t *json,
                              const char *folder, spim_error *err)
{
    if (strcmp(key, "spimray") == 0) return SPIM_OK;
    if (strcmp(key, "input") == 0) {
        if (!json_is_array(json)) return read_input(scene, json, folder, err);
        for (size_t i = 0; i < json_array_size(json); i++)
            SPIM_TRY(read_input(scene, json_array_get(json, i), folder, err));
        return SPIM_OK;
    }
    return spim_scene_set_json(scene, key, json, err);
}

/* It wrote all its defaults, which a hand would not, and none of the later options. */
static bool was_stored_by_0_1(const json_t *root)
{
    static const char *const defaults[] = {"series", "interpolation", "attenuation", "supersample"};
    for (int i = 0; i < SPIM_COUNT(defaults); i++)
        if (!json_object_get(root, defaults[i])) return false;
    return !json_object_get(root, "placement");
}

/* What gives such a scene the picture that it had. */
static spim_status migrate_from_0_1(spim_scene *scene, spim_error *err)
{
    SPIM_TRY(spim_scene_set(scene, "placement", "separate", err));
    SPIM_TRY(spim_scene_set(scene, "channels", "all", err));
    SPIM_TRY(spim_scene_set(scene, "window", "auto", err));
    SPIM_TRY(spim_scene_set(scene, "deskew", "none", err));
    SPIM_TRY(spim_scene_set(scene, "see-through", "true", err));
    return spim_scene_set(scene, "rays", "dense", err);
}

static spim_status read_root(spim_scene *scene, json_t *root, const char *folder, spim_error *err)
{
    double version = json_number_value(json_object_get(root, "spimray"));
    if (version > FORMAT_VERSION)
        return spim_fail(
            err, SPIM_ERR_FORMAT,
            "its format version is %g, and spimray %s reads version %d; update spimray", version,
            spim_version(), FORMAT_VERSION);
    if (version != FORMAT_VERSION)
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "it is no object with the entry \"spimray\": %d, a number without quotes",
                         FORMAT_VERSION);
    if (was_stored_by_0_1(root)) SPIM_TRY(migrate_from_0_1(scene, err));
    const char *key;
    json_t *json;
    json_object_foreach (root, key, json) {
        spim_status status = read_entry(scene, key, json, folder, err);
        if (status) return status == SPIM_ERR_ARGUMENT ? SPIM_ERR_FORMAT : status;
    }
    for (spim_option_id id = 0; id < SPIM_OPT_COUNT; id++)
        if (!move_paths(&scene->values[id], &spim_options[id], spim_path_as_loaded, folder))
            return spim_fail_memory(err, "a path");
    SPIM_TRY(spim_scene_mark_stored(scene, err));
    /* The folder's name is now part of the steps, and may hold a lone brace. */
    return spim_steps_check(&scene->values[SPIM_OPT_FILTER], err);
}

static spim_status parse(const char *text, size_t length, const char *folder, spim_scene **out,
                         spim_error *err)
{
    json_t *root;
    SPIM_TRY(spim_json_parse(text, length, &root, err));
    spim_status status = spim_scene_create(out, err);
    if (!status) status = read_root(*out, root, folder, err);
    json_decref(root);
    if (status) {
        spim_scene_destroy(*out);
        *out = NULL;
    }
    return status;
}

spim_status spim_scene_from_json(const char *json, const char *folder, spim_scene **out,
                                 spim_error *err)
{
    SPIM_REQUIRE(out, err);
    *out = NULL;
    SPIM_REQUIRE(json, err);
    spim_status status = parse(json, strlen(json), folder ? folder : ".", out, err);
    return status ? spim_fail_within(err, status, "scene") : SPIM_OK;
}

spim_status spim_scene_unpack(const char *packed, spim_scene **out, spim_error *err)
{
    const char *json = packed + 1 + SPIM_OPT_COUNT;
    SPIM_TRY(parse(json, strlen(json), NULL, out, err));
    spim_scene_allow_network(*out);
    (*out)->code_forbidden = *packed++ == '1';
    (*out)->has_new_input = true;
    for (spim_option_id id = 0; id < SPIM_OPT_COUNT; id++)
        (*out)->is_stored[id] = packed[id] == '1';
    return SPIM_OK;
}

static spim_status read_text(const spim_file *file, char **text, size_t *length, spim_error *err)
{
    unsigned char head[8];
    size_t head_bytes = spim_size_min(sizeof head, file->size);
    SPIM_TRY(spim_file_read(file, 0, head, head_bytes, err));
    if (spim_png_probe(head, head_bytes)) {
        SPIM_TRY(spim_png_read_scene(file, text, err));
        *length = strlen(*text);
        return SPIM_OK;
    }
    if (file->size > LARGEST_SCENE)
        return spim_fail(err, SPIM_ERR_FORMAT, "'%s' is larger than %s, so it is no scene",
                         file->path, spim_bytes_phrase(LARGEST_SCENE).text);
    *length = file->size;
    *text = calloc(*length + 1, 1);
    return *text ? spim_file_read(file, 0, *text, *length, err) : spim_fail_memory(err, "a scene");
}

spim_status spim_scene_load(const char *path, spim_scene **out, spim_error *err)
{
    SPIM_REQUIRE(out, err);
    *out = NULL;
    SPIM_REQUIRE(path, err);
    spim_file *file = NULL;
    char *text = NULL, *folder = spim_path_folder(path), *origin = spim_text_copy(path);
    size_t length = 0;

    spim_status status = folder && origin ? SPIM_OK : spim_fail_memory(err, "a path");
    if (status) goto done;
    status = spim_file_open(path, &file, err);
    if (status) goto done;
    status = read_text(file, &text, &length, err);
    if (status) goto done;
    status = parse(text, length, folder, out, err);
    if (status) {
        spim_error_wrap(err, status, "scene '%s'", path);
        goto done;
    }
    (*out)->origin = origin;
    origin = NULL;
done:
    spim_file_close(file);
    free(origin);
    free(folder);
    free(text);
    return status;
}

typedef struct {
    const char *output;
    bool clashes;
} clash_search;

static char *note_clash(const char *path, void *user)
{
    clash_search *search = user;
    search->clashes |= spim_path_same_file(search->output, path);
    return spim_text_copy(path);
}

static spim_status guard_inputs(const spim_scene *scene, const char *path, spim_saving saving,
                                spim_error *err)
{
    bool saves_back =
        saving == SPIM_SAVES_SCENE && !spim_same_word(spim_path_extension(path), ".png");
    bool clashes = scene->origin && !saves_back && spim_path_same_file(path, scene->origin);
    for (int i = 0; i < scene->input_count; i++)
        clashes |= spim_path_same_file(path, scene->inputs[i].path);
    for (int64_t i = 0; i < scene->pipelines.count && saving != SPIM_SAVES_PIPELINE; i++)
        clashes |= spim_path_same_file(path, scene->pipelines.items[i]);
    clash_search search = {path, clashes};
    SPIM_TRY(spim_scene_visit_paths(scene, note_clash, &search, err));
    if (!search.clashes) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT,
                     "'%s' is an input and would be replaced; choose another output name", path);
}

spim_status spim_scene_guard_inputs(const spim_scene *scene, const char *path, spim_saving saving,
                                    spim_error *err)
{
    return SPIM_IN_ERROR_SCOPE(guard_inputs(scene, path, saving, err), err);
}

spim_status spim_scene_save(const spim_scene *scene, const char *path, spim_error *err)
{
    SPIM_REQUIRE(scene, err);
    SPIM_REQUIRE(path, err);
    SPIM_TRY(spim_scene_guard_inputs(scene, path, SPIM_SAVES_SCENE, err));
    SPIM_TRY(spim_output_admit(path, SPIM_FILE_SCENE, err));
    spim_output output;
    spim_status status = spim_output_open(&output, path, err);
    if (!status) status = spim_scene_write(scene, &output, err);
    return spim_output_conclude(&output, status, err);
}

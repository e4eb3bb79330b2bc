#include "scene/scene.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "scene/stored.h"
#include "source/source.h"
#include "spimray/embed.h"

static void clear_value(spim_scene *scene, spim_option_id id)
{
    spim_value_clear(&scene->values[id]);
    scene->is_stored[id] = false;
    spim_table_release(scene->tables[id]);
    scene->tables[id] = NULL;
    if (id != SPIM_OPT_LABELS) return;
    spim_source_destroy(scene->labels);
    scene->labels = NULL;
}

static spim_status restore_default(spim_scene *scene, spim_option_id id, spim_error *err)
{
    const char *text = spim_options[id].option.default_value;
    spim_value value = {0};
    if (text)
        SPIM_TRY(spim_scene_store(scene, id, &value,
                                  spim_value_add_text(&value, &spim_options[id], text, err), err));
    else
        clear_value(scene, id);

    return SPIM_OK;
}

static spim_status hand_over(spim_scene *scene, spim_status status, spim_scene **out)
{
    if (status) spim_scene_destroy(scene);
    *out = status ? NULL : scene;
    return status;
}

spim_status spim_scene_create(spim_scene **out, spim_error *err)
{
    SPIM_REQUIRE(out, err);
    spim_scene *scene = calloc(1, sizeof *scene);
    spim_status status = scene ? SPIM_OK : spim_fail_memory(err, "a scene");
    for (spim_option_id id = 0; id < SPIM_OPT_COUNT && !status; id++)
        status = restore_default(scene, id, err);
    return hand_over(scene, status, out);
}

static spim_status add_input(spim_scene *scene, const char *path, spim_source *source,
                             spim_error *err)
{
    if (scene->input_count == SPIM_MAX_SHOWN)
        return spim_fail(err, SPIM_ERR_ARGUMENT, "a scene may have at most %d inputs",
                         SPIM_MAX_SHOWN);
    spim_input *grown = realloc(scene->inputs, (size_t)(scene->input_count + 1) * sizeof *grown);
    if (grown) scene->inputs = grown;
    char *copy = grown ? spim_text_copy(path) : NULL;
    if (!copy) return spim_fail_memory(err, "an input");
    scene->inputs[scene->input_count++] = (spim_input){copy, spim_source_hold(source)};
    return SPIM_OK;
}

/* A stored resolution and placement were chosen for the stored inputs. */
static spim_status name_input(spim_scene *scene, const char *path, spim_source *source,
                              spim_error *err)
{
    SPIM_TRY(add_input(scene, path, source, err));
    spim_scene_vouch_for(scene, path);
    if (!spim_scene_is_new_input(scene, path)) return SPIM_OK;
    scene->has_new_input = true;
    if (scene->is_stored[SPIM_OPT_REDUCE]) clear_value(scene, SPIM_OPT_REDUCE);
    if (scene->is_stored[SPIM_OPT_LEVEL]) clear_value(scene, SPIM_OPT_LEVEL);
    return scene->is_stored[SPIM_OPT_PLACEMENT] ? restore_default(scene, SPIM_OPT_PLACEMENT, err)
                                                : SPIM_OK;
}

static spim_status copy_history(const spim_scene *scene, spim_scene *copy, spim_error *err)
{
    copy->code_forbidden = scene->code_forbidden;

    copy->has_new_input = scene->has_new_input;
    memcpy(copy->is_stored, scene->is_stored, sizeof copy->is_stored);
    if (scene->origin && !(copy->origin = spim_text_copy(scene->origin)))
        return spim_fail_memory(err, "a scene");
    SPIM_TRY(spim_names_append(&copy->pipelines, &scene->pipelines, err));
    SPIM_TRY(spim_names_append(&copy->stored_inputs, &scene->stored_inputs, err));
    return spim_names_append(&copy->foreign_paths, &scene->foreign_paths, err);
}

spim_status spim_scene_copy(const spim_scene *scene, spim_scene **out, spim_error *err)
{
    SPIM_REQUIRE(out, err);
    *out = NULL;
    SPIM_REQUIRE(scene, err);
    spim_scene *copy = calloc(1, sizeof *copy);
    if (!copy) return spim_fail_memory(err, "a scene");
    copy->labels = spim_source_hold(scene->labels);
    for (int id = 0; id < SPIM_OPT_COUNT; id++)
        copy->tables[id] = spim_table_hold(scene->tables[id]);
    spim_status status = copy_history(scene, copy, err);
    for (int id = 0; id < SPIM_OPT_COUNT && !status; id++)
        status = spim_value_copy(&scene->values[id], &copy->values[id], err);

    for (int i = 0; i < scene->input_count && !status; i++)
        status = add_input(copy, scene->inputs[i].path, scene->inputs[i].source, err);
    return hand_over(copy, status, out);
}

void spim_scene_destroy(spim_scene *scene)
{
    if (!scene) return;
    spim_scene_clear_inputs(scene);
    for (spim_option_id id = 0; id < SPIM_OPT_COUNT; id++) clear_value(scene, id);
    spim_names_clear(&scene->pipelines);
    spim_names_clear(&scene->stored_inputs);
    spim_names_clear(&scene->foreign_paths);
    free(scene->origin);
    free(scene);
}

spim_status spim_scene_add_path(spim_scene *scene, const char *path, spim_error *err)
{
    SPIM_REQUIRE(scene, err);
    SPIM_REQUIRE(path, err);
    if (!*path) return spim_fail(err, SPIM_ERR_ARGUMENT, "an input's name is empty");
    return name_input(scene, path, NULL, err);
}

spim_status spim_scene_add_source(spim_scene *scene, spim_source *source, spim_error *err)
{
    SPIM_REQUIRE(scene, err);
    SPIM_REQUIRE(source, err);
    return name_input(scene, source->path ? source->path : SPIM_ARRAY_PATH, source, err);
}

spim_status spim_scene_set_labels(spim_scene *scene, spim_source *source, spim_error *err)
{
    const char *path = source && source->path ? source->path : SPIM_ARRAY_PATH;
    SPIM_TRY(spim_scene_set(scene, "labels", source ? path : NULL, err));
    scene->labels = spim_source_hold(source);
    return SPIM_OK;
}

void spim_scene_clear_inputs(spim_scene *scene)
{
    if (!scene) return;
    for (int i = 0; i < scene->input_count; i++) {
        free(scene->inputs[i].path);
        spim_source_destroy(scene->inputs[i].source);
    }
    free(scene->inputs);
    scene->inputs = NULL;
    scene->input_count = 0;
    scene->has_new_input = false;
}

const char *spim_scene_input(const spim_scene *scene, int index)
{
    return scene && index >= 0 && index < scene->input_count ? scene->inputs[index].path : NULL;
}

spim_status spim_scene_store(spim_scene *scene, spim_option_id id, spim_value *value,
                             spim_status status, spim_error *err)
{
    if (!status) status = spim_value_check(value, &spim_options[id], err);
    if (status) {
        spim_value_clear(value);
        return spim_fail_within(err, status, "option '%s'", spim_options[id].option.name);
    }
    clear_value(scene, id);
    scene->values[id] = *value;

    if (id == SPIM_OPT_LABELS) spim_scene_vouch_for(scene, value->atoms->word);
    return SPIM_OK;
}

static spim_status find_option(const spim_scene *scene, const char *name, spim_option_id *id,
                               spim_error *err)
{
    SPIM_REQUIRE(scene, err);
    SPIM_REQUIRE(name, err);
    return spim_option_lookup(name, id, err);
}

spim_status spim_scene_set(spim_scene *scene, const char *name, const char *text, spim_error *err)
{
    spim_option_id id;
    SPIM_TRY(find_option(scene, name, &id, err));
    if (!text || (spim_same_word(text, "auto") && id != SPIM_OPT_WINDOW))
        return restore_default(scene, id, err);
    spim_value value = {0};
    return spim_scene_store(scene, id, &value,
                            spim_value_add_text(&value, &spim_options[id], text, err), err);
}

spim_status spim_scene_set_numbers(spim_scene *scene, const char *name, const double *numbers,
                                   size_t count, spim_error *err)
{
    spim_option_id id;
    SPIM_TRY(find_option(scene, name, &id, err));
    if (!count) return restore_default(scene, id, err);
    SPIM_REQUIRE(numbers, err);
    spim_value value = {0};
    spim_status status = SPIM_OK;
    for (size_t i = 0; i < count && !status; i++)
        status = spim_value_add_number(&value, &spim_options[id], numbers[i], err);
    return spim_scene_store(scene, id, &value, status, err);
}

spim_status spim_scene_append(spim_scene *scene, const char *name, const char *text,
                              spim_error *err)
{
    spim_option_id id;
    SPIM_TRY(find_option(scene, name, &id, err));
    SPIM_REQUIRE(text, err);
    if (!spim_options[id].option.repeatable)
        return spim_fail(err, SPIM_ERR_ARGUMENT, "option '%s' is not repeatable; set it instead",
                         name);
    spim_value value;
    spim_status status = spim_value_copy(&scene->values[id], &value, err);
    if (!status) status = spim_value_add_text(&value, &spim_options[id], text, err);
    return spim_scene_store(scene, id, &value, status, err);
}

spim_status spim_scene_get(const spim_scene *scene, const char *name, char **out, spim_error *err)
{
    SPIM_REQUIRE(out, err);
    *out = NULL;
    spim_option_id id;
    SPIM_TRY(find_option(scene, name, &id, err));
    *out = spim_value_text(&scene->values[id], &spim_options[id]);
    return *out ? SPIM_OK : spim_fail_memory(err, "an option");
}

const char *spim_scene_word(const spim_scene *scene, const char *name, int index)
{
    spim_option_id id;
    if (find_option(scene, name, &id, NULL)) return NULL;
    return index >= 0 && index < scene->values[id].count ? scene->values[id].atoms[index].word
                                                         : NULL;
}

void spim_scene_allow_code(spim_scene *scene)
{
    if (scene) scene->code_forbidden = false;
}

void spim_scene_allow_network(spim_scene *scene)
{
    if (scene) spim_names_clear(&scene->foreign_paths);
}

spim_status spim_scene_get_numbers(const spim_scene *scene, const char *name, double *numbers,
                                   size_t capacity, size_t *count, spim_error *err)
{
    spim_option_id id;
    SPIM_TRY(find_option(scene, name, &id, err));
    SPIM_REQUIRE(count, err);
    if (capacity) SPIM_REQUIRE(numbers, err);
    const spim_value *value = &scene->values[id];
    *count = (size_t)value->count;
    for (size_t i = 0; i < *count && i < capacity; i++) {
        const spim_atom *atom = &value->atoms[i];
        numbers[i] = atom->kind == SPIM_ATOM_NUMBER ? atom->number : NAN;
        if (atom->word && !spim_parse_number(atom->word, &numbers[i])) numbers[i] = NAN;
    }
    return SPIM_OK;
}

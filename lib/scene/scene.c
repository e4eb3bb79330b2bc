#include "scene/scene.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "source/source.h"
#include "spimray/embed.h"

static void clear_value(spim_scene *scene, spim_option_id id)
{
    spim_value_clear(&scene->values[id]);
    if (id != SPIM_OPT_LABELS) return;
    spim_source_destroy(scene->labels);
    scene->labels = NULL;
}

static spim_status restore_default(spim_scene *scene, spim_option_id id, spim_error *err)
{
    const char *text = spim_options[id].option.default_value;
    spim_value value = {0};
    if (text)
        return spim_scene_store(scene, id, &value,
                                spim_value_add_text(&value, &spim_options[id], text, err), err);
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

spim_status spim_scene_copy(const spim_scene *scene, spim_scene **out, spim_error *err)
{
    SPIM_REQUIRE(out, err);
    *out = NULL;
    SPIM_REQUIRE(scene, err);
    spim_scene *copy = calloc(1, sizeof *copy);
    if (copy) copy->code_forbidden = scene->code_forbidden;
    if (copy) copy->labels = spim_source_hold(scene->labels);
    if (copy && scene->origin) copy->origin = spim_text_copy(scene->origin);
    spim_status status =
        copy && (copy->origin || !scene->origin) ? SPIM_OK : spim_fail_memory(err, "a scene");
    for (int id = 0; id < SPIM_OPT_COUNT && !status; id++)
        status = spim_value_copy(&scene->values[id], &copy->values[id], err);
    for (int64_t i = 0; i < scene->pipelines.count && !status; i++)
        status = spim_names_add(&copy->pipelines, scene->pipelines.items[i], err);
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
    free(scene->origin);
    free(scene);
}

spim_status spim_scene_add_path(spim_scene *scene, const char *path, spim_error *err)
{
    SPIM_REQUIRE(scene, err);
    SPIM_REQUIRE(path, err);
    if (!*path) return spim_fail(err, SPIM_ERR_ARGUMENT, "an input's name is empty");
    return add_input(scene, path, NULL, err);
}

spim_status spim_scene_add_source(spim_scene *scene, spim_source *source, spim_error *err)
{
    SPIM_REQUIRE(scene, err);
    SPIM_REQUIRE(source, err);
    return add_input(scene, source->path ? source->path : SPIM_ARRAY_PATH, source, err);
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
    if (!text || spim_same_word(text, "auto")) return restore_default(scene, id, err);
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
    if (scene) scene->network_forbidden = false;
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

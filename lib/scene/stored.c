#include "scene/stored.h"

#include <stdlib.h>

#include "formats/format.h"
#include "os/path.h"
#include "os/privacy.h"

static bool is_file(const char *path)
{
    return *path && !spim_path_is_url(path) && !spim_path_is_built_in(path) &&
           strcmp(path, SPIM_ARRAY_PATH) != 0;
}

/* Whether the way between them leads through the root, so that they are no parts of one project. */
static bool lie_apart(const char *absolute, const char *way)
{
    while (spim_starts_with(way, "../")) way += strlen("../");
    return strcmp(absolute + 1, way) == 0;
}

/* The way from the folder, so that a project can move as a whole. Where that would name the user,
 * or a path that was given as absolute lies apart, it is the absolute one, without the name. */
char *spim_path_as_stored(const char *path, void *folder)
{
    if (!is_file(path)) {
        char *copy = spim_text_copy(path);
        if (copy) spim_url_strip_secrets(copy);
        return copy;
    }
    const bool has_place = *(const char *)folder;
    char *way = spim_path_relative(path, has_place ? folder : "."),
         *absolute = spim_path_absolute(path);
    char *stored = NULL;
    if (way && absolute && *path == '/' && (!has_place || lie_apart(absolute, way)))
        stored = spim_path_hiding_user(spim_path_names_user(absolute) ? absolute : path);
    else if (way && absolute)
        stored = spim_path_hiding_user(spim_path_names_user(way) ? absolute : way);
    free(absolute);
    free(way);
    return stored;
}

char *spim_path_as_loaded(const char *path, void *folder)
{
    if (!is_file(path)) return spim_text_copy(path);
    char *shown = spim_path_showing_user(path, folder);
    char *joined = shown ? spim_path_join(folder, shown) : NULL;
    free(shown);
    return joined;
}

spim_status spim_scene_visit_paths(const spim_scene *scene, spim_path_mover visit, void *user,
                                   spim_error *err)
{
    for (int id = 0; id < SPIM_OPT_COUNT; id++)
        for (int i = 0; spim_options[id].move_paths && i < scene->values[id].count; i++) {
            char *same = spim_options[id].move_paths(scene->values[id].atoms[i].word, visit, user);
            if (!same) return spim_fail_memory(err, "a path");
            free(same);
        }
    return SPIM_OK;
}

static char *add_to_names(const char *path, void *names)
{
    return spim_names_add(names, path, NULL) ? NULL : spim_text_copy(path);
}

static spim_status list_paths(const spim_scene *scene, spim_names *paths, spim_error *err)
{
    for (int i = 0; i < scene->input_count; i++)
        SPIM_TRY(spim_names_add(paths, scene->inputs[i].path, err));
    return spim_scene_visit_paths(scene, add_to_names, paths, err);
}

spim_status spim_scene_mark_stored(spim_scene *scene, spim_error *err)
{
    scene->code_forbidden = true;
    for (spim_option_id id = 0; id < SPIM_OPT_COUNT; id++) scene->is_stored[id] = true;
    for (int i = 0; i < scene->input_count; i++)
        SPIM_TRY(spim_names_add(&scene->stored_inputs, scene->inputs[i].path, err));
    return list_paths(scene, &scene->foreign_paths, err);
}

static bool is_same_input(const char *stored, const char *path)
{
    if (is_file(stored) && is_file(path))
        return spim_path_same_file(stored, path) ||
               (spim_path_is_within(stored, path) && spim_path_is_within(path, stored));
    char *bare = spim_path_as_stored(path, ".");
    const bool is_same = strcmp(stored, path) == 0 || (bare && strcmp(stored, bare) == 0);
    free(bare);
    return is_same && strcmp(path, SPIM_ARRAY_PATH) != 0;
}

/* A scene that was stored with no input is meant for any. */
bool spim_scene_is_new_input(const spim_scene *scene, const char *path)
{
    for (int64_t i = 0; i < scene->stored_inputs.count; i++)
        if (is_same_input(scene->stored_inputs.items[i], path)) return false;
    return scene->stored_inputs.count > 0;
}

void spim_scene_vouch_for(spim_scene *scene, const char *path)
{
    for (int64_t i = 0; i < scene->foreign_paths.count; i++) {
        char *foreign = scene->foreign_paths.items[i];
        if (spim_path_is_url(path) && spim_path_is_url(foreign)
                ? spim_same_word(spim_url_host(path).text, spim_url_host(foreign).text)
                : strcmp(path, foreign) == 0)
            *foreign = '\0';
    }
}

bool spim_scene_path_is_foreign(const spim_scene *scene, const char *path)
{
    return spim_names_hold(&scene->foreign_paths, path);
}

spim_status spim_scene_check_hosts(const spim_scene *scene, spim_error *err)
{
    if (!scene->foreign_paths.count) return SPIM_OK;
    spim_names paths = {0};
    spim_status status = list_paths(scene, &paths, err);
    for (int64_t i = 0; i < paths.count && !status; i++)
        if (spim_path_is_url(paths.items[i]) && spim_scene_path_is_foreign(scene, paths.items[i]))
            status = spim_fail(err, SPIM_ERR_ARGUMENT,
                               "the scene reads from the host %s; if you trust it, give "
                               "--allow-network, or '%s' yourself",
                               spim_url_host(paths.items[i]).text, paths.items[i]);
    spim_names_clear(&paths);
    return status;
}

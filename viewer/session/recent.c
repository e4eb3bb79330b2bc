/* The file is a list of entries, and an entry a list of paths that hold in any folder. */
#include "session/recent.h"

#include <unistd.h>

static const char file_name[] = "recent.json";

/* NULL for an address with a secret, which is not kept. A glob has no real path. */
static json_t *lasting_path(const char *input)
{
    char path[PATH_MAX];
    if (strstr(input, "://")) {
        (void)snprintf(path, sizeof path, "%s", input);
        spim_redact(path, sizeof path);
        return strcmp(path, input) == 0 ? json_string(input) : NULL;
    }
    if (realpath(input, path)) return json_string(path);
    if (*input == '/') return json_string(input);
    return getcwd(path, sizeof path) ? json_sprintf("%s/%s", path, input) : NULL;
}

/* NULL for inputs that their paths alone would not open again. */
static json_t *entry_of(const spim_scene *scene)
{
    if (option_is_set(scene, "raw") || strcmp(spim_scene_input(scene, 0), "demo:") == 0)
        return NULL;
    json_t *entry = must(json_array());
    for (int i = 0; spim_scene_input(scene, i); i++)
        if (json_array_append_new(entry, lasting_path(spim_scene_input(scene, i)))) {
            json_decref(entry);
            return NULL;
        }
    return entry;
}

static bool is_entry(const json_t *entry)
{
    for (size_t i = 0; i < json_array_size(entry); i++)
        if (!json_is_string(json_array_get(entry, i))) return false;
    return json_array_size(entry);
}

void recent_update(session *s)
{
    const bool is_new = session_knows_data(s) && s->recent.noted != s->facts.inputs_key;
    if (s->recent.list && !is_new) return;
    json_t *stored = store_read(&s->recovery.store, file_name), *list = must(json_array());
    json_t *first = is_new ? entry_of(s->doc.scene) : NULL;
    if (first) json_array_append_new(list, first);
    for (size_t i = 0; i < json_array_size(stored) && json_array_size(list) < MOST_RECENT; i++)
        if (is_entry(json_array_get(stored, i)) && !json_equal(json_array_get(stored, i), first))
            json_array_append(list, json_array_get(stored, i));
    if (first && !json_equal(list, stored)) store_write(&s->recovery.store, file_name, list);
    if (is_new) s->recent.noted = s->facts.inputs_key;
    json_decref(stored);
    json_decref(s->recent.list);
    s->recent.list = list;
}

int recent_count(const session *s)
{
    return (int)json_array_size(s->recent.list);
}

phrase recent_title(const session *s, int index)
{
    const json_t *entry = json_array_get(s->recent.list, (size_t)index);
    phrase title = phrase_of("%s", json_string_value(json_array_get(entry, 0)));
    spim_redact(title.text, sizeof title.text);
    const size_t more = json_array_size(entry) - 1;
    return more ? phrase_of("%s and %zu more", title.text, more) : title;
}

void recent_open(session *s, int index)
{
    const json_t *entry = json_array_get(s->recent.list, (size_t)index);
    const char **paths = must(calloc(json_array_size(entry), sizeof *paths));
    for (size_t i = 0; i < json_array_size(entry); i++)
        paths[i] = json_string_value(json_array_get(entry, i));
    session_open(s, paths, (int)json_array_size(entry));
    free(paths);
}

/* A document's `foreign` has "code" while code is held back. While hosts are, it has "scene", the
 * JSON of the scene as it came, since the library holds back only the paths that came with it. */
#include "session/consent.h"

#include <string.h>

#include "session/record.h"

static bool holds_code(const char *step)
{
    const spim_filter_info *filter = spim_filter_find(step);
    if (!filter) return true;
    for (const spim_filter_key *const *key = filter->keys; *key; key++) {
        char *value = NULL;
        bool found = (*key)->type == SPIM_KEY_CODE &&
                     (spim_step_get(step, (*key)->name, &value, NULL) || value);
        spim_text_free(value);
        if (found) return true;
    }
    return false;
}

static void add_once(json_t *list, const char *text, size_t length)
{
    json_t *item = must(json_stringn_nocheck(text, length));
    bool is_new = length;
    for (size_t i = 0; i < json_array_size(list); i++)
        is_new &= !json_equal(item, json_array_get(list, i));
    if (is_new) json_array_append(list, item);
    json_decref(item);
}

/* A URL may begin with a user and a password, which end at the last @ before its path. */
static void add_hosts(json_t *list, const char *text)
{
    while ((text = strstr(text, "://"))) {
        const char *host = text += strlen("://");
        for (const char *at = text; *at && !strchr("/?#", *at); at++)
            if (*at == '@') host = at + 1;
        add_once(list, host, strcspn(host, "/?#}"));
    }
}

static void add_from(json_t *list, leave kind, const char *text, bool is_step)
{
    if (kind == LEAVE_FOR_HOSTS)
        add_hosts(list, text);
    else if (is_step && holds_code(text))
        add_once(list, text, strlen(text));
}

json_t *consent_list(const document *doc, leave kind, const spim_error *error)
{
    static const char lead[] = "the host ";
    json_t *list = must(json_array()), *off = json_object_get(doc->extras, "off");
    for (int i = 0; spim_scene_input(doc->scene, i); i++)
        add_from(list, kind, spim_scene_input(doc->scene, i), false);
    for (const char *const *name = WORDS("labels", "color", "point-color", "filter"); *name; name++)
        for (int i = 0; spim_scene_word(doc->scene, *name, i); i++)
            add_from(list, kind, spim_scene_word(doc->scene, *name, i), !strcmp(*name, "filter"));
    for (size_t i = 0; i < json_array_size(off); i++)
        add_from(list, kind, json_string_value(json_array_get(json_array_get(off, i), 0)), true);
    /* A file may keep its voxels on a server, which only its reader learns. */
    const char *named = error && kind == LEAVE_FOR_HOSTS ? strstr(error->message, lead) : NULL;
    if (named) add_once(list, named + strlen(lead), strcspn(named + strlen(lead), "; "));
    return list;
}

document consent_document(spim_scene *scene, unsigned given)
{
    document doc = document_of(scene);
    json_t *code = consent_list(&doc, LEAVE_FOR_CODE, NULL);
    /* If it came with none, any code will be the user's own. */
    if (!json_array_size(code)) given |= LEAVE_FOR_CODE;
    json_decref(code);
    json_object_set_new(doc.foreign, "code", json_true());
    if (!(given & LEAVE_FOR_HOSTS)) json_object_set_new(doc.foreign, "scene", record_scene(scene));
    consent_give(&doc, given);
    return doc;
}

void consent_give(document *doc, unsigned given)
{
    if (given & LEAVE_FOR_CODE) {
        spim_scene_allow_code(doc->scene);
        json_object_del(doc->foreign, "code");
    }
    if (given & LEAVE_FOR_HOSTS) {
        spim_scene_allow_network(doc->scene);
        json_object_del(doc->foreign, "scene");
    }
}

bool consent_has(const document *doc, leave kind)
{
    return !json_object_get(doc->foreign, kind == LEAVE_FOR_CODE ? "code" : "scene");
}

unsigned consent_wanted(const document *doc, const spim_error *error)
{
    if (!consent_has(doc, LEAVE_FOR_HOSTS) && strstr(error->message, "--allow-network"))
        return LEAVE_FOR_HOSTS;
    if (!consent_has(doc, LEAVE_FOR_CODE) && strstr(error->message, "--allow-code"))
        return LEAVE_FOR_CODE;
    return 0;
}

spim_status consent_scene(const json_t *foreign, spim_scene **out, spim_error *err)
{
    const json_t *stored = json_object_get(foreign, "scene");
    spim_status status = record_load_scene(stored, out, err);
    if (!status && !json_object_get(foreign, "code")) spim_scene_allow_code(*out);
    return status;
}
